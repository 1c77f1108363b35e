"""A finished picture: saving it safely, and showing it in a notebook."""

from __future__ import annotations

import dataclasses
import html
import json
import os
import string
import tempfile
from importlib import resources
from pathlib import Path

from minigds.drawing import scene as scenes
from minigds.errors import ArgumentError
from minigds.store.file.privacy import make_as_private

# Signatures of the files that a picture may overwrite. An HTML page must be one of ours.
_SIGNS = {
    ".html": b'<meta name="generator" content="minigds">',
    ".png": b"\x89PNG\r\n\x1a\n",
    ".svg": b"<svg",
}


def destination(output: str | os.PathLike[str]) -> Path:
    """The file to write, if a picture may go there."""
    path = Path(os.path.realpath(Path(output).expanduser()))
    if (sign := _SIGNS.get(Path(output).suffix.lower())) is None:
        raise ArgumentError(f"Cannot save a picture as {output}. End it in .html, .png or .svg.")
    if not path.parent.is_dir():
        raise ArgumentError(f"The folder {path.parent} does not exist. Create it first.")
    if path.exists() and not (path.is_file() and _is_empty_or_picture(path, sign)):
        raise ArgumentError(
            f"{output} exists and is not a picture, so it was left alone. Choose another name."
        )
    return path


def _is_empty_or_picture(path: Path, sign: bytes) -> bool:
    with path.open("rb") as file:
        start = file.read(1024)
    return not start or (sign in start and not start.startswith(b"SQLite format"))


class Picture:
    """Shows itself in a notebook. `notes` says what was summarised or left out."""

    def __init__(self, scene: scenes.Scene, database: Path | None = None) -> None:
        self.scene = scene
        self._database = database and database.resolve()

    @property
    def title(self) -> str:
        return self.scene.title

    @property
    def notes(self) -> list[str]:
        return self.scene.notes

    def html(self) -> str:
        """A page that needs no other file and no network."""
        files, scene = resources.files("minigds.drawing"), self.scene
        sizes = {"font": scenes.FONT_SIZE, "gap": scenes.RING_GAP, "ring": scenes.RING_WIDTH}
        data = json.dumps(
            vars(scene) | {"sizes": sizes},
            default=lambda dot: {f.name: getattr(dot, f.name) for f in dataclasses.fields(dot)},
            separators=(",", ":"),
        )
        return string.Template((files / "page.html").read_text("utf-8")).substitute(
            title=html.escape(scene.title),
            scene=data.replace("<", "\\u003c"),  # so that no name can end the script element
            script=(files / "page.js").read_text("utf-8"),
        )

    def png(self) -> bytes:
        from minigds.drawing.static_image import render

        return render(self.scene, "png")

    def svg(self) -> str:
        from minigds.drawing.static_image import render

        return render(self.scene, "svg").decode()

    def save(self, output: str | os.PathLike[str]) -> None:
        """Write all of a .html, .png or .svg file, or none of it. It replaces only a picture."""
        path, suffix = destination(output), Path(output).suffix.lower()
        text = self.html if suffix == ".html" else self.svg
        content = self.png() if suffix == ".png" else text().encode()
        with tempfile.TemporaryDirectory(prefix=".minigds-", dir=path.parent) as folder:
            (whole := Path(folder, "picture")).write_bytes(content)
            make_as_private(whole, self._database, path)
            whole.replace(path)

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" title="{html.escape(self.title)}" '
            f'style="width:100%;height:680px;border:0" srcdoc="{html.escape(self.html())}">'
            "</iframe>"
        )

    def _repr_png_(self) -> bytes:
        """The fallback for notebook viewers that run no JavaScript."""
        return self.png()

    def __repr__(self) -> str:
        return f"<Picture: {self.title}>"
