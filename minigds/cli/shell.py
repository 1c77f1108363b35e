"""The interactive shell: a prompt in front of a session."""

from __future__ import annotations

import os
import select
import sys
from collections.abc import Callable

import click
import platformdirs
from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import Lexer

from minigds import __version__
from minigds.cli.completion import CypherCompleter
from minigds.cli.failures import USER_ERRORS, print_error, with_notes
from minigds.cli.highlighting import spans
from minigds.cli.script import entries
from minigds.cli.session import Session
from minigds.errors import counted

_WORDS_FOR_COMMANDS = ("exit", "quit", "help")
_LONGEST_COLOURED = 50_000  # characters; past this, colouring makes each key slow


class Shell:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._completer = CypherCompleter(session)
        self._prompt: PromptSession[str] = PromptSession(
            lambda: "minigds> " if session.transaction is None else "minigds# ",
            multiline=True,
            prompt_continuation="    ...> ",
            lexer=_CypherLexer(),
            completer=ThreadedCompleter(self._completer),
            complete_while_typing=False,
            auto_suggest=AutoSuggestFromHistory(),
            history=_history(),
            key_bindings=_keys(),
            enable_suspend=True,
            reserve_space_for_menu=6,
        )
        session.printer.may_page = self._nothing_waits

    def run(self) -> None:
        session = self._session
        os.environ.setdefault("LESS", "-FRX")  # so that what was paged stays on the screen
        place = session.database.path or "a database in memory, which is not saved"
        session.printer.note(
            f"minigds {__version__}, on {place}.\n"
            "End a statement with `;`. Type :help for help, and :exit or Ctrl-D to leave."
        )
        while not session.exited:
            try:
                self._submit(self._prompt.prompt())
            except KeyboardInterrupt:
                continue
            except EOFError:
                break
        if session.transaction is not None:
            session.transaction.rollback()
            session.printer.note("The open transaction was rolled back.")

    def _submit(self, text: str) -> None:
        session = self._session
        try:
            try:
                session.run(_as_command(text) or text)
            finally:
                session.printer.finish()
        except KeyboardInterrupt as interrupt:
            click.echo("\r" + with_notes("Cancelled.", interrupt), err=True)
        except USER_ERRORS as error:
            print_error(error)
        if session.remaining and not session.exited:
            click.echo(f"Not run: {counted(session.remaining, 'later statement')}.", err=True)
        session.remaining = 0
        self._completer.forget()

    def _nothing_waits(self) -> bool:
        """Whether no input is pending. A pager would take the rest of a paste for key presses."""
        keyboard = self._prompt.input
        store_typeahead(keyboard, typed := get_typeahead(keyboard))
        unread = sys.platform != "win32" and select.select([sys.stdin], [], [], 0)[0]
        return not (self._session.remaining or typed or unread)


def _as_command(text: str) -> str | None:
    word = text.strip().rstrip(";").lower()
    return f":{word}" if word in _WORDS_FOR_COMMANDS else None


def is_complete(text: str) -> bool:
    """Whether Enter runs the text, or starts a new line."""
    return bool(_as_command(text)) or all(entry.complete for entry in entries(text))


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=has_focus(DEFAULT_BUFFER))
    def enter(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.newline(copy_margin=False)

    @keys.add("tab", filter=has_focus(DEFAULT_BUFFER))
    def tab(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        pasted = bool(event.key_processor.input_queue)  # by a terminal that does not mark pastes
        if buffer.complete_state:
            buffer.complete_next()
        elif pasted or (buffer.text and not buffer.document.current_line_before_cursor.strip()):
            buffer.insert_text("\t" if pasted else "  ")
        else:
            buffer.start_completion(insert_common_part=True)

    return keys


def _history() -> History:
    """Queries can hold private data, so only their author may read the file."""
    path = platformdirs.user_state_path("minigds") / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


class _CypherLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        text = document.text
        pieces = spans(text) if len(text) <= _LONGEST_COLOURED else [("", text)]
        styled = [(colour and f"ansi{colour.replace('_', '')}", piece) for colour, piece in pieces]
        return list(split_lines(styled)).__getitem__
