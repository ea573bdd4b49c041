"""Figures as plain data: two axes and a list of marks, such as points and lines, for the window or a file to draw.

A mark names no colour. It has a tone, such as "muted" or a cluster's id, which a palette turns into a colour.
"""

from cogsim.figures.figure import Axis, Figure, integer_ticks, named_ticks, padded_limits
from cogsim.figures.marks import Band, Bars, Line, Mark, Matrix, Points, Shapes, Text, Tone

__all__ = [
    "Axis",
    "Band",
    "Bars",
    "Figure",
    "Line",
    "Mark",
    "Matrix",
    "Points",
    "Shapes",
    "Text",
    "Tone",
    "integer_ticks",
    "named_ticks",
    "padded_limits",
]
