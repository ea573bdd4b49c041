"""The settings that a figure is exported with."""

from dataclasses import dataclass

from cogsim.errors import InputError

FORMATS = ("pdf", "svg", "png")
SIZE_LIMITS_MM = (30, 500)
DPI_LIMITS = (20, 1200)


@dataclass(frozen=True)
class PageSettings:
    """How a figure is exported: its size and resolution, whether it is titled or grey, and which data it carries."""

    width: float = 120.0  # millimetres
    height: float = 90.0
    dpi: int = 300
    title: bool = True
    grey: bool = False
    data: bool | None = None  # True puts all the data in the recipe, False none, and None those that are not private

    def __post_init__(self) -> None:
        for name, (low, high), unit in (
            ("width", SIZE_LIMITS_MM, "millimetres"),
            ("height", SIZE_LIMITS_MM, "millimetres"),
            ("dpi", DPI_LIMITS, "dots an inch"),
        ):
            if not low <= getattr(self, name) <= high:
                raise InputError(f"A figure's {name} must be {low} to {high} {unit}, not {getattr(self, name)}.")
