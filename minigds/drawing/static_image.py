"""A scene as PNG or SVG, through Matplotlib."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import font_manager, patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from minigds.drawing.labels import text_width
from minigds.drawing.scene import FONT_SIZE, RING_WIDTH, Dot, Scene

_INK, _FAINT = "#22272B", "#66707A"
_HEAD, _PAD, _ROW = 44, 16, 18
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"dpi": 108, "pil_kwargs": {"compress_level": 3}},  # 1.5 pixels for each of the scene's
    "svg": {"metadata": {"Date": None}},
}
# Matplotlib's own font comes first. The others add scripts that it lacks, if they are installed.
_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)
_NO_GLYPH = "The fonts here lack some letters, which show as boxes in a PNG. Use HTML or SVG."


def render(scene: Scene, file_format: str) -> bytes:
    installed = set(font_manager.get_font_names())
    settings = {
        "font.family": [*(name for name in _FONTS if name in installed), "sans-serif"],
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "minigds",  # the same ids on every run
    }
    file = io.BytesIO()
    with (
        matplotlib.style.context(["default", settings]),
        warnings.catch_warnings(record=True) as met,
    ):
        warnings.simplefilter("always")
        figure = _figure(scene, halo=file_format == "png")
        figure.savefig(file, format=file_format, **_SAVING[file_format])
    lacking = file_format == "png" and any("missing from" in str(own.message) for own in met)
    if lacking and _NO_GLYPH not in scene.notes:
        scene.notes.append(_NO_GLYPH)
    return file.getvalue()


def _figure(scene: Scene, halo: bool) -> Figure:
    """One unit of the axes is one point, so that lengths and font sizes agree."""
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for lines in scene.lines:
        segments = list(np.reshape(lines.segments, (-1, 2, 2)))
        axes.add_collection(
            LineCollection(
                segments, colors=lines.colour, linewidths=lines.width, alpha=lines.opacity
            )
        )
    # A halo would turn an SVG's text into shapes.
    effects = [patheffects.withStroke(linewidth=2.5, foreground="white")] if halo else None
    for text in scene.texts:
        if not text.zoom:
            x, y = text.x + text.dx, text.y + text.dy + FONT_SIZE * 0.35
            axes.text(x, y, text.text, ha=text.align, color=_INK, path_effects=effects)
    samples, right, bottom = _legend(axes, scene)
    _dots(axes, sorted(scene.dots, key=lambda dot: -dot.radius) + samples)
    axes.text(_PAD, -_HEAD + 28, scene.title, size=15, weight="bold", color=_INK)
    right = max(right, text_width(scene.title) * 1.55 + 2 * _PAD)
    for line in textwrap.wrap(" ".join(scene.notes), int(right / FONT_SIZE / 0.6)):
        axes.text(_PAD, bottom := bottom + 16, line, color=_FAINT)
    bottom += _PAD
    axes.set(xlim=(0, right), ylim=(bottom, -_HEAD))
    figure.set_size_inches(right / 72, (bottom + _HEAD) / 72)
    return figure


def _legend(axes: Axes, scene: Scene) -> tuple[list[Dot], float, float]:
    """Draw the legend right of the scene. Returns its dots and the total width and height."""
    samples: list[Dot] = []
    entries = [entry for key in scene.legend for entry in key.entries]
    left, y, bottom = scene.width + _PAD, 4.0, scene.height
    indent = 2 * max((entry.dot.reach for entry in entries), default=0) + 8
    widths = [indent + text_width(entry.text + entry.amount) + 24 for entry in entries]
    width = max([0, *widths, *(text_width(key.title) * 1.15 for key in scene.legend)])
    for key in scene.legend:
        heights = [max(_ROW, 2 * entry.dot.reach + 4) for entry in key.entries]
        if y > _ROW and y + sum(heights) > max(bottom, 500):
            left, y = left + width + 2 * _PAD, 4.0
        axes.text(left, y + 13, key.title, weight="bold", color=_INK)
        y += _ROW + 4
        for entry, height in zip(key.entries, heights, strict=True):
            middle, y = y + height / 2, y + height
            samples.append(replace(entry.dot, x=left + indent / 2 - 4, y=middle))
            axes.text(left + indent, middle + 4, entry.text, color=_INK)
            axes.text(left + width, middle + 4, entry.amount, ha="right", color=_FAINT)
        bottom, y = max(bottom, y), y + _PAD
    return samples, left + width + _PAD, bottom


def _dots(axes: Axes, dots: list[Dot]) -> None:
    paths, faces, edges = zip(*(shape for dot in dots for shape in _shapes(dot)), strict=True)
    shapes = PathCollection(paths, facecolors=faces, edgecolors=edges, linewidths=0.7, zorder=2.5)
    axes.add_collection(shapes, autolim=False)


def _shapes(dot: Dot) -> Iterator[tuple[Path, str, str]]:
    """Outlines to fill, from the back: each with its colour and that of its edge."""

    def disc(radius: float, x: float = 0, y: float = 0) -> Path:
        return Path.unit_circle().transformed(
            Affine2D().scale(radius).translate(dot.x + x, dot.y + y)
        )

    def wedge(radius: float, start: float, stop: float) -> Path:
        if stop - start >= 1:
            return disc(radius)
        unit = Path.wedge(360 * start - 90, 360 * stop - 90)
        return unit.transformed(Affine2D().scale(radius).translate(dot.x, dot.y))

    if dot.ring:
        yield disc(dot.reach), "white", "none"
        for index, paint in enumerate(dot.ring):
            dashes = (1, 4, 9)[paint.pattern]
            for dash in range(dashes):
                start = (index + dash / dashes) / len(dot.ring)
                length = (1, 0.72, 0.5)[paint.pattern] / dashes / len(dot.ring)
                yield wedge(dot.reach, start, start + length), paint.colour, "none"
        yield disc(dot.reach - RING_WIDTH), "white", "none"
    if not dot.fill:
        yield disc(dot.radius), "white", "none" if dot.ring and dot.radius < 3.5 else _FAINT
    for index, paint in enumerate(dot.fill):
        slices = len(dot.fill)
        yield wedge(dot.radius, index / slices, (index + 1) / slices), paint.colour, "white"
        if paint.pattern:
            angle, out = 2 * np.pi * (index + 0.5) / slices, dot.radius * 0.55 * (slices > 1)
            size = dot.radius * (0.36 if slices == 1 else 0.2)
            spot = disc(size, out * np.sin(angle), -out * np.cos(angle))
            yield (spot, "white", "none") if paint.pattern == 1 else (spot, "black", "white")
