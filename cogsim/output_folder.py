"""A folder of results, in which cogsim replaces only what it wrote there itself. See docs/export.md."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cogsim import progress
from cogsim.errors import InputError, quoted_list
from cogsim.files import AnyPath, ensure_folder, replacing

MANIFEST_NAME = ".cogsim-files.json"  # maps the name of each file that cogsim wrote to its SHA-256
PROJECT_SUFFIX = ".cogsim"
Writers = Mapping[str, Callable[[Path], object]]  # maps a file's name to a function that writes it at a given path


class WouldReplaceFiles(InputError):
    """Raised when results would overwrite files that cogsim did not write, or that the user has since changed.

    The window shows `question`, and offers to replace them anyway.
    """

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.question = f"The results would replace {quoted_list(names, 6)} in {folder}."
        self.question += " Either cogsim did not write what is there, or it has been changed since."
        super().__init__(f"{self.question} Choose another folder, or allow it with --force (in Python, force=True).")


class OutputFolder:
    """A folder that results are written to. It keeps a manifest of what cogsim wrote, to protect all other files.

    `force` allows the user's own files to be replaced. `inputs` are the files that the results are computed from, and
    are never replaced or removed, even with `force`.
    """

    def __init__(self, path: AnyPath, inputs: Iterable[AnyPath] = (), force: bool = False) -> None:
        self.path = ensure_folder(path)
        self._force = force
        self._inputs = set(map(file_identity, inputs)) - {None}
        self._written: set[str] = set()

    def check(self, names: Iterable[str]) -> None:
        """Raise an InputError if any file with one of these names may not be written.

        Call it before a long computation, with the name of every file that the computation might produce.
        """
        if not any(self.path.iterdir()):
            return
        present = [name for name in names if os.path.lexists(self.path / name)]
        digests = files_written_in(self.path)
        for name in present:
            if self._is_input(name):
                raise InputError(
                    f"The results would be written over {self.path / name}, which they are made from. "
                    "Choose another folder."
                )
            if (self.path / name).is_dir():
                raise InputError(f"Cannot write {self.path / name}: it is a folder. Choose another for the results.")
        users_files = [name for name in present if not self._is_unchanged(name, digests)]
        if users_files and not self._force:
            raise WouldReplaceFiles(self.path, users_files)

    def write(self, writers: Writers) -> None:
        """Check that the files may be written, and then write each by calling its writer with its path.

        Each file joins the manifest as soon as it is complete, so that an interrupted command can be run again.
        """
        self.check(writers)
        for done, (name, write) in enumerate(writers.items()):
            progress.report("Writing the results", done, len(writers))
            write(self.path / name)
            self._written.add(name)
            self._save_manifest(files_written_in(self.path) | {name: digest_of(self.path / name)})

    def remove_stale(self) -> list[str]:
        """Delete the files that earlier runs wrote here and this one did not, and return their names.

        Saved projects, input files and files that the user has changed are kept.
        """
        digests = files_written_in(self.path)
        removed = []
        for name in sorted(digests.keys() - self._written):
            if not self._is_unchanged(name, digests):  # the user has deleted or changed it
                del digests[name]
            elif not name.endswith(PROJECT_SUFFIX) and not self._is_input(name):
                with suppress(OSError):  # a file that another program holds open stays in the manifest
                    (self.path / name).unlink()
                    removed.append(name)
                    del digests[name]
        self._save_manifest(digests)
        return removed

    def _is_input(self, name: str) -> bool:
        return file_identity(self.path / name) in self._inputs

    def _is_unchanged(self, name: str, digests: Mapping[str, str]) -> bool:
        """True if the file is in the manifest `digests`, and still holds exactly what cogsim wrote."""
        file = self.path / name
        return bool(digests.get(name)) and not file.is_symlink() and digest_of(file) == digests[name]

    def _save_manifest(self, digests: Mapping[str, str]) -> None:
        with replacing(self.path / MANIFEST_NAME) as file:
            file.write_text(json.dumps(digests, indent=1, sort_keys=True), "ascii")


def files_written_in(folder: Path) -> dict[str, str]:
    """Read the folder's manifest, and return the SHA-256 of each file that cogsim wrote there, by name.

    If the manifest is missing or damaged the result is empty, so that every file counts as the user's.
    """
    try:
        digests = dict(json.loads((folder / MANIFEST_NAME).read_bytes()))
        return {file.name: digests[file.name] for file in folder.iterdir() if file.name in digests}
    except (OSError, ValueError, TypeError):
        return {}


def digest_of(file: Path) -> str:
    """Return the SHA-256 of the file in hexadecimal, or an empty string if the file cannot be read."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def file_identity(file: AnyPath) -> tuple[int, int] | None:
    """Return the file's device and inode, which are the same by any link or path to it. None if it cannot be found."""
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
