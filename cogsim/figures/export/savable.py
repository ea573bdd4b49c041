"""Figures as a run or a study hands them to a program: with their recipes, and a method that saves them."""

import warnings
from typing import Any, overload

from cogsim.figures.figure import Figure, Packable, Plate
from cogsim.figures.page import Page
from cogsim.files import AnyPath


class Savable:
    def save(
        self,
        path: AnyPath,
        *,
        width: float | None = None,
        height: float | None = None,
        dpi: int = 300,
        title: bool = True,
        grey: bool = False,
        data: bool | None = None,
    ) -> None:
        """Write a PDF, SVG or PNG file, by the path's suffix. The size is in millimetres.

        The file carries its recipe. That holds examples and drawings, but only names the user's own data by a digest.
        `data=True` puts those in too, and `data=False` leaves out all.
        """
        from cogsim.figures.export.save_figure import font_warning, save  # matplotlib is slow to import

        assert isinstance(self, Figure | Plate)
        usual = self.page
        size = usual.width if width is None else width, usual.height if height is None else height
        if warning := save(self, path, Page(*size, dpi, title, grey, None if data is None else bool(data))):
            warnings.warn(warning, stacklevel=2)
        if not str(path).lower().endswith(".svg") and (warning := font_warning(self)):
            warnings.warn(warning, stacklevel=2)


class SavableFigure(Savable, Figure):
    pass


class SavablePlate(Savable, Plate):
    pass


@overload
def savable(figure: Figure, recipe: Packable | None = None) -> SavableFigure: ...
@overload
def savable(figure: Plate, recipe: Packable | None = None) -> SavablePlate: ...
def savable(figure: Figure | Plate, recipe: Packable | None = None) -> SavableFigure | SavablePlate:
    fields: dict[str, Any] = vars(figure) | {"recipe": recipe}
    return SavableFigure(**fields) if isinstance(figure, Figure) else SavablePlate(**fields)
