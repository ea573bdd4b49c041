"""Figures as plain data: axes and marks that carry meanings, never colours."""

from cogsim.figures.figure import Axis, Figure, named_ticks, padded, whole_ticks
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
    "named_ticks",
    "padded",
    "whole_ticks",
]
