"""The file of a study's finished jobs, from which it resumes after being cancelled or killed."""

import json
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

SECONDS_BETWEEN_WRITES = 1.0  # so a kill loses no more work than this, and a quick study never writes its results


class Journal:
    """A file with a line for each job that succeeded. With no path, nothing is recorded.

    Errors in reading and writing are ignored, since the study matters more than being able to resume it.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._unwritten: list[tuple[int, Any]] = []
        self._written_at = monotonic()

    def begin(self) -> dict[int, Any] | None:
        """Return the recorded jobs' results by index. If the study was never begun, note that it is and return None."""
        if self._path is None:
            return None
        try:
            lines = self._path.read_bytes().splitlines()
        except OSError:
            self._append("")
            return None
        results = {}
        for line in lines:
            with suppress(ValueError):  # the line was cut short when the study was killed
                index, result = json.loads(line)
                results[index] = result
        return results

    def add(self, index: int, result: Any) -> None:
        """Keep a finished job's result for the next write."""
        if self._path:
            self._unwritten.append((index, result))

    def write_if_due(self) -> None:
        if monotonic() - self._written_at > SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self) -> None:
        """Write all the results that have been added since the last write."""
        if self._unwritten:
            self._append("".join(f"\n{json.dumps(entry)}" for entry in self._unwritten))
            self._unwritten.clear()
            self._written_at = monotonic()

    def _append(self, text: str) -> None:
        assert self._path
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="ascii") as file:
                file.write(text)

    def delete(self) -> None:
        """Delete the file, once the study has finished."""
        if self._path:
            with suppress(OSError):
                self._path.unlink()
