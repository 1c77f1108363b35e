"""From the text of a statement to its syntax tree."""

from __future__ import annotations

import contextlib
import functools
import hashlib
from importlib import resources

import lark
import platformdirs
from lark.parsers.lalr_interactive_parser import InteractiveParser

from minigds.cypher.parser.clauses import current_lexer
from minigds.cypher.parser.commands import Builder
from minigds.cypher.parser.diagnosis import diagnose
from minigds.cypher.parser.lexer import Lexer
from minigds.cypher.syntax import Statement


def grammar() -> str:
    return resources.files("minigds.grammar").joinpath("cypher.lark").read_text("utf-8")


@functools.cache
def _parser() -> tuple[lark.Lark, dict[str, str]]:
    """The parser, and the terminal that each keyword or symbol is."""
    text = grammar()
    # lark's default place for its pickled tables is the shared temporary folder.
    folder = platformdirs.user_cache_path("minigds")
    with contextlib.suppress(OSError):  # lark does without a cache that it cannot write
        folder.mkdir(parents=True, exist_ok=True)
    cache = folder / f"cypher-{hashlib.sha256(text.encode()).hexdigest()[:16]}.lark"
    parser = lark.Lark(
        text,
        start="statement",
        parser="lalr",
        lexer="basic",
        transformer=Builder(),
        cache=str(cache),
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse(text: str) -> Statement:
    parser, terminals = _parser()
    lexer = Lexer(text, terminals)
    machine = parser.parse_interactive()
    reset = current_lexer.set(lexer)
    try:
        while True:
            token = lexer.next_token(machine.choices())
            try:
                statement: Statement = machine.feed_token(token)
            except lark.UnexpectedToken:
                spellings = {name: spelling for spelling, name in terminals.items()}
                stopped = lexer.word_at(token.start_pos or 0)
                raise diagnose(lexer.words, stopped, _acceptable(machine), spellings) from None
            if token.type == "$END":
                return statement
    finally:
        current_lexer.reset(reset)


def _acceptable(machine: InteractiveParser) -> set[str]:
    """The tokens that could come next here. LALR's own table merges those of similar places."""
    machine.parser_state.value_stack[:] = [None] * len(machine.parser_state.value_stack)
    return set(machine.accepts())
