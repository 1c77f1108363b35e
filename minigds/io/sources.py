"""From a file name or URL to its bytes: the import folder, and compressed files."""

from __future__ import annotations

import contextlib
import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, TYPE_CHECKING, Any

from minigds.errors import ExternalResourceError, UnsupportedError, did_you_mean
from minigds.io.errors import UnavailableError as UnavailableError
from minigds.io.errors import cannot_load, shown_url, unavailable, without_login
from minigds.jobs import Limits, Settings

if TYPE_CHECKING:
    from collections.abc import Mapping
    from zipfile import ZipFile

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):(?=/)|(?i:(file):)")
_ZIP_ENTRY = re.compile(r"(.*\.zip)!/?(.+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Source:
    """An open file, already unpacked."""

    name: str  # for messages
    location: str  # the full path, or the URL
    read: Callable[[int], bytes]  # gives fewer bytes than asked for only at the end
    progress: Callable[[], float | None] = lambda: None

    def fault(self, problem: str) -> ExternalResourceError:
        return cannot_load(self.name, problem)


@contextlib.contextmanager
def open_url(
    url: str, limits: Limits, headers: Mapping[str, str] | None = None, body: str | None = None
) -> Iterator[Source]:
    """Open what a query names, if the settings allow it. Headers and a body are for http(s)."""
    address, entry = found.groups() if (found := _ZIP_ENTRY.fullmatch(url)) else (url, None)
    prefix = _SCHEME.match(address)
    scheme = (prefix[1] or prefix[2]).lower() if prefix else "file"
    if scheme == "file" and "://" in address and not prefix:  # such as a URL after a space
        raise cannot_load(address, "it is no valid URL. Start it with `https://` or `file:///`.")
    if scheme == "file":
        with open_path(resolve(address, limits.settings), url, entry) as source:
            yield source
    elif scheme in ("http", "https"):
        from minigds.io.download import Download

        with io.BufferedReader(download := Download(address, limits, headers, body)) as stream:
            shown = shown_url(address)
            with _unpacked(stream, shown, entry, download.to_file) as read:
                yield Source(shown, without_login(address), read, download.progress)
    else:
        raise UnsupportedError(
            f"Loading from `{scheme}:` URLs is not supported. Use `file:///`, `http://` or "
            "`https://`."
        )


@contextlib.contextmanager
def open_path(path: Path, name: str | None = None, entry: str | None = None) -> Iterator[Source]:
    """Open any file, with no regard to the import folder. `entry` names a file in a zip archive."""
    name = name or str(path)
    try:
        stream = path.open("rb")
    except OSError as error:
        raise unavailable(name, f"{error.strerror}. Check the name and its permissions.") from None
    with stream, _unpacked(stream, name, entry, lambda same: same) as read:
        size = os.fstat(stream.fileno()).st_size
        yield Source(name, str(path), read, lambda: min(stream.tell() / size, 1) if size else None)


def resolve(url: str, settings: Settings) -> Path:
    """The file inside the import folder that a `file:` URL or a plain name stands for."""
    from urllib.parse import unquote

    advice = settings.import_dir_advice
    if settings.import_dir is None:
        raise cannot_load(url, f"no import folder is set. {advice}")
    folder = settings.import_dir.resolve()
    name = re.sub(r"(?i)^file:(//localhost(?=/))?", "", url)
    spellings = [unquote(name), name] if name != url else [name, unquote(name)]
    try:
        paths = [(folder / spelling.lstrip("/")).resolve() for spelling in spellings]
        if not paths[0].is_relative_to(folder):
            raise cannot_load(
                url,
                f"it leads out of the import folder {folder}. Move the file "
                f"there, or choose a folder that holds it. {advice}",
            )
        full = Path(re.sub(r"^/+(?=/|[A-Za-z]:)", "", spellings[0]))
        for path in [*paths, (folder / full).resolve()]:
            if path.is_relative_to(folder) and path.is_file():
                return path
        near = did_you_mean(paths[0].name, _files_beside(paths[0], folder))
    except (OSError, RuntimeError, ValueError) as error:  # too long, a loop of links, a NUL
        raise unavailable(url, f"the name cannot be looked up ({error}).") from None
    raise unavailable(
        url,
        f"there is no file {paths[0]}.{near} Names are looked up inside the import folder "
        f"{folder}, which you can change. {advice}",
    )


def _files_beside(path: Path, folder: Path) -> list[str]:
    if path == folder or not path.parent.is_dir():
        return []
    return [other.name for other in path.parent.iterdir() if other != path]


@contextlib.contextmanager
def _unpacked(
    stream: io.BufferedReader[Any],
    name: str,
    entry: str | None,
    seekable: Callable[[IO[bytes]], IO[bytes]],
) -> Iterator[Callable[[int], bytes]]:
    """Like Neo4j, know gzip and zip by their first bytes, whatever the file is called."""
    faults: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error)

    @contextlib.contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except faults as error:
            raise cannot_load(
                name,
                f"the file is damaged or unreadable ({error}). Get a new copy, or unpack it first.",
            ) from None

    def read(size: int) -> bytes:
        with explained():
            return content.read(size)

    content: IO[bytes] | io.BufferedIOBase = stream
    with contextlib.ExitStack() as stack:
        with explained():
            magic = stream.peek(4)[:4]
            if magic.startswith(b"\x1f\x8b"):
                import gzip

                content = stack.enter_context(gzip.GzipFile(fileobj=stream))
            elif magic in (b"PK\x03\x04", b"PK\x05\x06") or entry:
                import zipfile

                faults += (zipfile.BadZipFile, RuntimeError)  # the latter: encrypted
                archive = zipfile.ZipFile(stack.enter_context(seekable(stream)))
                content = stack.enter_context(_open_entry(archive, name, entry))
        yield read


def _open_entry(archive: ZipFile, name: str, entry: str | None) -> IO[bytes]:
    import zipfile

    files = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir()
        and not any(p.startswith((".", "__MACOSX")) for p in PurePosixPath(member.filename).parts)
    ]
    if "xl/workbook.xml" in files:
        problem = "it is an Excel workbook. Save the sheet as CSV UTF-8."
    elif entry not in files and (entry or len(files) != 1):
        problem = (
            f"the archive holds {', '.join(files[:10]) or 'no file'}. Name one of its files, "
            "as in 'archive.zip!file.csv'."
        )
    elif (member := archive.getinfo(entry or files[0])).compress_type > zipfile.ZIP_DEFLATED:
        # zipfile unpacks the other methods with no bound on memory.
        problem = "the archive is not compressed with deflate. Unpack it first."
    else:
        return archive.open(member)
    raise cannot_load(name, problem)
