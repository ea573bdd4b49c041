"""Writing files so that a failure leaves the previous one whole."""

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
ABANDONED = 60  # seconds since a scratch file was written to
PATIENCE = 1  # seconds to wait for another program to close a file


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once it is complete."""
    target = Path(path).resolve()
    prefix = f".{target.name[:50]}."
    scratch = target.parent / f"{prefix}{token_hex(4)}.part"
    try:
        if target.exists() and not os.access(target, os.W_OK):  # renaming would get round its permissions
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
    """Windows replaces no file that is open, and virus scanners and backup programs open files for a moment."""
    give_up_at = time.monotonic() + PATIENCE
    while True:
        try:
            scratch.replace(target)
            return
        except PermissionError as error:  # Windows says only "Access is denied"
            if time.monotonic() > give_up_at:
                advice = "If another program has it open, close it there"
                raise OSError(error.errno, f"{error.strerror}. {advice}") from error
            time.sleep(0.025)


def made_folder(path: AnyPath) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
    return Path(path)


def remove_abandoned(folder: Path, prefix: str) -> None:
    """A process that is killed leaves its scratch file behind."""
    for scratch in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > ABANDONED:
                scratch.unlink()


def printable(name: str) -> str:
    """A file's name may be in any encoding, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
