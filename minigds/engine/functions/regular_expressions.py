"""Java's regular expressions, which Cypher and APOC use, rewritten for Python's `re`."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import unicodedata
from collections.abc import Iterator

from minigds.errors import SemanticError, UnsupportedError

_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\[pPxN]\{[^}]*\}|\\[pPc].|\\k<\w+>"
    r"|(?:\\u\w{4})+|\\x\w\w|\\0[0-3]?[0-7]{1,2}|\\."
    r"|\((?:\?(?:[a-zA-Z-]*[:)]|<\w+>|<?[=!]|>))?|\[\^?\]?|&&|.",
    re.DOTALL,
)
_FLAGS = re.compile(r"\(\?([a-zA-Z]*)-?([a-zA-Z]*)[:)]")
_LINE_BREAKS = r"\n\r\x85\u2028\u2029"
_CLASSES = {
    "d": "0-9",
    "w": "a-zA-Z0-9_",
    "s": r" \t-\r",
    "h": r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
    "v": rf"\v\f{_LINE_BREAKS}",
}
_CASED = ("Lu", "Ll", "Lt")
_POSIX_CLASSES = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "ASCII": r"\x00-\x7f",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~",
    "Graph": "!-~",
    "Print": " -~",
    "Blank": r" \t",
    "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9a-fA-F",
    "Space": _CLASSES["s"],
}
_OUTSIDE_CLASSES = {r"\z": r"\Z", r"\R": rf"(?:\r\n|[{_CLASSES['v']}])"}


@functools.lru_cache(maxsize=256)
def compile_java(pattern: str) -> re.Pattern[str]:
    """As in Java, case covers only ASCII without `(?u)`, and so do classes without `(?U)`."""
    try:
        return re.compile(_group(_tokens(pattern), frozenset(), nested=False))
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise SemanticError(f"Invalid regular expression `{pattern}`: {reason}.") from None


def _unsupported(what: str) -> UnsupportedError:
    return UnsupportedError(f"`{what}` in a regular expression is not supported by minigds.")


@functools.cache
def _category_ranges() -> list[tuple[str, str]]:
    """Each run of code points in one Unicode category, and that category."""
    runs, first = [], 0
    categories = map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))
    for category, members in itertools.groupby(categories):
        stop = first + len(list(members))
        runs.append((rf"\U{first:08x}-\U{stop - 1:08x}", category))
        first = stop
    return runs


def _spelt(text: str) -> str:
    """Escapes for the characters, which mean the same anywhere in a pattern."""
    return "".join(rf"\U{ord(character):08x}" for character in text)


def _tokens(pattern: str) -> Iterator[str]:
    for token in _TOKEN.findall(pattern):
        if token.startswith(r"\Q"):
            yield from map(_spelt, token[2:].removesuffix(r"\E"))
        elif token.startswith(r"\x"):
            yield _spelt(chr(int(token[2:].strip("{}"), 16)))
        elif token.startswith(r"\u") and len(token) > 2:  # two may be halves of one character
            units = bytes.fromhex(token.replace(r"\u", ""))
            yield from map(_spelt, units.decode("utf-16-be", "surrogatepass"))
        elif token.startswith(r"\0"):
            yield _spelt(chr(int(token[2:], 8)))
        elif token.startswith(r"\c") and len(token) == 3:
            yield _spelt(chr(ord(token[2]) ^ 64))
        else:
            yield r"\x1b" if token == r"\e" else token


def _named_class(token: str, flags: frozenset[str]) -> str | None:
    """What an escape such as `\\d` or `\\P{Lu}` stands for, if it is a class."""
    letter, name = token[1:2], token[2:].strip("{}")
    if token[0] != "\\" or letter.lower() not in (*_CLASSES, "p"):
        return None
    if "U" in flags and letter in "dDwWsS":
        return token
    members = _CLASSES.get(letter.lower()) or ("U" not in flags and _POSIX_CLASSES.get(name))
    if not members and (wanted := re.sub("^(Is|gc=)", "", name)):
        kinds = _CASED if "i" in flags and wanted in _CASED else wanted
        members = "".join(run for run, own in _category_ranges() if own.startswith(kinds))
    if not members:
        raise _unsupported(token)
    return f"[{'^' * letter.isupper()}{members}]"


def _group(tokens: Iterator[str], flags: frozenset[str], nested: bool = True) -> str:
    """Up to the closing bracket. Java's flags hold from where they stand; `re` needs a group."""
    text = _opening(flags)
    for token in tokens:
        if token == ")":
            break
        if token == "|":
            text += f")|{_opening(flags)}"
        elif change := _FLAGS.fullmatch(token):
            changed = flags.union(change[1]).difference(change[2])
            if token.endswith(":"):
                text += f"(?:{_group(tokens, changed)})"
            else:
                text, flags = f"{text}){_opening(changed)}", changed
        elif token.startswith("("):
            text += re.sub(r"<(?=\w)", "P<", token) + f"{_group(tokens, flags)})"
        elif token.startswith("["):
            text += _class(token, tokens, flags)
        elif token == "#" and "x" in flags:
            next((end for end in tokens if end in "\n\r"), None)
        elif token.startswith(r"\k<"):
            text += f"(?P={token[3:-1]})"
        elif token in (".", "^", "$", r"\Z"):
            text += _by_lines(token, flags)
        elif token in (r"\G", r"\X"):
            raise _unsupported(token)
        else:
            text += _named_class(token, flags) or _OUTSIDE_CLASSES.get(token, token)
    else:
        token = ""
    if nested != (token == ")"):
        raise re.error("unbalanced parenthesis")
    return text + ")"


def _by_lines(token: str, flags: frozenset[str]) -> str:
    """`re` ends a line only at a line feed. Java has more line breaks, and CRLF is one of them."""
    breaks, crlf = (r"\n", "(?!)") if "d" in flags else (_LINE_BREAKS, r"\r\n")
    outside_crlf = "" if "d" in flags else r"(?!(?<=\r)\n)"
    if token == ".":
        return "." if "s" in flags else f"[^{breaks}]"
    if token == "^":
        return rf"(?:(?<![^{breaks}]){outside_crlf}(?!\Z))" if "m" in flags else r"(?:\A)"
    if token == "$" and "m" in flags:
        return f"(?:(?![^{breaks}]){outside_crlf})"
    return rf"(?:(?=(?:{crlf}|[{breaks}])?\Z){outside_crlf})"


def _opening(flags: frozenset[str]) -> str:
    if unknown := flags.difference("idmsuxU"):
        raise re.error(f"unknown flag {min(unknown)}")
    on = "".join(flag for flag in "imsx" if flag in flags)
    off = "".join(flag for flag in "imsx" if flag not in flags)
    return f"(?{'a' if flags.isdisjoint('uU') else 'u'}{on}{'-' * bool(off)}{off}:"


def _class(opener: str, tokens: Iterator[str], flags: frozenset[str]) -> str:
    """A pattern for one character of the class, which may hold classes and intersections."""
    plain, required = r"\]" * opener.endswith("]"), ""
    others: list[str] = []
    can_start_range = bool(plain)
    for token in tokens:
        if token in " \t\n\r" and "x" in flags:
            continue
        is_dash, can_start_range = token == "-" and can_start_range, False
        if token in ("&&", "]"):
            choices = [f"[{plain}]"] * bool(plain) + others
            either = choices[0] if len(choices) == 1 else f"(?>{'|'.join(choices)})"
            if token == "&&":
                plain, others, required = "", [], f"{required}(?={either})"
                continue
            whole = f"(?:{required}{either})" if required else either
            return f"(?:(?!{whole})(?s:.))" if "^" in opener else whole
        if inner := _class(token, tokens, flags) if token[0] == "[" else _named_class(token, flags):
            others.append(inner)
            plain = re.sub("-$", r"\\x2d", plain)  # no range reaches across a class
        elif is_dash:
            plain += "-"
        else:
            can_start_range = not plain.endswith("-")
            plain += token if re.match(r"\\\w", token) else _spelt(token.removeprefix("\\"))
    raise re.error("unterminated character set")
