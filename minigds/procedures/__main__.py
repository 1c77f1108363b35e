"""Prints the reference page, `docs/procedures.md`."""

import sys

from minigds.procedures import library
from minigds.registry.reference import markdown

if __name__ == "__main__":
    sys.stdout.buffer.write(markdown(library()).encode())
