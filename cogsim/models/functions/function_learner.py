"""A learner that weighs several kinds of function."""

from cogsim.engine.protocol import View
from cogsim.models.functions.family import of_functions
from cogsim.models.functions.frame import CANVAS
from cogsim.models.functions.function_kinds import FunctionLearner, LearnerParams
from cogsim.models.functions.views import human_learning

FUNCTION_LEARNER = of_functions(
    name="function-learner",
    title="Function learner",
    about="Weighs rising, falling, quadratic and smooth functions as trials arrive, and extrapolates by their average.",
    assumes="The function was one of four Gaussian processes, with the prior odds below, and y had Gaussian noise.",
    citation="Griffiths, Lucas, Williams & Kalish (2009); Kalish, Griffiths & Lewandowsky (2007)",
    params=LearnerParams,
    build=FunctionLearner,
    views=(
        View("function", "Prediction", human_learning.prediction),
        View("kinds", "Kinds", human_learning.kinds),
        View("each", "Each kind's mean", human_learning.each_kind),
        View("history", "Kinds by trial", human_learning.by_trial),
        View("iterated", "Iterated learning", human_learning.iterated),
    ),
    drawing=CANVAS,
    kernels_of="gp",
)
