"""Text that is safe to send to a terminal."""

# Control characters, and those that break a line or reverse the direction of what follows.
_UNSAFE = [*range(32), *range(127, 160), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: f"\\u{code:04X}" for code in _UNSAFE} | {9: "\\t", 10: "\\n", 13: "\\r"}


def escaped(text: str) -> str:
    """The text on one line, with whatever a terminal would act on spelled out."""
    return text if text.isprintable() else text.translate(_ESCAPES)


def escaped_lines(text: str) -> str:
    return "\n".join(map(escaped, text.split("\n")))
