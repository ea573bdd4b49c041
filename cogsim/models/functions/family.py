"""The views and default arguments that the declarations of the function-learning models share."""

from functools import partial

from cogsim.engine.protocol import Model, View
from cogsim.models.functions.points import RANGE, TEST_ROWS
from cogsim.models.functions.views import gp, human_learning

DRAWS = View("draws", "Function draws", gp.draws)
RESPONSE = View("function", "Answers", human_learning.response)
CHANCES = View("chances", "Chance of each answer", human_learning.chances)
of_functions = partial(Model, family="Functions", stimuli="points", inputs=TEST_ROWS, training_range=RANGE)
