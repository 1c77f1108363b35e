"""File locks: fair between writers, refused where they do not work, and right on each system."""

import collections
import ctypes
import errno
import importlib.util
import io
import os
import struct
import sys
import threading
import time
import types

import pytest

import minigds
from minigds.errors import StorageError
from minigds.store.file import locks


@pytest.mark.parametrize("shared", [True, False])
def test_back_to_back_transactions_do_not_starve_another_writer(tmp_path, shared):
    done, begun, turns = threading.Event(), threading.Event(), []

    def write_without_pause():
        while not done.is_set():
            with busy.transaction():
                turns.append(begun.set())
                time.sleep(0.05)

    with minigds.connect(tmp_path / "g.db") as busy, minigds.connect(busy.path) as other:
        (thread := threading.Thread(target=write_without_pause)).start()
        begun.wait()
        try:
            with (busy if shared else other).transaction():
                assert len(turns) < 10
        finally:
            done.set()
            thread.join()


@pytest.mark.parametrize("answer", [True, errno.ENOLCK, errno.EINVAL, errno.ENOTSUP])
def test_a_file_system_without_locks_is_refused(tmp_path, monkeypatch, answer):
    def lock(*arguments):
        if answer is not True:
            raise OSError(answer, os.strerror(answer))
        return True

    monkeypatch.setattr(locks, "_lock", lambda descriptor, span, exclusive: lock())
    with pytest.raises(StorageError, match="needs file locks"):
        minigds.connect(tmp_path / "g.db")


class Kernel:
    """Byte-range locks that belong to a descriptor, behind the interfaces of two systems."""

    def __init__(self):
        self.held = collections.defaultdict(list)

    def conflicts(self, descriptor, first, size, exclusive, own_too=False):
        return any(
            first < start + length and start < first + size and (exclusive or is_exclusive)
            for owner, spans in self.held.items()
            for start, length, is_exclusive in spans
            if owner != descriptor or own_too
        )

    def LockFileEx(self, handle, flags, reserved, size, size_high, overlapped):  # noqa: N802
        """Locks stack, and an exclusive one conflicts even with those of its own handle."""
        assert (flags & 1, reserved, size_high) == (1, 0, 0)
        (first,), exclusive = struct.unpack_from("Q", overlapped, 16), bool(flags & 2)
        if self.conflicts(handle.value, first, size, exclusive, own_too=exclusive):
            return 0
        self.held[handle.value].append((first, size, exclusive))
        return 1

    def UnlockFileEx(self, handle, reserved, size, size_high, overlapped):  # noqa: N802
        """Of an exclusive and a shared lock on one range, the exclusive one goes first."""
        (first,) = struct.unpack_from("Q", overlapped, 16)
        for lock in ((first, size, True), (first, size, False)):
            if lock in self.held[handle.value]:
                self.held[handle.value].remove(lock)
                return 1
        return 0

    def fcntl(self, descriptor, command, request):
        """Darwin's: the lock types are 1 (shared), 2 (none) and 3 (exclusive)."""
        first, size, pid, kind, whence = struct.unpack("qqihh", request)
        blocked = kind != 2 and self.conflicts(descriptor, first, size, kind == 3)
        if command == 92:
            return struct.pack("qqihh", first, size, pid, 3 if blocked else 2, whence)
        assert command == 90
        if blocked:
            raise BlockingIOError
        kept = [lock for lock in self.held[descriptor] if lock[:2] != (first, size)]
        self.held[descriptor] = kept + [(first, size, kind == 3)] * (kind != 2)
        return request


@pytest.fixture(params=["native", "win32", "darwin"])
def openings(request, tmp_path, monkeypatch):
    """Two openings of one file, with the lock code of a system."""
    module, kernel = locks, Kernel()
    if request.param != "native":
        spec = importlib.util.spec_from_file_location("foreign_locks", locks.__file__)
        module = importlib.util.module_from_spec(spec)
        fcntl = types.SimpleNamespace(fcntl=kernel.fcntl, F_RDLCK=1, F_UNLCK=2, F_WRLCK=3)
        monkeypatch.setattr(sys, "platform", request.param)
        monkeypatch.setitem(sys.modules, "fcntl", fcntl)
        monkeypatch.setitem(sys.modules, "msvcrt", types.SimpleNamespace(get_osfhandle=int))
        monkeypatch.setattr(ctypes, "WinDLL", lambda *_, **__: kernel, raising=False)
        monkeypatch.setattr(ctypes, "get_last_error", lambda: 33, raising=False)
        spec.loader.exec_module(module)
    with io.FileIO(tmp_path / "f", "w+") as one, io.FileIO(tmp_path / "f", "r+") as other:
        yield (first := module.Locks(one)), module.Locks(other)
        first.close()


def test_a_reader_that_begins_during_a_commit_leaves_the_commit_its_lock(openings):
    one, other = openings
    assert one.take(locks.PAGES, exclusive=True)
    assert one.pin(reader=1, commit=7)
    assert not other.take(locks.PAGES, exclusive=False)
    assert not other.pin(reader=2, commit=7)


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_lock_taken_twice_is_released_at_once(openings, exclusive):
    one, other = openings
    assert one.take(locks.OPEN, exclusive) and one.take(locks.OPEN, exclusive)
    one.require_enforced()
    assert not other.take(locks.OPEN, exclusive=True)
    one.release(locks.OPEN)
    assert other.take(locks.OPEN, exclusive=True)


def test_a_snapshot_is_seen_until_its_last_reader_leaves(openings):
    one, other = openings
    assert one.pin(reader=1, commit=7) and one.pin(reader=2, commit=7)
    for reader in (1, 2):
        assert [other.is_read(*span) for span in ((0, 7), (7, 8), (8, 99))] == [False, True, False]
        one.unpin(reader)
    assert not other.is_read(0, 99)
