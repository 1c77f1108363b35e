"""The errors of a load. They show a URL without the secrets that it may hold."""

import re

from minigds.errors import ExternalResourceError


class UnavailableError(ExternalResourceError):
    """The file is not there, or its server did not give it."""


def shown_url(url: str) -> str:
    """Without its login, query and fragment, where passwords and signatures are."""
    if "://" not in url or url.lower().startswith("file:"):
        return url
    # A password with a bare `/`, `?` or `#` in it makes no valid URL, but is a secret all the same.
    url = re.sub(r"(?<=://)[^/:@]*:(?!\d+(?:[/?#]|$)).*@", "", without_login(url), count=1)
    return re.split("[?#]", url)[0]


def without_login(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def cannot_load(name: str, problem: str) -> ExternalResourceError:
    return ExternalResourceError(f"Cannot load '{shown_url(name)}': {problem}")


def unavailable(name: str, problem: str) -> UnavailableError:
    return UnavailableError(
        f"Couldn't load the external resource at '{shown_url(name)}': {problem}"
    )
