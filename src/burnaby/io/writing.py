"""Files are written whole or not at all, and never over an input."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from burnaby.errors import InputError
from burnaby.io.files import explained

PathLike = str | os.PathLike[str]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def paths_among(*tables: object) -> tuple[Path, ...]:
    """Path.expanduser would fail on a name such as Excel's ~$book.xlsx."""
    named = (each for each in tables if isinstance(each, str | os.PathLike))
    return tuple(Path(os.path.realpath(os.path.expanduser(each))) for each in named)  # noqa: PTH111


def check_output(path: PathLike, inputs: Iterable[Path] = ()) -> Path:
    """The file that a path stands for, if it is one that may be written."""
    (target,) = paths_among(path)
    for source in inputs:
        if target == source or (target.exists() and source.exists() and target.samefile(source)):
            raise InputError(f"{path} is already an input or an output.", "Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device.", "Give a file's name.")
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise InputError(f"Cannot write {path}: permission is denied.")
    if target.exists():
        with explained(f"write {path}"), _unless_locked(path):
            target.open("r+b").close()  # os.access knows nothing of Windows' locks
    return target


@contextmanager
def _unless_locked(path: PathLike) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"Cannot write {path}: it is open in another program, such as Excel, or is protected.",
            "Close it there, or choose another name.",
        ) from error


@contextmanager
def whole_file(path: PathLike, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = check_output(path, inputs)
    draft = target.with_name(f".burnaby-{secrets.token_hex(6)}.part")
    with explained(f"write {path}"):
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            with _unless_locked(path):
                draft.replace(target)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            raise InputError(
                f"Cannot write {path}: {error.strerror}.",
                "Free some space on its disk, and on that of the temporary folder.",
            ) from error
        finally:
            draft.unlink(missing_ok=True)


def make_folder(path: PathLike) -> Path:
    (folder,) = paths_among(path)
    with explained(f"make the folder {path}"):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
