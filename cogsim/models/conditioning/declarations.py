"""The figures that all the conditioning models offer."""

import numpy as np

from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.protocol import ModelView, Need, SetupLike
from cogsim.errors import InputError
from cogsim.models.conditioning import views


def has_test_trials(setup: SetupLike) -> bool:
    """True if the data can be read as conditioning trials, and at least one is a test, which has no outcome."""
    try:
        return bool(np.isnan(Trials(setup.data).y).any())
    except InputError:
        return False


def conditioning_views(*own_views: ModelView) -> tuple[ModelView, ...]:
    """Return the views that every conditioning model has, with the model's own views placed second."""
    return (
        ModelView("responses", "Response by trial", views.responses_figure),
        *own_views,
        ModelView("tests", "Tests", views.tests_figure, Need("a trial with no outcome", has_test_trials)),
        ModelView("design", "Design", views.design_figure),
    )
