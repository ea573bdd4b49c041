"""The figures and default arguments that the function-learning models share when each is defined as a `Model`."""

from functools import partial

from cogsim.engine.protocol import Model, ModelView
from cogsim.models.functions.training_points import TEST_INPUT, TRAINING_RANGE_PARAMS
from cogsim.models.functions.views import gp, human_learning

DRAWS_VIEW = ModelView("draws", "Function draws", gp.draws_figure)
RESPONSE_VIEW = ModelView("function", "Answers", human_learning.response_figure)
ANSWER_PROBABILITIES_VIEW = ModelView("chances", "Chance of each answer", human_learning.answer_probabilities_figure)
function_learning_model = partial(
    Model, family="Functions", stimuli="points", inputs=TEST_INPUT, training_range=TRAINING_RANGE_PARAMS
)
