"""Where a table came from, which decides whether its cells may be embedded in an exported figure or are private."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

OriginKind = Literal["example", "made in cogsim", "file", "array", "clipboard", "unknown"]


@dataclass(frozen=True)
class Origin:
    """Where a table came from and, for a file, how it was read.

    A table counts as private unless it is known to be a bundled example or to have been made in cogsim.
    """

    kind: OriginKind = "unknown"
    options: Mapping[str, Any] = field(default_factory=dict)  # the reading options, with no text of any cell
    file_bytes: int = 0
    file_count: int = 0
    # The next two are never saved.
    paths: tuple[Path, ...] = ()  # the paths that the user gave, which may be a folder
    files: tuple[Path, ...] = ()  # every file that was read

    @property
    def is_private(self) -> bool:
        return self.kind not in ("example", "made in cogsim")

    def to_json(self) -> dict[str, Any]:
        fields = {"options": dict(self.options), "file_bytes": self.file_bytes, "file_count": self.file_count}
        return {"kind": self.kind} | {name: value for name, value in fields.items() if value}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        if saved["kind"] not in get_args(OriginKind):
            raise ValueError(f"'{saved['kind']}' is no origin of a table")
        sizes = int(saved.get("file_bytes", 0)), int(saved.get("file_count", 0))
        return cls(saved["kind"], dict(saved.get("options", {})), *sizes)


EXAMPLE = Origin("example")
MADE_IN_COGSIM = Origin("made in cogsim")
CLIPBOARD = Origin("clipboard")
