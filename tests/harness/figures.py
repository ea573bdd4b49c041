"""Rendering plain figures, which come from no run, and reading what a rendered figure shows."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image

from cogsim.engine.exported import exported
from cogsim.figures.composition import composition_of_views
from cogsim.figures.export.rendering import render
from cogsim.figures.sources import FinishedFigures


def composed(*figures):
    """Return plain figures as the panels of a figure that can be styled and rendered."""
    source = FinishedFigures("", {str(number): figure for number, figure in enumerate(figures)})
    return exported(composition_of_views(source, list(source.views)))


def rendered(figures, file_format, page):
    """Return the file of one plain figure, or of a list of them under the first one's title."""
    if isinstance(figures, list):
        return render(replace(composed(*figures).composition, title=figures[0].title, page=page), file_format)
    return render(replace(composed(figures).composition, page=page), file_format)


def pixels_of(png):
    return np.asarray(Image.open(io.BytesIO(png) if isinstance(png, bytes) else png).convert("RGB"))
