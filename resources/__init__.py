"""Examples, notes pages and the icon."""

from pathlib import Path

FOLDER = Path(__file__).parent
