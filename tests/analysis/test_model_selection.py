"""Random-effects model selection, against cases that were computed separately and agree with groupBMC and mfit."""

import numpy as np
import pytest

from cogsim.analysis.model_selection import exceedance, select_models

THREE_MODELS = -np.array(
    [
        [100, 98, 110, 95, 102, 99, 105, 97],
        [103, 99.5, 108, 101, 102.4, 104, 103, 100],
        [101, 97, 112, 99, 104, 103, 106, 99],
    ]
).T
ONE_OUTLIER = np.array([[0, -2.0]] * 9 + [[0, 40]])


@pytest.mark.parametrize(
    ("log_evidence", "prior_count", "risk", "protected"),
    [
        (THREE_MODELS[:, :2], 1, 0.5218155999, [0.7105713128, 0.2894286872]),
        (THREE_MODELS[:, :2], 1 / 2, 0.5721838114, [0.6999829779, 0.3000170221]),
        (THREE_MODELS, 1, 0.4739403914, [0.6402591738, 0.194977545, 0.1647632811]),
        (THREE_MODELS, 1 / 3, 0.4929652843, [0.6593945372, 0.1756777676, 0.1649276953]),
        (ONE_OUTLIER, 1, 0.214573065, [0.8855980973, 0.1144019027]),
        (ONE_OUTLIER, 1 / 2, 0.2211567491, [0.8852658682, 0.1147341318]),
        (np.zeros((6, 3)), 1, 0.7756232687, [1 / 3] * 3),
        (np.zeros((6, 3)), 1 / 3, 0.9183673469, [1 / 3] * 3),
    ],
)
def test_protected_exceedance_probabilities(log_evidence, prior_count, risk, protected):
    selection = select_models(log_evidence, prior_count)
    assert [selection.omnibus_risk, *selection.protected_exceedance] == pytest.approx([risk, *protected], abs=1e-7)


@pytest.mark.parametrize("counts", [[0.25, 0.3, 0.25, 1.2], [500, 480, 1, 20]])
def test_exceedance_is_the_share_of_dirichlet_draws_that_each_model_leads(counts):
    leaders = np.random.default_rng(1).dirichlet(counts, 100_000).argmax(1)
    assert exceedance(np.array(counts)) == pytest.approx(np.bincount(leaders, minlength=4) / 100_000, abs=4 * 0.0016)
