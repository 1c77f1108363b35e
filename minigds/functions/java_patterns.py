"""Java's regular expressions, which Cypher and APOC use, respelt for the `regex` package.

The two share their structure. They differ in what ends a line, and in that Java's classes and case
cover only ASCII without `(?U)` and `(?u)`. So flags are applied here, to each atom.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator

import regex

from minigds.errors import LimitError, SemanticError

_TOKEN = regex.compile(
    r"\\Q.*?(?:\\E|\Z)|\\[pPxN]\{[^}]*\}|\\[pPc].|\\k<\w+>"
    r"|(?:\\u\w{4})+|\\x\w\w|\\0[0-3]?[0-7]{1,2}|\\.|\{\d+,?\d*\}"
    r"|\((?:\?(?:[a-zA-Z-]*[:)]|<\w+>|<?[=!]|>))?|\[\^?\]?|&&|.",
    regex.DOTALL,
)
_FLAGS = regex.compile(r"\(\?([idmsuxU]*)-?([idmsuxU]*)[:)]")
_GROUP = regex.compile(r"\((\?(<[a-zA-Z][a-zA-Z0-9]*>|<?[=!]|>))?")
_LINE_BREAKS = r"\n\r\x85\u2028\u2029"
_CONTROLS = {r"\a": "\a", r"\e": "\x1b", r"\f": "\f", r"\n": "\n", r"\r": "\r", r"\t": "\t"}
_CLASSES = {
    "d": "0-9",
    "w": "a-zA-Z0-9_",
    "s": r" \t-\r",
    "h": r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000",
    "v": rf"\v\f{_LINE_BREAKS}",
}
_POSIX = regex.compile("Lower|Upper|Alpha|Digit|Alnum|Punct|Graph|Print|Blank|Cntrl|XDigit|Space")
_ASCII_BOUNDARY = "(?<=[{0}])(?![{0}])|(?<![{0}])(?=[{0}])".format(_CLASSES["w"])
_MOST_ATOMS = 200_000  # `regex` writes out each required repetition, and cannot be stopped then


@functools.lru_cache(maxsize=256)
def compile_java(pattern: str) -> regex.Pattern[str]:
    try:
        text, _ = _group(_tokens(pattern), frozenset(), nested=False)
        return regex.compile(f"(?-f){text}", regex.VERSION1, cache_pattern=False)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise SemanticError(f"Invalid Regex: `{pattern}`: {reason}.") from None


def _spelt(text: str) -> str:
    """Escapes for the characters, which mean the same anywhere in a pattern."""
    return "".join(rf"\U{ord(character):08x}" for character in text)


def _tokens(pattern: str) -> Iterator[str]:
    """Every escape for a character comes out as `_spelt` writes it."""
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
        elif token in _CONTROLS or regex.fullmatch(r"\\[^a-zA-Z0-9]", token):
            yield _spelt(_CONTROLS.get(token, token[1]))
        elif regex.fullmatch(r"\\[^1-9AbBdDGhHRsSvVwWXzZ]?", token):
            raise ValueError(f"unknown escape {token}")
        else:
            yield token


def _named_class(token: str, flags: frozenset[str]) -> str | None:
    """What an escape such as `\\d` or `\\P{Lu}` stands for, if it is a class."""
    letter, name = token[1:2], token[2:].strip("{}")
    if token[0] != "\\" or letter.lower() not in (*_CLASSES, "p"):
        return None
    if "U" in flags and letter in "dDwWsS":
        return token
    if "i" in flags and regex.fullmatch("(Is|gc=|java)?(L[ult]|(Low|Upp)er([cC]ase)?)", name):
        name = "Alpha" if _POSIX.fullmatch(name) else "LC"
    members = _CLASSES.get(letter.lower()) or rf"\p{{{name.removeprefix('java')}}}"
    if _POSIX.fullmatch(name) and "U" not in flags:
        members = rf"[[:{name.lower()}:]&&\p{{ASCII}}]"
    elif name in ("LD", "javaLetterOrDigit"):
        members = r"\p{L}\p{Nd}"
    elif regex.fullmatch("Is[A-Z][a-z]?", name):  # `regex` takes `Is` only before other names
        members = rf"\p{{{name[2:]}}}"
    return f"[{'^' * letter.isupper()}{members}]"


def _group(tokens: Iterator[str], flags: frozenset[str], nested: bool = True) -> tuple[str, int]:
    """Up to the closing bracket, and how many atoms that is once repetitions are written out."""
    parts: list[str] = []
    size = last_size = 0
    for token in tokens:
        part, part_size = token, 1
        if token == ")":
            break
        if "x" in flags and (token.isspace() or token == "#"):
            while token not in " \t\n\v\f\r" and next(tokens, "\n") not in "\n\r":
                pass
            continue
        if change := _FLAGS.fullmatch(token):
            changed = flags.union(change[1]).difference(change[2])
            if token.endswith(")"):
                flags = changed
                continue
            inner, part_size = _group(tokens, changed)
            part = f"(?:{inner})"
        elif token[0] == "(":
            inner, part_size = _group(tokens, flags)
            if not _GROUP.fullmatch(token) or inner.startswith(("?", "*")):
                raise ValueError("unknown kind of group")
            part = f"{token}{inner})"
        elif token == "{":
            raise ValueError("`{` must start a repetition such as {2,5}, or follow a backslash")
        elif token[0] == "{":
            part_size = last_size * max(int(token[1:-1].partition(",")[0]) - 1, 0)
        elif token not in "|?*+":
            part = _atom(token, tokens, flags)
        parts.append(part)
        size, last_size = size + part_size, part_size
    else:
        token = ""
    if nested != (token == ")"):
        raise ValueError("unbalanced parenthesis")
    if size > _MOST_ATOMS:
        raise LimitError(
            f"The regular expression requires more than {_MOST_ATOMS:,} characters or "
            "repetitions. Use `*` or `+`, and test the length with size()."
        )
    return "".join(parts), size


def _atom(token: str, tokens: Iterator[str], flags: frozenset[str]) -> str:
    if token in (".", "^", "$", r"\Z"):
        return _by_lines(token, flags)
    if token in (r"\b", r"\B") and "U" not in flags:
        return f"(?{'=' if token[1] == 'b' else '!'}{_ASCII_BOUNDARY})"
    if token in (r"\z", r"\R"):
        return r"\Z" if token == r"\z" else rf"(?:\r\n|[{_CLASSES['v']}])"
    if named := _named_class(token, flags):
        return named
    if regex.match(r"\\[k1-9]", token):
        return rf"(?{'i' * ('i' in flags)}:\g<{token[1:].removeprefix('k').strip('<>')}>)"
    if token[0] == "[":
        token = _class(token, tokens, flags)
    elif token[0] != "\\":
        token = _spelt(token)
    if "i" not in flags:
        return token
    if flags.isdisjoint("uU"):
        return f"(?:(?=[a-zA-Z])(?i:{token})|(?![a-zA-Z]){token})"
    return f"(?i:{token})"


def _by_lines(token: str, flags: frozenset[str]) -> str:
    """Java has more line breaks than the line feed, and CRLF is one of them."""
    breaks, crlf = (r"\n", "(?!)") if "d" in flags else (_LINE_BREAKS, r"\r\n")
    outside_crlf = "" if "d" in flags else r"(?!(?<=\r)\n)"
    if token == ".":
        return "(?s:.)" if "s" in flags else f"[^{breaks}]"
    if token == "^":
        return rf"(?:(?<![^{breaks}]){outside_crlf}(?!\Z))" if "m" in flags else r"(?:\A)"
    if token == "$" and "m" in flags:
        return f"(?:(?![^{breaks}]){outside_crlf})"
    return rf"(?:(?=(?:{crlf}|[{breaks}])?\Z){outside_crlf})"


def _class(opener: str, tokens: Iterator[str], flags: frozenset[str]) -> str:
    """With its characters spelt out, since `regex` has more operators, such as `--` and `||`."""
    parts = [opener.replace("]", _spelt("]"))]
    can_start_range = opener.endswith("]")
    for token in tokens:
        if token.isspace() and "x" in flags:
            continue
        is_dash, can_start_range = token == "-" and can_start_range, False
        if token == "]":
            return "".join(parts) + "]"
        if inner := _class(token, tokens, flags) if token[0] == "[" else _named_class(token, flags):
            parts.append(inner)
        elif is_dash or token == "&&":
            parts.append(token)
        else:
            can_start_range = parts[-1] != "-"
            parts.append(token if token[0] == "\\" else _spelt(token))
    raise ValueError("unterminated character set")
