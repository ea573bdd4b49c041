"""A folder of results, in which cogsim replaces only what it wrote there itself. See docs/export.md."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cogsim import progress
from cogsim.errors import InputError, listed
from cogsim.files import AnyPath, made_folder, replacing

LIST_OF_FILES = ".cogsim-files.json"  # each name, with the SHA-256 of what was written
PROJECT_SUFFIX = ".cogsim"
Writers = Mapping[str, Callable[[Path], object]]  # by the name of the file that each one writes


class WouldReplace(InputError):
    """The window shows `question`, and offers to go on."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.question = f"The results would replace {listed(names, 6)} in {folder}."
        self.question += " Either cogsim did not write what is there, or it has been changed since."
        super().__init__(f"{self.question} Choose another folder, or allow it with --force (in Python, force=True).")


class OutputFolder:
    """`inputs` are the files that the results come from. Not even `force` replaces or removes those."""

    def __init__(self, path: AnyPath, inputs: Iterable[AnyPath] = (), force: bool = False) -> None:
        self.path, self._force = made_folder(path), force
        self._inputs = set(map(identity_of, inputs)) - {None}
        self._written: set[str] = set()

    def check(self, names: Iterable[str]) -> None:
        """Refuses if any of these may not be written. Call it before the work, with all that the work might give."""
        if not any(self.path.iterdir()):
            return
        present, digests = [name for name in names if os.path.lexists(self.path / name)], files_written_in(self.path)
        for name in present:
            if self._is_input(name):
                raise InputError(
                    f"The results would be written over {self.path / name}, which they are made from. "
                    "Choose another folder."
                )
            if (self.path / name).is_dir():
                raise InputError(f"Cannot write {self.path / name}: it is a folder. Choose another for the results.")
        others = [name for name in present if not self._is_as_written(name, digests)]
        if others and not self._force:
            raise WouldReplace(self.path, others)

    def write(self, writers: Writers) -> None:
        """Each file is listed as soon as it is whole, so that a run which is cut short can be made again."""
        self.check(writers)
        for done, (name, write) in enumerate(writers.items()):
            progress.report("Writing the results", done, len(writers))
            write(self.path / name)
            self._written.add(name)
            self._save_list(files_written_in(self.path) | {name: digest_of(self.path / name)})

    def remove_stale(self) -> list[str]:
        """Removes what earlier runs wrote and this one did not, apart from projects. Returns their names."""
        digests, removed = files_written_in(self.path), []
        for name in sorted(digests.keys() - self._written):
            if not self._is_as_written(name, digests):  # it is gone, or is the user's now
                del digests[name]
            elif not name.endswith(PROJECT_SUFFIX) and not self._is_input(name):
                with suppress(OSError):  # one that another program holds open stays on the list
                    (self.path / name).unlink()
                    removed.append(name)
                    del digests[name]
        self._save_list(digests)
        return removed

    def _is_input(self, name: str) -> bool:
        return identity_of(self.path / name) in self._inputs

    def _is_as_written(self, name: str, digests: Mapping[str, str]) -> bool:
        file = self.path / name
        return bool(digests.get(name)) and not file.is_symlink() and digest_of(file) == digests[name]

    def _save_list(self, digests: Mapping[str, str]) -> None:
        with replacing(self.path / LIST_OF_FILES) as file:
            file.write_text(json.dumps(digests, indent=1, sort_keys=True), "ascii")


def files_written_in(folder: Path) -> dict[str, str]:
    """The digest of each, by its name. With no list, or a damaged one, every file counts as the user's."""
    try:
        digests = dict(json.loads((folder / LIST_OF_FILES).read_bytes()))
        return {file.name: digests[file.name] for file in folder.iterdir() if file.name in digests}
    except (OSError, ValueError, TypeError):
        return {}


def digest_of(file: Path) -> str:
    """Empty if it cannot be read."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def identity_of(file: AnyPath) -> tuple[int, int] | None:
    """The same by whatever link or spelling the file is reached."""
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
