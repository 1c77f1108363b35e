"""What to say of a file that fails a check."""

from minigds.errors import StorageError

RESTORE_ADVICE = "Put a backup in its place with `minigds restore`."


def damage(where: str) -> StorageError:
    return StorageError(f"The database file is damaged: {where}. {RESTORE_ADVICE}")
