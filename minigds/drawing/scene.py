"""The display list: shapes ready to render. Lengths are pixels, and y runs down."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

FONT_SIZE = 11
RING_GAP, RING_WIDTH = 1.2, 2.4
RING_ROOM = RING_GAP + RING_WIDTH


class Paint(NamedTuple):
    """Once the colours run out they come round again, with a `pattern` of 1 and then 2.

    In a fill that is a light or dark spot, and in an outline dashes or dots.
    """

    colour: str
    pattern: int = 0


@dataclass(slots=True)
class Dot:
    x: float = 0.0
    y: float = 0.0
    radius: float = 6.0
    fill: list[Paint] = field(default_factory=list)  # equal slices; hollow if there is none
    ring: list[Paint] = field(default_factory=list)
    name: str = ""
    details: list[str] = field(default_factory=list)

    @property
    def reach(self) -> float:
        return self.radius + RING_ROOM * bool(self.ring)


class Lines(NamedTuple):
    """Straight lines that share a colour, width and opacity."""

    segments: list[list[float]]  # x, y, x, y
    colour: str
    width: float
    opacity: float


class Text(NamedTuple):
    """Text offset by `dx` and `dy` from a point, and shown at zoom levels from `zoom` up."""

    text: str
    x: float
    y: float
    dx: float = 0.0
    dy: float = 0.0
    align: str = "center"
    zoom: float = 0.0


class Entry(NamedTuple):
    dot: Dot
    text: str
    amount: str = ""
    members: tuple[int, ...] = ()  # the dots that it stands for


class Legend(NamedTuple):
    """One part of the legend."""

    title: str
    entries: list[Entry]


@dataclass
class Scene:
    width: float
    height: float
    dots: list[Dot]
    title: str = ""
    lines: list[Lines] = field(default_factory=list)
    links: list[list[int]] = field(default_factory=list)  # the pairs of dots that lines join
    texts: list[Text] = field(default_factory=list)
    legend: list[Legend] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def number_text(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number + 0.0:.3g}"


def shortened(text: str, most: int = 28) -> str:
    """On one line, and without the characters that XML forbids."""
    text = text if len(text) <= most else text[: most - 1] + "…"
    return "".join(
        " " if c < " " or "\x7f" <= c <= "\x9f" or c in "\ufffe\uffff" else c for c in text
    )
