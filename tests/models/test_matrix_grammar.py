from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from cogsim.data.generators import planted
from cogsim.models.grammar.fitting import StructureFitter, held_out_variances
from cogsim.models.grammar.predictive import PredictiveComponent, predictive_log_densities
from cogsim.models.grammar.structures import MatrixProduct, expansions, formula_of, transposed
from tests.harness.cases import long_except
from tests.harness.runs import finished

NAMED = {
    "low rank": "GG + G",
    "clustering": "MG + G",
    "binary features": "BG + G",
    "random walk": "CG + G",
    "co-clustering": "M(GM' + G) + G",
    "none": "G",
}


def found(data, **params):
    return finished("matrix-grammar", data, **params).summary()


def test_the_grammar_has_the_papers_structures():
    first = list(expansions("G"))
    second = [each for structure in first for each in expansions(structure)]
    assert list(map(formula_of, first)) == ["GG + G", "MG + G", "GM' + G", "BG + G", "GB' + G", "CG + G", "GC' + G"]
    assert {"M(GM' + G) + G", "(BG + G)B' + G", "(CG + G)G + G"} <= set(map(formula_of, second))
    assert "(MG + G)(GM' + G) + G" in {formula_of(each) for structure in second for each in expansions(structure)}
    assert set(map(transposed, second)) == set(second)


def test_a_rows_density_is_the_mixtures_and_binary_features_have_a_close_lower_bound():
    rng = np.random.default_rng(1)
    loadings, root, chances = rng.normal(size=(3, 12)), rng.normal(size=(12, 2)), np.array([0.2, 0.3, 0.5])
    rows = loadings[[0, 1, 2, 2]] + 0.5 * rng.normal(size=(4, 12))
    rows[1, :3] = np.nan

    def exact(means, weights):
        def one(row, seen):
            noise = stats.multivariate_normal(cov=(root @ root.T + 0.3 * np.eye(12))[seen][:, seen])
            return special.logsumexp(noise.logpdf((row - means)[:, seen]), b=weights)

        return np.array([one(row, ~np.isnan(row)) for row in rows])

    one, some = (
        predictive_log_densities([PredictiveComponent(takes, chances, loadings, root @ root.T)], 0.3, rows)
        for takes in ("one", "some")
    )
    assert one == pytest.approx(exact(loadings, chances))
    owned = np.array(list(product((0, 1), repeat=3)))
    gaps = exact(owned @ loadings, stats.bernoulli(chances).pmf(owned).prod(1)) - some
    assert -1e-9 < gaps.min() <= gaps.max() < 0.05


@pytest.mark.parametrize(
    "structure",
    [*expansions("G"), MatrixProduct("M", MatrixProduct("G", "M")), MatrixProduct(MatrixProduct("C", "G"), "G")],
    ids=formula_of,
)
def test_every_predictive_density_integrates_to_at_most_one(structure):
    cells, axis = np.random.default_rng(2).normal(size=(30, 2)).cumsum(0) / 3, np.linspace(-14, 14, 141)
    fit, grid = (
        StructureFitter(cells, 2 * np.arange(30), np.arange(2), 5).fit(structure),
        np.array(list(product(axis, axis))),
    )
    total = (
        np.exp(predictive_log_densities(fit.predict_rows(np.full(len(grid), 9)), fit.noise_variance, grid)).sum()
        * 0.2**2
    )
    assert total < 1.001 and (total > 0.999 or structure.left == "B")  # whose bound is tested above


def test_the_variances_of_new_rows_are_foreseen():
    rng = np.random.default_rng(3)
    cells = rng.normal(size=(4150, 2)) @ (0.2 * rng.normal(size=(2, 300))) + rng.normal(size=(4150, 300))
    _, values, right = np.linalg.svd(cells[:150], full_matrices=False)
    along, rest = held_out_variances(values[:2], 1.0, 150, 300)
    scores = cells[150:] @ right[:2].T
    assert along.sum() == pytest.approx(scores.var(0).sum(), rel=0.15)
    assert rest == pytest.approx((cells[150:] - scores @ right[:2]).var() * 300 / 298, rel=0.005)


@pytest.mark.parametrize("design", long_except(list(NAMED), "co-clustering", "binary features", "random walk", "none"))
def test_a_small_matrix_is_named_and_its_transpose_too(design):
    data = planted.structured_matrix(design, 70, 4, 1.0, 1)[0]
    assert found(data, splits=2, levels=2)["best_structure"] == NAMED[design]
    turned = {"MG + G": "GM' + G", "BG + G": "GB' + G", "CG + G": "GC' + G"}.get(NAMED[design], NAMED[design])
    assert found(1e6 * data.values.T + 5e6, splits=2, levels=2)["best_structure"] == turned


@pytest.mark.long
@pytest.mark.parametrize("design", NAMED)
def test_the_generator_is_named_at_the_papers_size_in_four_seeds_of_five(design):
    names = [
        found(planted.structured_matrix(design, 200, 10, 1.0, seed)[0], seed=seed)["best_structure"]
        for seed in range(1, 6)
    ]
    print(design, names)
    assert names.count(NAMED[design]) >= (5 if design == "none" else 4)


@pytest.mark.parametrize("design", long_except(list(NAMED), "clustering"))
def test_missing_cells_leave_the_answer(design):
    cells = planted.structured_matrix(design, 80, 4, 1.0, 1)[0].values
    gappy = np.where(np.random.default_rng(1).random(cells.shape) < 0.1, np.nan, cells)
    assert found(gappy, splits=1, levels=2)["best_structure"] == NAMED[design]
