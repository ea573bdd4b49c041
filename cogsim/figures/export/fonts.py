"""Fonts for names in scripts that DejaVu Sans lacks. Those installed on the machine stand behind it."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"


def lacking(font: FT2Font, characters: frozenset[str]) -> frozenset[str]:
    return frozenset(character for character in characters if not font.get_char_index(ord(character)))


def families_for(text: str) -> tuple[list[str], str]:
    """The further families that the text needs, and the characters that none has."""
    visible = frozenset(character for character in set(text) if unicodedata.category(character) not in ("Cc", "Cf"))
    return stand_ins(lacking(font_manager.get_font(font_manager.findfont(USUAL)), visible))


@cache
def stand_ins(needed: frozenset[str]) -> tuple[list[str], str]:
    families = []
    for path, font in installed() if needed else ():
        if (left := lacking(font, needed)) != needed:
            font_manager.fontManager.addfont(path)  # matplotlib's own list may date from before it was installed
            families.append(font.family_name)
            if not (needed := left):
                break
    return families, "".join(sorted(needed))


def installed() -> Iterator[tuple[str, FT2Font]]:
    """TrueType first, which is what journals ask for, and then plain sans-serif faces."""
    # Such a font may have no bold, which matplotlib would mention for every figure.
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)
    wishes = (".ttf", "sans", "regular")  # Windows writes many names in capitals
    paths = sorted(font_manager.findSystemFonts())
    for path in sorted(paths, key=lambda path: [wish not in path.lower() for wish in wishes]):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if font.scalable and "LastResort" not in path:  # colour emoji have no outlines to embed
                yield path, font
