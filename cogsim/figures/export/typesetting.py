"""Measuring and wrapping the texts of an exported figure. Lengths are in printer's points, whatever the resolution."""

import re
import textwrap
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from cogsim.figures.page import DEFAULT_FONT_SIZE
from cogsim.figures.short_names import without_middle

LINE_HEIGHT = 1.22  # as a multiple of the font size
MAX_LINES = 4  # of a title or a label
WORD_AND_NUMBER = re.compile(r"\S*[^\W\d] \d\S*")
GLUE = "\0"  # stands for a space at which a line may not be broken
CONTROL_CHARACTERS = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff\\ufffe\\uffff]")


class Box(NamedTuple):
    """A rectangle, measured from the page's top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    def contains(self, x: float, y: float, margin: float = 0) -> bool:
        return self.left - margin <= x <= self.right + margin and self.top - margin <= y <= self.bottom + margin


class Block(NamedTuple):
    """A text that has been broken into lines, with the room that it takes."""

    text: str = ""
    size: float = 0
    width: float = 0
    height: float = 0
    is_bold: bool = False
    is_shortened: bool = False


@dataclass(frozen=True)
class Typesetter:
    """Sets text in a figure's fonts. `size` is that of its ordinary text."""

    families: tuple[str, ...]
    size: float

    @property
    def scale(self) -> float:
        """How much larger than usual the text is. Lines, markers and gaps grow with it."""
        return self.size / DEFAULT_FONT_SIZE

    def block(self, text: str, size: float, is_bold: bool = False) -> Block:
        lines = text.split("\n") if text else []
        width = size * max((width_of(line, self.families, is_bold) for line in lines), default=0)
        return Block(text, size, width, LINE_HEIGHT * size * len(lines), is_bold)

    def wrapped(self, text: str, size: float, max_width: float, is_bold: bool = False) -> Block:
        """Return a text in lines of about equal length that fit this width. One of too many lines is shortened."""
        text = without_control_characters(text)
        block = self.block(text, size, is_bold)
        letters = len(text)
        while block.width > max_width and letters > 4:
            letters = max(min(letters - 1, int(letters * max_width / block.width)), 4)
            block = self.block(in_even_lines(text, letters), size, is_bold)
        lines = block.text.split("\n")
        if len(lines) <= MAX_LINES:
            return block
        last = without_middle(" ".join(lines[MAX_LINES - 1 :]), letters)
        return self.block("\n".join([*lines[: MAX_LINES - 1], last]), size, is_bold)._replace(is_shortened=True)


@lru_cache(maxsize=4096)
def width_of(line: str, families: tuple[str, ...], is_bold: bool) -> float:
    """Return the width of one line, as a multiple of its font size."""
    font = FontProperties(family=list(families), weight="bold" if is_bold else "normal", size=1)
    return float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])


def in_even_lines(text: str, max_letters: int) -> str:
    """Wrap a text into the fewest lines of at most this many letters, and make them as even as that allows.

    A word stays with the number after it, as in "chain 1", if the two fit on a line.
    """
    text = WORD_AND_NUMBER.sub(
        lambda pair: pair[0].replace(" ", GLUE) if len(pair[0]) <= max_letters else pair[0], text
    )
    lines = textwrap.wrap(text, max_letters)
    longest_word = max(map(len, text.split()), default=0)
    for letters in range(max(len(text) // max(len(lines), 1), longest_word, 1), max_letters):
        if len(narrower := textwrap.wrap(text, letters)) == len(lines):
            lines = narrower
            break
    return "\n".join(lines).replace(GLUE, " ")


def without_control_characters(text: str) -> str:
    """Replace line breaks and other control characters by spaces, since they have no glyph and SVG forbids most."""
    return CONTROL_CHARACTERS.sub(" ", text)
