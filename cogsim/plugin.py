"""What a model in another package is made from. docs/adding-a-model.md says which parts of these are public."""

from cogsim.engine.decision import Decision
from cogsim.engine.params import Control, Params
from cogsim.engine.protocol import Model, View
from cogsim.engine.summary import Result
from cogsim.figures import Axis, Bars, Figure, Line, Points
from cogsim.models.stepwise import Stepwise

__all__ = [
    "Axis",
    "Bars",
    "Control",
    "Decision",
    "Figure",
    "Line",
    "Model",
    "Params",
    "Points",
    "Result",
    "Stepwise",
    "View",
]
