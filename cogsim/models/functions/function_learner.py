"""The function learner: a Gaussian process model of how people learn and extrapolate functions.

The model assumes that the function is of one of four kinds, each a Gaussian process with its own kernel: a rising line,
a falling line, a quadratic, or a smooth (radial basis) function. Each observed y has Gaussian noise.

    P(kind | trials) ∝ the kind's prior odds × p(trials | kind)

Its prediction averages this mixture of kernels by the posterior, as in the chapter's Fig. 9.6.

Sources: Griffiths, Lucas, Williams & Kalish (2009), and for iterated learning Kalish, Griffiths & Lewandowsky (2007).
The inference is in function_learner_posterior.py, and the views are in views/human_learning.py.
"""

from cogsim.engine.protocol import ModelView
from cogsim.models.functions.declarations import function_learning_model
from cogsim.models.functions.display import CANVAS_LIMITS
from cogsim.models.functions.function_learner_posterior import FunctionLearner, FunctionLearnerParams
from cogsim.models.functions.views import human_learning

FUNCTION_LEARNER = function_learning_model(
    name="function-learner",
    title="Function learner",
    about="Weighs rising, falling, quadratic and smooth functions as trials arrive, and extrapolates by their average.",
    assumes="The function was one of four Gaussian processes, with the prior odds below, and y had Gaussian noise.",
    citation="Griffiths, Lucas, Williams & Kalish (2009); Kalish, Griffiths & Lewandowsky (2007)",
    params=FunctionLearnerParams,
    build=FunctionLearner,
    views=(
        ModelView("function", "Prediction", human_learning.prediction_figure),
        ModelView("kinds", "Kinds", human_learning.kind_posterior_figure),
        ModelView("each", "Each kind's mean", human_learning.kind_means_figure),
        ModelView("history", "Kinds by trial", human_learning.kinds_by_trial_figure),
        ModelView("iterated", "Iterated learning", human_learning.iterated_learning_figure),
    ),
    canvas_params=CANVAS_LIMITS,
)
