from itertools import islice

import numpy as np
import pytest
from scipy import special

import cogsim
from cogsim.engine.protocol import TEXT_STIMULI
from cogsim.engine.run import Run
from cogsim.studies.tidy import rows_of
from tests.engine.cases import CASES, first_of_each_kind
from tests.harness.runs import finished
from tests.models.reference import structures
from tests.models.reference.structures import evidence, listing, matrix

CANNOT_MAKE_DATA = (
    *("number-game", "rectangle", "hypothesis-spaces", "alm", "pole", "partition-prior", "feature-prior"),
    *("forms", "induction", "category-hierarchy", "matrix-grammar"),
)


def compared(**fields):
    return cogsim.study({"kind": "compare", **fields}, workers=1)


def test_leaving_one_out_and_the_evidence_have_their_closed_forms():
    (row,) = rows_of(compared(model="coin", text="HHHHTHHT", folds=8).tables["comparison"])
    scores = np.log([6 / 9] * 6 + [2 / 9] * 2)
    assert (row["held_out"], row["se"]) == pytest.approx((scores.sum(), np.sqrt(8) * scores.std(ddof=1)))
    assert (row["log_evidence"], row["evidence_se"]) == pytest.approx((special.betaln(7, 3), 0))


def test_models_that_give_the_probability_of_different_columns_are_not_compared():
    timed = {"model": "mixture", "params": {"prior": "temporal", "column_kinds": "errors=time"}}
    with pytest.raises(cogsim.InputError, match="Only some of these models give a probability of 'errors'"):
        compared(models={"plain": {"model": "mixture"}, "timed": timed}, example="lapses")


def test_a_sampler_scores_held_out_rows_as_enumeration_does():
    data = (np.random.default_rng(1).random((8, 4)) < 0.5) * 1.0
    found = compared(model="mixture", data=data, sweeps=2000, vary={"algorithm": ["exact", "gibbs", "particle"]})
    exact, gibbs, particle = rows_of(found.tables["comparison"])
    assert [gibbs["held_out"], particle["held_out"]] == pytest.approx([exact["held_out"]] * 2, abs=0.2)
    assert abs(particle["log_evidence"] - exact["log_evidence"]) < 4.5 * particle["evidence_se"]


@pytest.mark.parametrize("form", ["matrix", "list"])
def test_a_relation_is_scored_by_its_cells_as_enumeration_scores_them(form):
    cells, prior = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1.0]]), {"alpha": 1.0, "beta": 0.4}
    hidden = [np.where(np.arange(9).reshape(3, 3) == at, np.nan, cells) for at in (-1, *range(9))]
    whole, *rest = (evidence(structures.irm([(each, (0, 1))], **prior)) for each in hidden)
    data = matrix(cells, "abc", "xyz") if form == "matrix" else listing(cells, "abc", "xyz")
    (row,) = rows_of(compared(model="irm", data=data, params=prior, folds=9, sweeps=3000).tables["comparison"])
    assert row["held_out"] == pytest.approx(9 * whole - sum(rest), abs=0.05)


def test_a_check_finds_the_runs_that_a_coin_would_not_make():
    checks = {
        r["statistic"]: r["p"] for r in rows_of(compared(model="coin", text="H" * 15 + "T" * 15).tables["checks"])
    }
    assert checks["lag-1 r"] < 0.01 and 0.3 < checks["mean"] < 0.7


def test_replicas_of_one_cluster_have_the_predictive_distribution():
    points, grid = np.array([[0.3], [1.1], [2.0], [2.2]]), np.linspace(-60, 60, 6001)[:, None]
    run = finished("mixture", points, algorithm="exact", alpha=1e-6, inputs={"test": grid})
    replicas = run.algorithm.posterior_predictive(
        run.chain.current.state, run.summary().sample, np.random.default_rng(1)
    )
    drawn = np.array([cells[0, 0] for cells in islice(replicas, 1000)])
    below = np.cumsum(np.exp(run.summary()["log_predictive"])) * 0.02
    assert np.abs(np.interp(np.sort(drawn), grid[:, 0], below) - np.linspace(0, 1, len(drawn))).max() < 0.07


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(first_of_each_kind()))
def test_replicas_have_the_datas_shape_and_leave_the_run_alone(name):
    from cogsim.studies.posterior_checks import posterior_predictive_checks
    from tests.harness.runs import fingerprint

    (run := Run(CASES[name])).sweep(20)
    before = fingerprint(run)
    replicas = run.algorithm.posterior_predictive(
        run.chain.current.state, run.summary().sample, np.random.default_rng(1)
    )
    assert all(cells.shape == run.algorithm.data.values.shape for cells in islice(replicas, 3))
    assert bool(posterior_predictive_checks(run)) != (
        CASES[name].model.name in CANNOT_MAKE_DATA or CASES[name].kind in TEXT_STIMULI
    )
    assert fingerprint(run) == before


def test_a_random_learner_is_scored_by_its_mean_prediction():
    fields = {"model": "latent-cause", "params": {"particles": 1}, "text": "4 A+; 4 A-"}
    means = cogsim.study(fields | {"learners": 7}, workers=1).tables["means"]["mean"]
    score = compared(**fields, learners=7).tables["comparison"]["held_out"]
    assert score == pytest.approx([-np.sum((np.repeat([1, 0], 4) - means) ** 2)])


def test_rows_that_are_shown_again_give_no_evidence():
    found = compared(model="function-learner", data=np.arange(12.0).reshape(6, 2), vary={"blocks": [1, 2]}, folds=2)
    assert [value is None for value in found.tables["comparison"]["log_evidence"]] == [False, True]


def test_a_classifier_is_checked_on_its_labels_however_sure_it_is():
    checks = compared(model="exemplar", example="five-four", vary={"sensitivity": [0.1, 50]}, folds=0).tables["checks"]
    assert checks["statistic"] == ["mean", "lag-1 r"] * 2
