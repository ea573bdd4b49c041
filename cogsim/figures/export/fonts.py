"""Finding the font that a figure asks for, and fonts to fall back on for the characters that it lacks."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from cogsim.errors import unknown_name_error
from cogsim.figures.page import DEFAULT_FONT

# A font may have no bold, which matplotlib would mention for every figure.
logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)


class Fonts(NamedTuple):
    """The font families that a figure is set in, in order of preference, and the characters that none of them has."""

    families: tuple[str, ...]
    missing: str = ""


def fonts_for(text: str, wanted: str) -> Fonts:
    """Return the fonts that this text needs. Raises InputError if the font that is wanted is not installed."""
    needed = frozenset(character for character in set(text) if unicodedata.category(character) not in ("Cc", "Cf"))
    families = tuple(dict.fromkeys([installed_family(wanted), DEFAULT_FONT]))
    for family in families:
        needed = missing_characters(font_manager.get_font(file_of(family)), needed)
    fallbacks = fallback_fonts(needed)
    return Fonts((*families, *fallbacks.families), fallbacks.missing)


def file_of(family: str) -> str:
    return font_manager.findfont(font_manager.FontProperties(family=[family]))


def is_truetype(family: str) -> bool:
    return file_of(family).lower().endswith((".ttf", ".ttc"))


def installed_family(name: str) -> str:
    """Return the name of an installed font family as it spells it. Raises InputError if there is none."""
    if name == DEFAULT_FONT:
        return name
    by_name = {family.casefold(): family for family in installed_families()}
    if name.casefold() not in by_name:
        raise unknown_name_error("installed font", name, installed_families())
    return by_name[name.casefold()]


@cache
def installed_families() -> list[str]:
    """Return the names of the installed font families that have the Latin letters and digits, in alphabetical order."""
    known = {entry.fname for entry in font_manager.fontManager.ttflist}
    families = {DEFAULT_FONT}
    for path, font in installed_fonts():
        if not missing_characters(font, frozenset("Az09")):
            with suppress(NotImplementedError, OSError, RuntimeError):
                if path not in known:  # matplotlib's own list may date from before it was installed
                    font_manager.fontManager.addfont(path)
                families.add(font.family_name)
    return sorted(families, key=str.casefold)


def missing_characters(font: FT2Font, characters: frozenset[str]) -> frozenset[str]:
    return frozenset(character for character in characters if not font.get_char_index(ord(character)))


@cache
def fallback_fonts(needed: frozenset[str]) -> Fonts:
    """Register installed fonts that have these characters, and return them."""
    families = []
    for path, font in installed_fonts() if needed else ():
        still_needed = missing_characters(font, needed)
        if still_needed != needed:
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            needed = still_needed
            if not needed:
                break
    return Fonts(tuple(families), "".join(sorted(needed)))


def installed_fonts() -> Iterator[tuple[str, FT2Font]]:
    """Yield the path and font of each usable installed font, in order of preference.

    TrueType comes first, since journals ask for it, and then regular sans-serif faces.
    """
    preferred = (".ttf", "sans", "regular")  # compared in lower case, as Windows writes many names in capitals
    paths = sorted(font_manager.findSystemFonts())
    for path in sorted(paths, key=lambda path: [word not in path.lower() for word in preferred]):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if font.scalable and "LastResort" not in path:  # colour emoji have no outlines to embed
                yield path, font
