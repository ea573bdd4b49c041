"""Figures with a `save` method, which is how runs and studies return them to a Python program."""

import warnings
from typing import Any, overload

from cogsim.figures.figure import Figure, MultiPanelFigure, PackableRecipe
from cogsim.figures.page import PageSettings
from cogsim.files import AnyPath


class Savable:
    """A mixin that gives a figure the public `save` method."""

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
        """Write a PDF, SVG or PNG file, as the path's suffix says. The size is in millimetres.

        The file embeds what is needed to make the figure again. By default that includes any built-in example data and
        stimuli drawn by hand, but identifies the user's own data only by a hash. `data=True` includes those too, and
        `data=False` leaves out all data.
        """
        from cogsim.figures.export.save_figure import font_warning, save  # matplotlib is slow to import

        assert isinstance(self, Figure | MultiPanelFigure)
        usual = self.default_page
        size = usual.width if width is None else width, usual.height if height is None else height
        if warning := save(self, path, PageSettings(*size, dpi, title, grey, None if data is None else bool(data))):
            warnings.warn(warning, stacklevel=2)
        if not str(path).lower().endswith(".svg") and (warning := font_warning(self)):
            warnings.warn(warning, stacklevel=2)


class SavableFigure(Savable, Figure):
    """A figure of one panel that has a `save` method."""


class SavableMultiPanelFigure(Savable, MultiPanelFigure):
    """A figure of several panels that has a `save` method."""


@overload
def savable(figure: Figure, recipe: PackableRecipe | None = None) -> SavableFigure: ...
@overload
def savable(figure: MultiPanelFigure, recipe: PackableRecipe | None = None) -> SavableMultiPanelFigure: ...
def savable(
    figure: Figure | MultiPanelFigure, recipe: PackableRecipe | None = None
) -> SavableFigure | SavableMultiPanelFigure:
    """Return a copy of the figure that has a `save` method, which embeds `recipe`, the data to make it again."""
    fields: dict[str, Any] = vars(figure) | {"recipe": recipe}
    return SavableFigure(**fields) if isinstance(figure, Figure) else SavableMultiPanelFigure(**fields)
