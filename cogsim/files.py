"""Writing files safely, so that a failure part-way through leaves the previous version intact."""

import errno
import glob
import os
import shutil
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from cogsim.errors import InputError

AnyPath = str | os.PathLike[str]
ABANDONED_AFTER_SECONDS = 60  # a scratch file that has not been written to for this many seconds may be removed
RETRY_SECONDS = 1  # seconds to wait for another program to close a file


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield the path of a scratch file to write to. If the block succeeds, that file atomically replaces `path`."""
    target = Path(path).resolve()
    prefix = f".{target.name[:50]}."
    scratch = target.parent / f"{prefix}{token_hex(4)}.part"
    try:
        if target.exists() and not os.access(target, os.W_OK):  # a rename would bypass the file's permissions
            raise OSError(errno.EACCES, "it is read-only")
        remove_abandoned(target.parent, prefix)
        scratch.touch()
        if target.is_file():
            with suppress(OSError):  # not every file system has permissions
                shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        replace_once_closed(scratch, target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def replace_once_closed(scratch: Path, target: Path) -> None:
    """Rename `scratch` to `target`, retrying for a moment if another program has the target open.

    Windows cannot replace a file that is open, and virus scanners and backup programs open files briefly.
    """
    give_up_at = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            scratch.replace(target)
            return
        except PermissionError as error:  # Windows says only "Access is denied"
            if time.monotonic() > give_up_at:
                advice = "If another program has it open, close it there"
                raise OSError(error.errno, f"{error.strerror}. {advice}") from error
            time.sleep(0.025)


def ensure_folder(path: AnyPath) -> Path:
    """Create the folder and its parents if they do not exist, and return its path."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
    return Path(path)


def remove_abandoned(folder: Path, prefix: str) -> None:
    """Delete old scratch files whose names start with `prefix`. A process that is killed leaves one behind."""
    for scratch in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                scratch.unlink()


def printable_name(name: str) -> str:
    """Return a file's name as valid Unicode, for showing to the user.

    A name may be in any encoding, so undecodable bytes are replaced. Accents, which macOS stores apart from their
    letters, are joined to them.
    """
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
