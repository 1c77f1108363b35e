"""Putting names beside their dots, where they cover no dot and no other name."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

import numpy as np

from minigds.drawing.scene import FONT_SIZE, Dot, Text, shortened
from minigds.values.arrays import Array

_ZOOMS = (1, 2, 4, 8)
_MOST_LABELS = 3000
_MOST_AT_FIRST = 150  # labels shown before zooming; more would hide the dots


def text_width(text: str) -> float:
    """A slight overestimate, for the usual sans-serif fonts."""
    return FONT_SIZE * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in "MWmw@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.36 if character in "fijlrtI .,:;'" else 0.72 if character.isupper() else 0.63


def place_labels(dots: Sequence[Dot], importance: Array, width: float) -> list[Text]:
    """Greedy placement by importance. A label that does not fit appears once zoomed in enough."""
    points = np.array([(dot.x, dot.y, dot.x, dot.y) for dot in dots])
    around = np.array([dot.reach for dot in dots])[:, None] * np.array([-0.9, -0.9, 0.9, 0.9])
    ties = np.random.default_rng(0).permutation(len(dots))  # spreads labels of equal rank
    waiting = np.lexsort((ties, -importance))[:_MOST_LABELS].tolist()
    options = {index: _options(dots[index]) for index in waiting}
    placed: dict[int, tuple[Text, Array]] = {}
    for zoom in _ZOOMS:
        boxes = np.empty((4, len(dots) + len(options)))  # left, top, right, bottom
        taken = [points * zoom + around, *(points[i] * zoom + own[1] for i, own in placed.items())]
        used = len(dots) + len(placed)
        boxes[:, :used] = np.vstack(taken).T
        for index in waiting:
            if len(placed) >= _MOST_AT_FIRST * zoom**2:
                break
            texts, offsets = options[index]
            own = points[index] * zoom + offsets
            _, top, _, bottom = boxes[:, :used]
            near = boxes[:, np.flatnonzero((top < own[:, 3].max()) & (bottom > own[:, 1].min()))]
            left, top, right, bottom = near
            hits = (left < own[:, 2:3]) & (right > own[:, :1])
            hits &= (top < own[:, 3:]) & (bottom > own[:, 1:2])
            free = ~hits.any(axis=1) & (own[:, 0] >= 0) & (own[:, 2] <= width * zoom)
            if free.any():
                side = free.argmax()
                placed[index] = texts[side]._replace(zoom=zoom * (zoom > 1)), offsets[side]
                boxes[:, used], used = own[side], used + 1
        waiting = [index for index in waiting if index not in placed]
    last = [options[index][0][0]._replace(zoom=2 * _ZOOMS[-1]) for index in waiting]
    return [text for text, _ in placed.values()] + last


def _options(dot: Dot) -> tuple[list[Text], Array]:
    """Below, above, right and left, each with the box that it covers."""
    name, half = shortened(dot.name), FONT_SIZE / 2 + 0.5
    wide, reach = text_width(name), dot.reach + 2
    sides = [
        (0.0, reach + half, "center", -wide / 2),
        (0.0, -reach - half, "center", -wide / 2),
        (reach + 1, 0.0, "left", 0.0),
        (-reach - 1, 0.0, "right", -wide),
    ]
    texts = [Text(name, dot.x, dot.y, dx, dy, align) for dx, dy, align, _ in sides]
    boxes = [(dx + at - 1, dy - half, dx + at + wide + 1, dy + half) for dx, dy, _, at in sides]
    return texts, np.array(boxes)
