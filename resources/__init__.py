"""Examples, published numbers, notes pages and the icon."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


@cache
def published(study: str) -> dict[str, Any]:
    """A study's design and results, with its citation and where the numbers come from."""
    return dict(tomllib.loads((FOLDER / "published.toml").read_text(encoding="utf-8"))[study])
