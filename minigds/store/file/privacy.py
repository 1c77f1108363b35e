"""A file that is made from a database may be read by no one who may not read the database."""

from __future__ import annotations

import os
import stat
from pathlib import Path


def make_as_private(draft: Path, *originals: Path | None) -> None:
    """Take from the group and from others each right that one of the originals denies them.

    Call it before the draft leaves its temporary folder, which only the owner can enter.
    """
    own = draft.stat()
    mode = stat.S_IMODE(own.st_mode)
    for original in (path.stat() for path in originals if path and path.exists()):
        allowed = original.st_mode
        if stat.S_ISDIR(own.st_mode):
            allowed |= (allowed & 0o044) >> 2  # whoever may read may enter
        if original.st_gid != own.st_gid:  # each class here may hold people of either class there
            allowed = (allowed >> 3 & allowed & stat.S_IRWXO) * 0o011
        mode &= allowed | ~0o077
    if mode != stat.S_IMODE(own.st_mode):
        os.chmod(draft, mode)
