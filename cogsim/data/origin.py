"""Where a table came from, which decides whether a figure's recipe may carry it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

OriginKind = Literal["example", "made in cogsim", "file", "array", "clipboard", "unknown"]


@dataclass(frozen=True)
class Origin:
    """A table counts as private unless it is known not to be."""

    kind: OriginKind = "unknown"
    options: Mapping[str, Any] = field(default_factory=dict)  # it was read with; they hold no text of its cells
    file_bytes: int = 0
    file_count: int = 0
    # The next two are never saved.
    paths: tuple[Path, ...] = ()  # as they were given, so perhaps a folder
    files: tuple[Path, ...] = ()  # all that were read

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


EXAMPLE, MADE_IN_COGSIM, CLIPBOARD = Origin("example"), Origin("made in cogsim"), Origin("clipboard")
