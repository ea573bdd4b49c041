"""The container for project files, and for the record of how a figure was made: a zip of JSON and `.npy` arrays.

Nothing in it is pickled, so opening one cannot run code.
"""

import json
import math
import zipfile
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np

from cogsim.data.io.formats.arrays import npy_header
from cogsim.data.limits import check_bytes
from cogsim.engine.storage.integrity import require
from cogsim.errors import InputError

ARRAY_KEY = "$array"  # in the JSON, {"$array": NAME} stands for the array in the zip's member NAME
MAX_BYTES = 4000 * 10**6  # of the whole archive, unpacked
MAX_MANIFEST_BYTES = 200 * 10**6  # of its JSON file, unpacked
CHUNK_BYTES = 2**20  # bytes written at a time

Json = dict[str, Any]


@dataclass(frozen=True)
class ArchiveFormat:
    """A kind of zip file that holds JSON and arrays, with methods to write and read one."""

    format: str
    manifest: str  # the name of the JSON file in the zip
    version: int  # the version of the format that is written, and the newest that can be read

    def pack(self, file: Path | IO[bytes], contents: Json, subject: str = "Unpacked, it") -> None:
        """Write `contents`, which may hold NumPy arrays, as a zip file. The same contents always give the same bytes.

        Raises InputError if the result is too large to read back. `subject` begins that error's message.
        """
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            stored: dict[int, tuple[np.ndarray, Json]] = {}  # holding each array keeps its id from being used again

            def store(array: np.ndarray) -> Json:
                if id(array) not in stored:
                    name = f"arrays/{len(stored)}.npy"
                    with archive.open(name, "w", force_zip64=True) as member:
                        write_npy(member, array)
                    stored[id(array)] = array, {ARRAY_KEY: name}
                return stored[id(array)][1]

            heading = {"format": self.format, "format_version": self.version, "written_by": version("cogsim")}
            text = json.dumps(heading | contents, default=store)
            with archive.open(self.manifest, "w") as member:
                member.write(text.encode())
            self._check_size(archive, subject, "Restart a run, or use fewer chains.")

    def unpack(self, file: IO[bytes]) -> Json:
        """Read back what `pack` wrote, with its arrays. Raises InputError if it is too large or of a newer format."""
        with zipfile.ZipFile(file) as archive:
            self._check_size(archive, "Unpacked, it", "cogsim writes none so large; ask for it to be saved again.")

            @cache
            def array(name: str) -> np.ndarray:
                with archive.open(name) as member:
                    shape, kind = npy_header(member)
                    require(math.prod(shape) * kind.itemsize == archive.getinfo(name).file_size - member.tell(), name)
                with archive.open(name) as member:
                    return np.lib.format.read_array(member, allow_pickle=False)

            text = archive.read(self.manifest)
            if (found := json.loads(text)["format_version"]) > self.version:
                raise InputError(
                    f"It is in format {found}, from a newer cogsim; this one reads {self.version}. Upgrade."
                )
            require(type(found) is int and found > 0, "format")
            return dict(
                json.loads(text, object_hook=lambda value: array(value[ARRAY_KEY]) if ARRAY_KEY in value else value)
            )

    def _check_size(self, archive: zipfile.ZipFile, subject: str, advice: str) -> None:
        check_bytes(subject, sum(member.file_size for member in archive.infolist()), MAX_BYTES, advice)
        check_bytes(f"{subject}s description", archive.getinfo(self.manifest).file_size, MAX_MANIFEST_BYTES, advice)


def write_npy(member: IO[bytes], array: np.ndarray) -> None:
    """Write an array in the `.npy` format, a small chunk at a time.

    NumPy's own writer copies large pieces while it holds the GIL, which stalls the window during an autosave.
    """
    ordered = np.asarray(array, order="C")
    np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(ordered))
    flat = ordered.reshape(-1).view(np.uint8)
    for start in range(0, len(flat), CHUNK_BYTES):
        member.write(flat[start : start + CHUNK_BYTES].data)
