"""Turning words into the grammar's tokens, by what the parser expects and what lies ahead."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping

from lark import Token

from minigds.cypher.parser.tokens import Word, unquote_name, words
from minigds.errors import ArgumentError, CypherSyntaxError, LimitError

MAX_NESTING = 100
MAX_CHARACTERS = 20_000_000

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NAMES = ("name", "quoted")
_CONSTANTS = {"NULL", "TRUE", "FALSE"}
_NEEDS_NEXT = dict.fromkeys(("EXISTS", "COUNT", "COLLECT"), "{") | dict.fromkeys(
    ("REDUCE", "ALLREDUCE", "SHORTESTPATH", "ALLSHORTESTPATHS"), "("
)
_NEEDS_NEXT |= dict.fromkeys(("STARTS", "ENDS"), "WITH")
_AFTER_IS = {"NOT", "NULL", "::", "TYPED", "NORMALIZED", "NFC", "NFD", "NFKC", "NFKD"}
_QUANTIFIERS = {"ALL", "ANY", "NONE", "SINGLE"}
_DYNAMIC = {"$", "$ALL", "$ANY"}
_AFTER_NAME_ONLY = {"=", "<>", "<", ">", "<=", ">=", ".", ",", ")", "]", "}", ":", ";", "AS", ""}
_AFTER_FROM_AS_NAME = {*_AFTER_NAME_ONLY, "+", "||", "["}
_SELECTORS = {"ANY", "ALL", "SHORTEST"}
_MATCH_MODES = {
    mode: [[f"{noun}S"], [noun, "BINDINGS"], [noun]]
    for mode, noun in (("REPEATABLE", "ELEMENT"), ("DIFFERENT", "RELATIONSHIP"))
}
_AFTER_EXPRESSION = {
    *("AND", "AS", "CONTAINS", "ENDS", "IN", "IS", "OR", "STARTS", "XOR", "DISTINCT"),
    *("CALL", "CREATE", "DELETE", "DETACH", "ELSE", "FILTER", "FINISH", "FOREACH", "INSERT", "LET"),
    *("LIMIT", "LOAD", "MATCH", "MERGE", "NEXT", "NODETACH", "OFFSET", "OPTIONAL", "ORDER"),
    *("REMOVE", "RETURN", "SET", "SKIP", "UNION", "UNWIND", "USE", "WHEN", "WHERE", "WITH"),
}
_REPEATS = ("+", "*", "{")
_INTEGER = re.compile(r"\d[\d_]*|0[xX][\da-fA-F_]+|0o[0-7_]+")
_TYPE_WORDS = {
    *("ANY", "ARRAY", "BOOL", "BOOLEAN", "DATE", "DATETIME", "DURATION", "EDGE", "FLOAT", "INT"),
    *("INTEGER", "LIST", "LOCAL", "MAP", "NODE", "NOT", "NOTHING", "NULL", "PATH", "POINT"),
    *("PROPERTY", "RELATIONSHIP", "SIGNED", "STRING", "TIME", "TIMESTAMP", "TIMEZONE", "VALUE"),
    *("VARCHAR", "VERTEX", "WITHOUT", "ZONE", "ZONED"),
}


class Lexer:
    def __init__(self, text: str, terminals: Mapping[str, str]) -> None:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(
                f"The statement is over {MAX_CHARACTERS:,} characters long. Split it up, or pass "
                "its data as a parameter or a CSV file."
            )
        self.text = text
        self.words = list(words(text))
        self.at = 0  # the word that the next token starts at
        self.consumed = 0  # where in the text the tokens that the parser has shifted end
        self.version: str | None = None  # as `CYPHER 25` gives it
        self._terminals = terminals
        self._keys = [w.text.upper() if w.kind == "name" else w.text for w in self.words]
        self._partners = self._pair_brackets()
        self._bars: set[int] = set()
        self._keys += [""] * 4  # so that looking ahead needs no bounds check
        self.words += [self.words[-1]] * 4

    def _pair_brackets(self) -> dict[int, int]:
        partners: dict[int, int] = {}
        opened: list[int] = []
        for place, key in enumerate(self._keys):
            if key in _CLOSERS:
                opened.append(place)
                if len(opened) > MAX_NESTING:
                    raise LimitError(
                        f"Brackets nest over {MAX_NESTING} deep. Split the expression with WITH.",
                        self.words[place].start,
                    )
            elif opened and key == _CLOSERS[self._keys[opened[-1]]]:
                partners[opened.pop()] = place
        return partners

    def next_token(self, expected: Container[str]) -> Token:
        word, key = self.words[self.at], self._keys[self.at]
        self.consumed = self.words[self.at - 1].stop if self.at else 0
        terminal = self._terminals.get(key) if word.kind in ("name", "symbol") else None
        if key == "CYPHER" and "LANGUAGE" in expected:
            return self._language()
        if key == "USE" and "_FIRST_USE" in expected:
            return self._take("_FIRST_USE", key)
        if key == "ALL" and "_ALL_ROWS" in expected and self._modifies_rows():
            return self._take("_ALL_ROWS", key)
        if "ITEM" in expected and not (terminal in expected and self._is_keyword_here()):
            return Token("ITEM", "", word.start)
        if "TYPE" in expected and key in _TYPE_WORDS:
            return self._type()
        if key.upper() in _DYNAMIC and "DYNAMIC" in expected and self._keys[self.at + 1] == "(":
            return self._take("DYNAMIC", key.upper())
        if key == "IS" and "_IS_LABEL" in expected and self._label_follows():
            return self._take("_IS_LABEL", key)
        if key == "TRIM" and "TRIM" in expected and self._holds_from(self.at + 1):
            return self._take("TRIM", key)
        if key in _SELECTORS and "SELECTOR" in expected and self._keys[self.at + 1] != "=":
            return self._take("SELECTOR", key)
        if key in _MATCH_MODES and "MATCH_MODE" in expected:
            for spelling in _MATCH_MODES[key]:
                if self._keys[self.at + 1 : self.at + 1 + len(spelling)] == spelling:
                    return self._take("MATCH_MODE", key, 1 + len(spelling))
        if word.kind == "symbol":
            return self._take(self._symbol(expected) or terminal or "UNKNOWN", key)
        if word.kind in _NAMES:
            contested = "NAME" in expected or "PROCEDURE" in expected
            if terminal and terminal in expected and (not contested or self._is_keyword_here()):
                self._mark_result_bar(key)
                return self._take(terminal, key)
            return self._name(expected)
        if word.kind == "number":
            return self._take("INTEGER" if _INTEGER.fullmatch(key) else "FLOAT", key)
        if word.kind == "parameter":
            return self._take("PARAMETER", unquote_name(key[1:]))
        if word.kind == "unclosed":
            what = {"/": "comment", "`": "quoted name"}.get(key[0], "string")
            raise CypherSyntaxError(f"This {what} is never closed.", word.start)
        return self._take("STRING" if word.kind == "string" else "$END", key)

    def _take(self, terminal: str, text: str, count: int = 1) -> Token:
        token = Token(terminal, text, self.words[self.at].start)
        self.at += count
        return token

    def _language(self) -> Token:
        """`CYPHER 25 runtime = slotted`. The options tune Neo4j's engines, and do nothing."""
        count, word = 1, self.words[self.at + 1]
        if word.kind == "number":
            if word.text not in ("5", "25") or self.version not in (None, word.text):
                raise ArgumentError(
                    f"{word.text} is not a valid option for the Cypher version here. Give one of "
                    "5 and 25.",
                    word.start,
                )
            count, self.version = 2, word.text
        while self._keys[self.at + count + 1] == "=" and self._keys[self.at + count + 2]:
            count += 3
        return self._take("LANGUAGE", "CYPHER", count)

    def _modifies_rows(self) -> bool:
        """Whether this ALL is that of `RETURN ALL x`, and not a variable or `all(x IN ...)`."""
        following = self._keys[self.at + 1]
        if following == "(":
            return not self._is_keyword_here()
        if following in ("[", "{", "-", "+"):  # `RETURN all - 1` can be read both ways
            return self.version == "25" or self._keys[self.at - 1] == "("
        return (
            not self._operand_at(self.at + 2) if following == "*" else self._operand_at(self.at + 1)
        )

    def _operand_at(self, at: int) -> bool:
        """Whether an expression starts here, as opposed to something that follows one."""
        key = self._keys[at]
        if key in _AFTER_EXPRESSION:
            return key != "FINISH" and self._keys[at + 1] in _AFTER_NAME_ONLY
        return self.words[at].kind not in ("symbol", "end") or key in ("(", "[", "{", "-", "+")

    def _is_keyword_here(self) -> bool:
        """Decide for a word that could be a keyword or a name."""
        key, following = self._keys[self.at], self._keys[self.at + 1]
        if key in _CONSTANTS or key == "*":
            return True
        if key in _NEEDS_NEXT:
            return following == _NEEDS_NEXT[key]
        if key == "IS":
            return following in _AFTER_IS
        if key in _QUANTIFIERS:
            return following == "(" and self._keys[self.at + 3] == "IN"
        # The parser expects a name after any parameter, for the sake of `SHORTEST $k PATHS`.
        if self.words[self.at - 1].kind == "parameter" or self._keys[self.at - 1] == "RETRY":
            return True
        return following not in _AFTER_NAME_ONLY

    def _label_follows(self) -> bool:
        word, key = self.words[self.at + 1], self._keys[self.at + 1]
        if self._keys[self.at - 2] == ".":  # `n.key IS NUL` is a slip, and must not pass as a test
            return False
        if word.kind in _NAMES:
            return key not in {*_AFTER_IS, *_CONSTANTS, "WHERE"}
        return key.upper() in {*_DYNAMIC, "!", "%", "("}

    def _holds_from(self, opener: int) -> bool:
        """Whether FROM is a keyword in these brackets."""
        keys = self._keys
        return keys[opener] == "(" and any(
            keys[at] == "FROM" and keys[at - 1] != "." and keys[at + 1] not in _AFTER_FROM_AS_NAME
            for at in self._directly_inside(opener)
        )

    def _name(self, expected: Container[str]) -> Token:
        stop = self.at + 1
        if "FUNCTION" in expected or "PROCEDURE" in expected:
            while self._keys[stop] == "." and self.words[stop + 1].kind in _NAMES:
                stop += 2
            if "PROCEDURE" in expected or self._keys[stop] == "(":
                name = ".".join(unquote_name(word.text) for word in self.words[self.at : stop : 2])
                terminal = "PROCEDURE" if "PROCEDURE" in expected else "FUNCTION"
                return self._take(terminal, name, stop - self.at)
        return self._take("NAME", unquote_name(self.words[self.at].text))

    def _type(self) -> Token:
        stop, depth = self.at, 0
        while True:
            key = self._keys[stop]
            opens = key == "<" and self._keys[stop - 1] in ("LIST", "ARRAY", "ANY")
            closes = key == ">" and depth > 0
            joins = key == "|" and stop not in self._bars
            if key == "WITH" and self._keys[stop - 1] in ("TIME", "TIMESTAMP"):
                joins = self._keys[stop - 2] not in ("LOCAL", "ZONED")
            if not (key in _TYPE_WORDS or key == "!" or opens or closes or joins):
                return self._take("TYPE", " ".join(self._keys[self.at : stop]), stop - self.at)
            stop, depth = stop + 1, depth + opens - closes

    def _symbol(self, expected: Container[str]) -> str | None:
        at, key = self.at, self._keys[self.at]
        if key == "(" and "_PATH_OPEN" in expected and self._path_at(at + 1):
            return "_PATH_OPEN"
        if key == "(" and "NODE_OPEN" in expected:
            return "NODE_OPEN" if "LPAR" not in expected or self._pattern_at(at) else None
        if key in ("-", "<") and (terminal := "_DASH" if key == "-" else "LEFT") in expected:
            return terminal if "MINUS" not in expected or self._relationship_at(at) else None
        if key == ">" and "RIGHT" in expected:
            return "RIGHT"
        if key == "[" and "_COMPREHENSION" in expected:
            return self._list_opener()
        return "_BAR" if at in self._bars else None

    def _pattern_at(self, at: int) -> bool:
        """Whether a node, a relationship and another node start here."""
        if self._keys[at] != "(" or at not in self._partners:
            return False
        inside = at + 2 if self.words[at + 1].kind in _NAMES else at + 1
        is_node = self._keys[inside] in (")", ":", "{", "WHERE", "IS") or (
            self.words[inside].kind == "parameter" and inside > at + 1
        )
        return is_node and self._relationship_at(self._partners[at] + 1)

    def _path_at(self, at: int) -> bool:
        """Whether a path pattern starts here, and not the inside of a node."""
        return self._keys[at] == "(" or (
            self.words[at].kind in _NAMES and self._keys[at + 1] == "="
        )

    def _relationship_at(self, at: int) -> bool:
        keys = self._keys
        at += keys[at] == "<"
        if keys[at] != "-":
            return False
        at = self._after(at + 1) if keys[at + 1] == "[" else at + 1
        if keys[at] != "-":
            return False
        at += 2 if keys[at + 1] == ">" else 1
        return keys[self._after(at) if keys[at] in _REPEATS else at] == "("

    def _after(self, at: int) -> int:
        return self._partners.get(at, at) + 1

    def _directly_inside(self, opener: int) -> Iterator[int]:
        at, stop = opener + 1, self._partners.get(opener, opener)
        while at < stop:
            yield at
            at = self._after(at)

    def _list_opener(self) -> str | None:
        at, keys = self.at, self._keys
        named = self.words[at + 1].kind in _NAMES and keys[at + 1] not in _CONSTANTS
        if named and keys[at + 2] == "IN":
            terminal = "_COMPREHENSION"
        elif self._pattern_at(at + 3 if named and keys[at + 2] == "=" else at + 1):
            terminal = "_PATTERN_LIST"
        else:
            return None
        if any(keys[place] == "," for place in self._directly_inside(at)):
            return None
        return terminal if self._find_bar(at) or terminal == "_COMPREHENSION" else None

    def _mark_result_bar(self, keyword: str) -> None:
        if keyword in ("REDUCE", "ALLREDUCE", "FOREACH"):
            self._find_bar(self.at + 1)

    def _find_bar(self, opener: int) -> bool:
        """Mark the first `|` in these brackets that follows no label, or else the last one."""
        bar, in_labels, previous = None, False, ""
        for place in self._directly_inside(opener):
            key = self._keys[place]
            if key == "|":
                bar = place
                if not in_labels:
                    break
            elif key in (":", "::"):
                in_labels = True
            elif key != "&" and previous not in (":", "::", "|", "&", "!"):
                in_labels = False
            previous = key
        if bar is not None:
            self._bars.add(bar)
        return bar is not None

    def word_at(self, position: int) -> Word:
        return next(word for word in self.words if word.start >= position)
