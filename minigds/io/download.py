"""The body of an http(s) response, as a stream that stops with the statement."""

from __future__ import annotations

import base64
import contextlib
import http.client
import io
import re
import string
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from typing import IO, Any
from urllib.parse import quote, unquote, urlsplit

from minigds.io.errors import cannot_load, unavailable, without_login
from minigds.jobs import Limits

SILENCE_SECONDS = 30.0
"""How long a server may take to connect, or to send its next bytes."""


class Download(io.RawIOBase):
    def __init__(
        self, url: str, limits: Limits, headers: Mapping[str, str] | None, body: str | None
    ) -> None:
        self._response: http.client.HTTPResponse | None = None
        self._limits = limits
        self._received = 0
        self._url = url
        if refusal := limits.settings.url_refusal:
            raise cannot_load(url, refusal)
        self._timeout = SILENCE_SECONDS
        if (deadline := limits.job.deadline) is not None:
            self._timeout = min(self._timeout, max(deadline - time.monotonic(), 0) + 0.01)
        with self._explained():
            request = self._request(url, dict(headers or {}), body)
            self._response = _opener().open(request, timeout=self._timeout)

    def _request(
        self, url: str, headers: dict[str, str], body: str | None
    ) -> urllib.request.Request:
        request = urllib.request.Request(
            quote(without_login(url), safe=string.punctuation),
            None if body is None else body.encode(),
            {"User-Agent": "minigds"},
            method=headers.pop("method", None),
        )
        if (parts := urlsplit(url)).username is not None:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        for name, value in headers.items():  # they may hold secrets, meant for this server alone
            request.add_unredirected_header(name, value)
        return request

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except urllib.error.HTTPError as error:
            error.close()
            problem = f"the server answered {error.code} {_redacted(error.reason)}. Check the URL."
            raise unavailable(self._url, problem) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            self._limits.job.check()
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, TimeoutError):
                cause = f"timed out after {self._timeout:g} seconds with no data"
            elif isinstance(cause, ValueError | http.client.InvalidURL):  # these quote secrets
                cause = "it is no valid URL, or a header is not valid"
            advice = "Check the URL, or download the file into the import folder."
            raise unavailable(self._url, f"{_redacted(cause)}. {advice}") from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        assert self._response is not None
        self._limits.job.check()
        with self._explained():
            data = self._response.read1(len(buffer))
            if not data and self._response.length:
                raise ConnectionError(f"the download ended {self._response.length} bytes early")
        buffer[: len(data)] = data
        self._received += len(data)
        return len(data)

    def progress(self) -> float | None:
        left = self._response.length if self._response else None
        return None if left is None else self._received / max(self._received + left, 1)

    def to_file(self, stream: IO[bytes]) -> IO[bytes]:
        """A temporary copy, as the directory of a zip archive is at its end."""
        with contextlib.ExitStack() as stack:
            copy = stack.enter_context(tempfile.TemporaryFile())
            while data := stream.read(1 << 20):
                self._limits.reserve(self._received, "Downloading a zip archive")
                copy.write(data)
            stack.pop_all()
        return copy

    def close(self) -> None:
        if self._response is not None:
            self._response.close()
        super().close()


def _redacted(reason: object) -> str:
    """The reason without logins and query strings: a library or server may quote a URL."""
    return re.sub(r"""\?[^\s'"]+|(?<=://)[^/\s]*@""", "", str(reason))


def _opener() -> urllib.request.OpenerDirector:
    """An opener that speaks only http(s), so that no redirect can lead to anything else."""
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.ProxyHandler(
            {kind: url for kind, url in urllib.request.getproxies().items() if "http" in kind}
        ),
        urllib.request.UnknownHandler(),
        urllib.request.HTTPHandler(),
        urllib.request.HTTPSHandler(),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.HTTPRedirectHandler(),
        urllib.request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    return opener
