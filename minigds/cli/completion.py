"""What Tab offers, by where the cursor is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from minigds.cli.directives import directives
from minigds.cli.highlighting import keywords
from minigds.cli.script import entries
from minigds.cli.session import Session
from minigds.cypher.parser.tokens import Word, words
from minigds.engine.library import Library, Procedure
from minigds.errors import Error
from minigds.registry import reference
from minigds.values.text import identifier

_NAME_SO_FAR = re.compile(r"(?<!\w)\w*\Z")
_DOTTED_SO_FAR = re.compile(r"(?<![\w.])[\w.]*\Z")
_AFTER_YIELD = {"WHERE", "RETURN", "WITH", "CALL", "MATCH", "UNWIND", "ORDER", "SET", "MERGE"}
_LISTS = {
    "label": "CALL db.labels()",
    "type": "CALL db.relationshipTypes()",
    "property": "CALL db.propertyKeys()",
    "graph": "CALL gds.graph.list() YIELD graphName",
}


class _Suggestion(NamedTuple):
    typed: str  # what is there already, and gets replaced
    names: Iterable[str]
    note: str = ""


class CypherCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session
        self._known: dict[str, list[str]] = {}

    def forget(self) -> None:
        """Call this when the database may have changed."""
        self._known = {}

    def _names(self, kind: str) -> list[str]:
        known = self._known
        if kind not in known:
            try:
                runner = self._session.transaction or self._session.database
                known[kind] = runner.run(_LISTS[kind]).value()
            except Error:  # the next statement will report it, at a better moment
                return []
        return known[kind]

    def _identifiers(self, kind: str) -> Iterable[str]:
        return map(identifier, self._names(kind))

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        text = document.text_before_cursor
        # With a letter added, the last entry is the one that the cursor is in.
        *_, entry = None, *entries(text + "x")
        if entry is None or entry.start + len(entry.text) <= len(text):
            return  # in a comment
        typed = text[entry.start :]
        if entry.command in (None, "auto") or "=>" in typed:
            offers = list(self._in_cypher(typed))
        elif entry.start > len(text):
            offers = [_Suggestion(text.rpartition(":")[2], directives(), "command")]
        elif entry.command == "source":
            paths = PathCompleter(expanduser=True)
            yield from paths.get_completions(Document(typed), complete_event)
            return
        else:
            found = directives().get(entry.command or "")
            offers = [_Suggestion(typed, found.choices(self._session) if found else ())]
        for typed, names, note in offers:
            for name in dict.fromkeys(names):
                if name.lstrip("`").lower().startswith(typed.lstrip("`").lower()):
                    yield Completion(name, -len(typed), display_meta=note)

    def _in_cypher(self, text: str) -> Iterator[_Suggestion]:
        found, library = list(words(text))[:-1], self._session.library
        if found and found[-1].kind == "unclosed" and found[-1].text[0] != "`":
            yield from self._in_string(found[:-1], found[-1].text[1:])
            return
        name, dotted = _ending(_NAME_SO_FAR, text), _ending(_DOTTED_SO_FAR, text)
        if found and found[-1].kind == "unclosed":
            name = dotted = found[-1].text
        before = [word for word in found if word.stop <= len(text) - len(dotted)]
        last = before[-1].text.upper() if before else ""
        opened = _open_brackets(before)
        bracket = before[opened[-1]].text if opened else ""
        if text.endswith("$" + name):
            yield _Suggestion(name, map(identifier, self._session.parameters), "parameter")
        elif last == "CALL":
            yield _Suggestion(dotted, reference.current_procedures(library), "procedure")
        elif "." in dotted:
            functions = [f for f in _functions(library) if f.lower().startswith(dotted.lower())]
            yield _Suggestion(dotted, functions, "function")
            if not functions:
                yield _Suggestion(name, self._identifiers("property"), "property")
        elif (last == ":" and bracket != "{") or (last in ("|", "&") and _in_labels(before)):
            kind = "type" if bracket == "[" else "label"
            yield _Suggestion(name, self._identifiers(kind), kind)
        elif bracket == "{" and last in ("{", ",") and not _is_subquery(before, opened[-1]):
            yield self._keys(before, opened, name)
        elif last in ("YIELD", ",") and (columns := _yieldable(library, before)) is not None:
            yield _Suggestion(name, columns, "column")
        else:
            yield _Suggestion(name, _variables(before), "variable")
            yield _Suggestion(name, sorted(keywords()), "keyword")
            yield _Suggestion(name, _functions(library), "function")

    def _keys(self, before: list[Word], opened: list[int], typed: str) -> _Suggestion:
        procedure = _called(self._session.library, before, opened[-2]) if len(opened) > 1 else None
        if procedure is None:
            return _Suggestion(typed, self._identifiers("property"), "property")
        given = {word.text for word in before[opened[-1] :]}
        keys = [option.key for option in reference.options_of(procedure)]
        return _Suggestion(typed, sorted(set(keys) - given), "config key")

    def _in_string(self, before: list[Word], typed: str) -> Iterator[_Suggestion]:
        opened = _open_brackets(before)
        if opened and opened[-1] == len(before) - 1 and before[-1].text == "(":
            called = _called(self._session.library, before, opened[-1])
            is_gds = _name_before(before, opened[-1]).startswith(("gds.", "minigds."))
            if is_gds or (called and reference.algorithm_of(called)):
                yield _Suggestion(typed, self._names("graph"), "graph")
            return
        procedure = next(
            filter(None, (_called(self._session.library, before, index) for index in opened)), None
        )
        if procedure is None:
            return
        for option in reference.options_of(procedure):
            if option.values and [word.text for word in before[-2:]] == [option.key, ":"]:
                yield _Suggestion(typed, option.values)
                return
        for kind in ("label", "type", "property"):
            yield _Suggestion(typed, self._names(kind), kind)


def _ending(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text)
    return match[0] if match else ""


def _functions(library: Library) -> list[str]:
    return sorted(function.name for function in library.functions.values())


def _open_brackets(found: list[Word]) -> list[int]:
    opened = []
    for index, word in enumerate(found):
        if word.text in ("(", "[", "{"):
            opened.append(index)
        elif word.text in (")", "]", "}") and opened:
            opened.pop()
    return opened


def _name_before(found: list[Word], index: int) -> str:
    """The dotted name that ends just before a word."""
    start = index - 1
    while start >= 2 and found[start - 1].text == ".":
        start -= 2
    return "".join(word.text for word in found[max(start, 0) : index])


def _called(library: Library, found: list[Word], bracket: int) -> Procedure | None:
    return library.procedures.get(_name_before(found, bracket))


def _is_subquery(found: list[Word], brace: int) -> bool:
    before = found[brace - 1].text.upper() if brace else ""
    return before in ("CALL", "EXISTS", "COUNT", "COLLECT", ")")


def _in_labels(found: list[Word]) -> bool:
    others = (w.text for w in reversed(found) if w.kind == "symbol" and w.text not in "|&!")
    return next(others, "") == ":"


def _yieldable(library: Library, found: list[Word]) -> list[str] | None:
    """The columns not yet named, if the words end inside a YIELD."""
    keys = [word.text.upper() for word in reversed(found)]
    if "YIELD" not in keys or "CALL" not in keys:
        return None
    named = keys[: keys.index("YIELD")]
    if _AFTER_YIELD.intersection(named):
        return None
    call = "".join(word.text for word in found[len(found) - keys.index("CALL") : -len(named) - 1])
    procedure = library.procedures.get(call.partition("(")[0])
    return [c for c in procedure.columns if c.upper() not in named] if procedure else None


def _variables(found: list[Word]) -> Iterator[str]:
    for before, word, after in zip(found, found[1:], [*found[2:], None], strict=False):
        is_other = before.text in (".", ":") or (after is not None and after.text in (".", "("))
        if word.kind == "name" and not is_other and word.text.upper() not in keywords():
            yield word.text
