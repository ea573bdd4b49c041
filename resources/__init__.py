"""Examples, published numbers, notes pages and the icon."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
# The title of each figure in the folder `figures`, by its file's name.
EXAMPLE_FIGURES = {
    "densities": "Three estimates of a density (after Fig. 9.1)",
    "restaurant": "The Chinese restaurant process (after Fig. 9.2)",
    "buffet": "The Indian buffet process (after Fig. 9.3)",
    "wholes-and-parts": "Wholes and parts (after Fig. 9.4)",
    "length-scales": "A Gaussian process at two length scales (after Fig. 9.5)",
    "extrapolation": "Extrapolating a function (after Fig. 9.6)",
    "rectangles": "Rectangles (after the lecture)",
}


@cache
def published(study: str) -> dict[str, Any]:
    """A study's design and results, with its citation and where the numbers come from."""
    return dict(tomllib.loads((FOLDER / "published.toml").read_text(encoding="utf-8"))[study])
