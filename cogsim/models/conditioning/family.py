"""What the declarations of the models of conditioning share."""

from typing import Any

import numpy as np

from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.protocol import ModelView, Need
from cogsim.errors import InputError
from cogsim.models.conditioning import views


def has_tests(setup: Any) -> bool:
    try:
        return bool(np.isnan(Trials(setup.data).y).any())
    except InputError:
        return False


def views_with(own: ModelView) -> tuple[ModelView, ...]:
    tests = ModelView("tests", "Tests", views.tests, Need("a trial with no outcome", has_tests))
    return (
        ModelView("responses", "Response by trial", views.responses),
        own,
        tests,
        ModelView("design", "Design", views.design),
    )
