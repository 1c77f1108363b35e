"""`apoc.util.*`, and the small tools: UUIDs, `apoc.data.url`, `apoc.version` and `apoc.help`."""

from __future__ import annotations

import base64
import bz2
import hashlib
import re
import time
import uuid
import zlib
from collections.abc import Iterator

from minigds.cypher.signatures import PURE, READS_GRAPH, VOLATILE
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import function, namespace, procedure
from minigds.procedures.apoc.java_text import java_text
from minigds.procedures.apoc.options import ApocConfig, one_of
from minigds.procedures.apoc.text import codec_of, encoded, format_text
from minigds.registry.config import option
from minigds.registry.procedure import Row
from minigds.values.types import Value

_util, _create = namespace("util", "String"), namespace("create", "String")
_CHECK = "predicate: Boolean, message: String, params: List"
_WINDOW_BITS = {"GZIP": 31, "DEFLATE": 15}
_URL = re.compile(
    r"(?P<protocol>[a-zA-Z][a-zA-Z0-9+.-]*)://(?:(?P<user>[^/?#]*)@)?(?P<host>\[[^]]*\]|[^/?#:]*)"
    r"(?::(?P<port>\d{1,9})?)?(?P<file>(?P<path>(?:/[^?#]*)?)(?:\?(?P<query>[^#]*))?)(?:#(?P<anchor>.*))?"
)


def _hashed_text(value: Value) -> str:
    if type(value) is list:
        return f"[{', '.join(map(_hashed_text, value))}]"
    return "" if value is None else java_text(value)


def _declare_hash(name: str) -> None:
    @_util(name, "values: List", description=f"The {name.upper()} of the values' joined text.")
    def digest(values: list[Value]) -> str:
        text = "".join(map(_hashed_text, values))
        return hashlib.new(name, text.encode(), usedforsecurity=False).hexdigest()


for _name in ("md5", "sha1", "sha256", "sha384", "sha512"):
    _declare_hash(_name)


class _CompressionConfig(ApocConfig):
    compression: str = option("GZIP", "GZIP, DEFLATE, BZIP2 or NONE.")
    charset: str = option("UTF-8", "The encoding of the text.")

    @property
    def method(self) -> str:
        return one_of("compression", self.compression, (*_WINDOW_BITS, "BZIP2", "NONE"))


@_util("compress", "data: String, config: Map = {}", "ByteArray", nullable="config")
def compress(text: str, given: Value = None) -> bytes:
    """The text's bytes, compressed."""
    config = _CompressionConfig.parse(given)
    data = encoded(text, config.charset)
    if config.method not in _WINDOW_BITS:
        return bz2.compress(data) if config.method == "BZIP2" else data
    packed = zlib.compress(data, wbits=_WINDOW_BITS[config.method])
    # A gzip header names the operating system. Java writes "unknown", the same everywhere.
    return packed[:9] + b"\xff" + packed[10:] if config.method == "GZIP" else packed


@_util("decompress", "data: ByteArray, config: Map = {}", uses_context=True, nullable="config")
def decompress(context: Context, data: bytes, given: Value = None) -> str:
    """The text that `apoc.util.compress` was given."""
    config = _CompressionConfig.parse(given)
    if (method := config.method) != "NONE":
        reader = (
            bz2.BZ2Decompressor() if method == "BZIP2" else zlib.decompressobj(_WINDOW_BITS[method])
        )
        try:
            data = reader.decompress(data, context.settings.memory_limit + 1)
        except (OSError, zlib.error):
            data = b""
        context.reserve(len(data), "The decompressed text")
        if not reader.eof:
            raise ProcedureError(f"The data is not whole {method}. Check `compression`.")
    codec = codec_of(config.charset)
    is_unmarked = codec in ("utf-16", "utf-32") and data[:2] not in (b"\xfe\xff", b"\xff\xfe")
    return data.decode(codec + "-be" * is_unmarked, "replace")


@_util(
    "validatePredicate",
    _CHECK,
    "Boolean",
    uses_context=True,
    nullable="message params",
    effects=VOLATILE,
)
def validate_predicate(context: Context, fails: bool, message: str | None, values: Value) -> bool:
    """Fail with the message, formatted by `apoc.text.format`, if the predicate holds; else true."""
    if fails:
        raise ProcedureError(format_text(context, message or "", values or None))
    return True


@procedure("apoc.util.validate", _CHECK, "", effects=VOLATILE)
def validate(context: Context, *arguments: Value) -> Iterator[Row]:
    """Fail with the message, formatted by `apoc.text.format`, if the predicate holds."""
    validate_predicate(context, *arguments)
    return iter(())


@procedure("apoc.util.sleep", "duration: Integer", "", effects=VOLATILE)
def sleep(context: Context, milliseconds: int | None) -> Iterator[Row]:
    """Wait for this many milliseconds."""
    end = time.monotonic() + (milliseconds or 0) / 1000
    while (left := end - time.monotonic()) > 0:
        context.job.check()
        time.sleep(min(left, 0.02))
    return iter(())


@_create("uuid", "", effects=VOLATILE)
def new_uuid() -> str:
    """A random UUID, as `randomUUID()` gives."""
    return str(uuid.uuid4())


@procedure("apoc.create.uuids", "count: Integer", "row: Integer, uuid: String", effects=VOLATILE)
def new_uuids(context: Context, count: int | None) -> Iterator[Row]:
    """This many random UUIDs."""
    return ({"row": row, "uuid": new_uuid()} for row in context.job.watch(range(count or 0)))


@_create("uuidBase64", "", effects=VOLATILE)
def new_short_uuid() -> str:
    """A random UUID, in 22 characters of Base64."""
    return uuid_to_base64(new_uuid())


@_create("uuidHexToBase64", "uuid: String")
def uuid_to_base64(text: str) -> str:
    """A UUID in 22 characters of Base64."""
    if not re.fullmatch(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}", text):
        raise ProcedureError(f"`{text}` is not a UUID, which has 8-4-4-4-12 hexadecimal digits.")
    return base64.b64encode(uuid.UUID(text).bytes).decode()[:22]


@_create("uuidBase64ToHex", "base64Uuid: String")
def uuid_from_base64(text: str) -> str:
    """A UUID in Base64, in its usual form."""
    if not re.fullmatch(r"[A-Za-z0-9+/]{22}(==)?", text):
        raise ProcedureError(f"`{text}` is not a UUID in Base64, which has 22 characters.")
    return str(uuid.UUID(bytes=base64.b64decode(text[:22] + "==")))


@namespace("data", "Map")("url", "url: String")
def url_parts(url: str) -> dict[str, Value] | None:
    """The `protocol`, `user`, `host`, `port`, `path`, `query`, `file` and `anchor`, or null."""
    if (found := _URL.fullmatch(url)) is None:
        return None
    return found.groupdict() | {
        "host": found["host"] or None,
        "port": found["port"] and int(found["port"]),
    }


@function("apoc.version", "", "String", effects=PURE)
def version() -> str:
    """The version of APOC that minigds follows."""
    return "5.26.19"


@procedure(
    "apoc.help",
    "proc: String",
    "type: String, name: String, text: String, signature: String, roles: List of String, "
    "writes: Boolean, core: Boolean, isDeprecated: Boolean",
    effects=READS_GRAPH,
)
def apoc_help(context: Context, words: str | None) -> Iterator[Row]:
    """APOC's names that hold some text. With `+` after it, descriptions are searched too."""
    wanted = (words or "").strip().lower()
    for kind in ("procedure", "function"):
        shown = execute(context, f"SHOW {kind}S YIELD name, description, signature", {}).columns
        for name, text, signature in zip(*(each.to_list() for each in shown.values()), strict=True):
            searched = f"{name} {text}" if wanted.endswith("+") else name
            if name.startswith("apoc.") and wanted.removesuffix("+") in searched.lower():
                row = {"type": kind, "name": name, "text": text, "signature": signature}
                yield row | {"core": True, "isDeprecated": False}
