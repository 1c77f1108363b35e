"""The shell in a pseudo-terminal, whose screen an emulator keeps."""

import contextlib
import os
import sys
import time

import pexpect
import pyte


class Terminal:
    def __init__(self, arguments, rows=50, columns=100, pager="cat"):
        # These would override the terminal's own size, and pytest-xdist sets them.
        inherited = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "minigds", *arguments],
            env={**inherited, "TERM": "xterm-256color", "PAGER": pager},
            dimensions=(rows, columns),
            encoding="utf-8",
        )
        self.child.delaybeforesend = None
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = self.child.send
        self._stream = pyte.Stream(self.screen)
        self.wait_for_prompt()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_until(self, condition):
        deadline = time.monotonic() + 150
        while not condition(text := self.text):
            assert time.monotonic() < deadline, text
            assert self.child.isalive(), text
            with contextlib.suppress(pexpect.TIMEOUT, pexpect.EOF):
                while True:
                    self._stream.feed(self.child.read_nonblocking(1 << 16, timeout=0.03))
        return text

    def wait_for(self, wanted):
        return self.wait_until(lambda text: wanted in text)

    def wait_for_prompt(self, after="", prompt="minigds>"):
        return self.wait_until(lambda text: after in text and text.endswith(prompt))

    def type(self, keys):
        self.child.send(keys.replace("\n", "\r"))

    def paste(self, text):
        self.type(f"\x1b[200~{text}\x1b[201~")

    def status(self):
        self.child.expect(pexpect.EOF, timeout=150)
        self.child.close()
        return self.child.exitstatus
