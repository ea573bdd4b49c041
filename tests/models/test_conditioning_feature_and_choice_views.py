"""The colours, marks and intervals in the views of the conditioning, feature and choice models."""

import numpy as np
import pytest
from scipy import stats

from cogsim.engine.run import Run
from cogsim.figures import Line, Matrix, Points
from cogsim.models.choice.views import wilson_interval
from cogsim.studies.replications.replication import example


def after(model, name, sweeps=1):
    """Return a run of the model's example of this name, after this many sweeps."""
    run = Run(example(model, name))
    run.sweep(sweeps)
    return run


def test_a_cue_has_one_colour_in_its_view_and_its_decision_and_no_group_has_it():
    run = after("rescorla-wagner", "blocking")
    groups, cues = (
        {mark.label: mark.tone for mark in run.figure(view).legend if isinstance(mark, Line)}
        for view in ("responses", "weights")
    )
    assert len({*groups.values(), *cues.values()}) == 5
    run.back(2)
    decision = run.step()
    assert dict(zip(decision.options, decision.groups, strict=True)) == {"A": cues["A"], "B": cues["B"]}


def test_renewals_tests_are_ringed_at_the_causes_of_training_of_neither_and_of_extinction():
    marks = after("latent-cause", "renewal").figure("causes").marks
    rings = next(mark for mark in marks if isinstance(mark, Points) and mark.groups is not None)
    assert dict(zip(rings.x, rings.y, strict=True)) == {71: 0, 142: 2, 213: 1}


def test_a_category_has_no_features_colour():
    run = after("category-features", "two-kinds", 2)
    categories, features = (
        next(mark.values for mark in run.figure(view).marks if isinstance(mark, Matrix) and mark.scale == "ids")
        for view in ("profiles", "ownership")
    )
    commonest = np.nanmax(features, axis=0)[np.isfinite(features).sum(0) > 10]
    assert len(commonest) >= 6 and not np.isin(categories[:2], commonest).any()


@pytest.mark.parametrize(("wins", "trials"), [(5, 5), (99, 100), (120, 234)])
def test_the_interval_about_an_observed_share_is_wilsons(wins, trials):
    expected = stats.binomtest(wins, trials).proportion_ci(method="wilson")
    np.testing.assert_allclose(wilson_interval(np.array(wins / trials), np.array(trials)), expected, atol=1e-6)
