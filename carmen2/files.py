"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from carmen2.errors import OptionError

PathLike = str | os.PathLike[str]

# Leaves room for the rest of the draft's name within the usual 255 bytes.
_NAME_CHARACTERS = 50


@contextmanager
def replacing(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Give an empty hidden file, which takes the place of `path` only if the block ends well.

    Running processes keep the old file, which they may have mapped. With `durable`, the content
    is on disk before the name is, even if the power fails.
    """
    if Path(path).exists() and not Path(path).is_file():
        raise OptionError(f"{path}: not a file; name the file to write")
    target = Path(path).resolve()  # write through a link, not over it
    draft = target.with_name(f".{target.name[:_NAME_CHARACTERS]}.{os.urandom(4).hex()}.part")
    try:
        # A private file stays private, from the draft's first byte.
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file)
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):  # which would hide why the draft could not be made
            draft.unlink()
