"""The settings that a figure is exported with."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

from cogsim.errors import InputError

FORMATS = ("pdf", "svg", "png")
SIZE_LIMITS_MM = (30, 500)
DPI_LIMITS = (20, 1200)
FONT_SIZE_LIMITS = (4, 40)
DEFAULT_FONT, DEFAULT_FONT_SIZE = "DejaVu Sans", 7.5  # this font comes with matplotlib, so every machine has it
POINTS_PER_MM = 72 / 25.4


class Preset(NamedTuple):
    """A usual size of figure. Unless it has a height, that is chosen to suit the panels."""

    width: float  # millimetres
    font_size: float = DEFAULT_FONT_SIZE
    height: float | None = None


PRESETS = {
    "One column": Preset(89),
    "One and a half columns": Preset(120),
    "Page width": Preset(183),
    "Slide": Preset(254, 14, 143),
}


@dataclass(frozen=True)
class PageSettings:
    """How a figure is exported: its size, resolution and font, whether it is titled or grey, and its data."""

    width: float = 120.0  # millimetres
    height: float = 90.0
    dpi: int = 300
    title: bool = True
    grey: bool = False
    data: bool | None = None  # True puts all the data in the recipe, False none, and None those that are not private
    font: str = DEFAULT_FONT
    font_size: float = DEFAULT_FONT_SIZE  # printer's points

    def __post_init__(self) -> None:
        for name, (low, high), unit in (
            ("width", SIZE_LIMITS_MM, "millimetres"),
            ("height", SIZE_LIMITS_MM, "millimetres"),
            ("dpi", DPI_LIMITS, "dots an inch"),
            ("font_size", FONT_SIZE_LIMITS, "points"),
        ):
            value = getattr(self, name)
            if not (isinstance(value, Real) and low <= float(value) <= high):
                raise InputError(f"A figure's {name} must be {low} to {high} {unit}, not {value}.")
            object.__setattr__(self, name, int(value) if isinstance(value, Integral) else float(value))  # not NumPy's
        for name in ("title", "grey"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not '{getattr(self, name)}'.")
            object.__setattr__(self, name, bool(getattr(self, name)))
        if not isinstance(self.font, str):
            raise InputError(f"A figure's font must be a name, such as '{DEFAULT_FONT}', not {self.font}.")
