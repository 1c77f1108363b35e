"""Whatever happens to the files of compiled kernels, the answer is right."""

import shutil

import numba
import numpy as np
import pytest

from minigds.kernels.runtime.compiling import compile_kernel


def total(numbers):
    result = 0
    for number in numbers:
        result += number
    return result


def compilations():
    """How often a new process would compile the kernel, which must give the right sum."""
    compiled = compile_kernel(total)
    assert compiled(np.arange(101)) == 5050
    return sum(compiled.stats.cache_misses.values())


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert (compilations(), compilations()) == (1, 0)
    (found,) = tmp_path.rglob("*.nbc")
    return found


def flip(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[:-9], flip])
def test_a_damaged_file_is_rebuilt(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert (compilations(), compilations()) == (1, 0)


def test_a_file_that_cannot_be_read_or_replaced_is_done_without(file):
    file.unlink()
    file.mkdir()
    assert (compilations(), compilations()) == (1, 1)
    assert list(file.parent.iterdir()) == [file]


def test_a_folder_that_is_lost_while_compiling_is_done_without(file):
    compiled = compile_kernel(total)
    shutil.rmtree(file.parent)
    file.parent.touch()
    assert compiled(np.arange(101)) == 5050
