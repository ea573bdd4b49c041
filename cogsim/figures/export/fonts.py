"""Finding installed fonts to fall back on, for characters that the default font, DejaVu Sans, lacks."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"


def missing_characters(font: FT2Font, characters: frozenset[str]) -> frozenset[str]:
    return frozenset(character for character in characters if not font.get_char_index(ord(character)))


def families_for(text: str) -> tuple[list[str], str]:
    """Return the fallback font families that the text needs, and any of its characters that no installed font has."""
    visible = frozenset(character for character in set(text) if unicodedata.category(character) not in ("Cc", "Cf"))
    return fallback_families(missing_characters(font_manager.get_font(font_manager.findfont(DEFAULT_FAMILY)), visible))


@cache
def fallback_families(needed: frozenset[str]) -> tuple[list[str], str]:
    """Register installed fonts that have these characters. Returns their families, and the characters not found."""
    if not needed:
        return [], ""
    families = []
    for path, font in installed_fonts():
        still_needed = missing_characters(font, needed)
        if still_needed != needed:
            font_manager.fontManager.addfont(path)  # matplotlib's own list may date from before it was installed
            families.append(font.family_name)
            needed = still_needed
            if not needed:
                break
    return families, "".join(sorted(needed))


def installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Yield the path and font of each usable installed font, in order of preference.

    TrueType comes first, since journals ask for it, and then regular sans-serif faces.
    """
    # Such a font may have no bold, which matplotlib would mention for every figure.
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)
    preferred = (".ttf", "sans", "regular")  # compared in lower case, as Windows writes many names in capitals
    paths = sorted(font_manager.findSystemFonts())
    for path in sorted(paths, key=lambda path: [word not in path.lower() for word in preferred]):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if font.scalable and "LastResort" not in path:  # colour emoji have no outlines to embed
                yield path, font
