"""The learners of functions."""

from functools import partial

from cogsim.engine.protocol import Model, View
from cogsim.models.functions import people_views, regression_views, views
from cogsim.models.functions.alm import Associative, AssociativeParams
from cogsim.models.functions.exact import ExactProcess
from cogsim.models.functions.frame import CANVAS
from cogsim.models.functions.learner import FunctionLearner, LearnerParams
from cogsim.models.functions.params import ProcessParams, RegressionParams
from cogsim.models.functions.points import RANGE, TEST_ROWS
from cogsim.models.functions.pole import ExpertParams, Experts
from cogsim.models.functions.regression import Regression

DRAWS = View("draws", "Function draws", views.draws)
RESPONSE = View("function", "Answers", people_views.response)
CHANCES = View("chances", "Chance of each answer", people_views.chances)
of_functions = partial(Model, family="Functions", stimuli="points", inputs=TEST_ROWS, training_range=RANGE)

GP = of_functions(
    name="gp",
    title="Gaussian process",
    about="Learns a function from a few points, and says how unsure it is between and beyond them.",
    assumes="The function had a Gaussian process prior, and y had Gaussian noise.",
    citation="Rasmussen & Williams (2006); Griffiths, Lucas, Williams & Kalish (2009)",
    params=ProcessParams,
    build=ExactProcess,
    views=(
        View("function", "Mean and band", views.function),
        View("kernel", "Kernel matrix", views.kernel),
        DRAWS,
        View("evidence", "Evidence", views.evidence),
    ),
    drawing={"lengthscale": 1.0, "amplitude": 2.0, "noise": 0.3, "mean": 5.0},
    opens_finished=False,
    kernels_of="gp",
)
REGRESSION = of_functions(
    name="regression",
    title="Basis regression",
    about="Learns a function as a weighted sum of simple ones: the Gaussian process, seen through its weights.",
    assumes="The weights of the basis had the zero-mean Gaussian prior that matches the kernel, and y had Gaussian "
    "noise.",
    citation="Williams (1998); Rasmussen & Williams (2006), chapters 2 and 4",
    params=RegressionParams,
    build=Regression,
    views=(
        View("function", "Mean and band", regression_views.function),
        View("weights", "Weights", regression_views.weights),
        View("basis", "Basis functions", regression_views.basis),
        View("pair", "Two weights", regression_views.pair),
        DRAWS,
        View("spectrum", "Prior variances", regression_views.spectrum),
    ),
    drawing={**GP.drawing, "basis": "radial", "size": 12, "centre": 5.0, "offset": 10.0, "period": 10.0},
    opens_finished=False,
    kernels_of="gp",
)
FUNCTION_LEARNER = of_functions(
    name="function-learner",
    title="Function learner",
    about="Weighs rising, falling, quadratic and smooth functions as trials arrive, and extrapolates by their average.",
    assumes="The function was one of four Gaussian processes, with the prior odds below, and y had Gaussian noise.",
    citation="Griffiths, Lucas, Williams & Kalish (2009); Kalish, Griffiths & Lewandowsky (2007)",
    params=LearnerParams,
    build=FunctionLearner,
    views=(
        View("function", "Prediction", people_views.prediction),
        View("kinds", "Kinds", people_views.kinds),
        View("each", "Each kind's mean", people_views.each_kind),
        View("history", "Kinds by trial", people_views.by_trial),
        View("iterated", "Iterated learning", people_views.iterated),
    ),
    drawing=CANVAS,
    kernels_of="gp",
)
ALM = of_functions(
    name="alm",
    title="ALM and EXAM",
    about="Learns a function by associating each x with a y, and can extend what it recalls along a line.",
    assumes="Gaussian input units were linked to output units by weights that began at 0.",
    citation="DeLosh, Busemeyer & McDaniel (1997), Journal of Experimental Psychology: LMC 23, 968-986",
    params=AssociativeParams,
    build=Associative,
    views=(RESPONSE, View("connections", "Connections", people_views.connections), CHANCES),
    drawing={**CANVAS, "blocks": 10},
)
POLE = of_functions(
    name="pole",
    title="POLE (linear experts)",
    about="Pieces a function together from straight lines, by learning which to trust at each x.",
    assumes="A gate of Gaussian input units chose among 961 fixed lines, and began with a bias to y = x.",
    citation="Kalish, Lewandowsky & Kruschke (2004), Psychological Review 111, 1072-1099",
    params=ExpertParams,
    build=Experts,
    views=(RESPONSE, View("gate", "Chief lines", people_views.gate), CHANCES),
    drawing={**CANVAS, "blocks": 10},
)
