"""IRM and CrossCat sample the right posterior under a prior whose weights depend on more than the sizes.

Under the CRP, a sampler that passed its prior a wrong number of items or clusters would still be right. Each exact
posterior here is the enumeration under the CRP, reweighted by the ratio of the two priors.
"""

import numpy as np
import pytest
from scipy.special import softmax

from tests.harness.cases import long_except
from tests.harness.enumeration import assert_samples_from
from tests.models.reference import structures as exact
from tests.models.reference.mixture import log_crp, table
from tests.models.reference.partition_priors import FAMILIES, log_prior
from tests.models.test_structure_posteriors import (
    CROSSCAT_PRIOR,
    MIXED,
    RELATIONS,
    assert_crosscat_marginals,
    assert_log_joints,
    crosscat_state,
    irm_state,
    sampled,
    states_in,
)

SETTINGS = {"discount": 0.6, "components": 12.0, "gamma": 2.0}


def reweighted(under_crp, prior, alpha, partitions_in):
    """Return the log joints when the partitions that `partitions_in` picks out of a state have the other prior."""
    log_joints = {
        state: log_joint
        + sum(log_prior(each, prior, alpha=alpha, **SETTINGS) - log_crp(each, alpha) for each in partitions_in(state))
        for state, log_joint in under_crp.items()
    }
    total_variation = np.abs(softmax(list(log_joints.values())) - softmax(list(under_crp.values()))).sum() / 2
    assert prior == "crp" or total_variation > 0.2, "a sampler that kept the CRP might pass"
    return log_joints


IRM_PRIOR = {"alpha": 1.3, "beta": 0.4, "shape": 1.5, "mean": 2.5}


@pytest.mark.parametrize("prior", long_except(["pitman-yor", "finite"], "finite"))
@pytest.mark.parametrize("problem", long_except(["one type", "two types", "with counts"], "one type"))
def test_irm_samples_the_exact_posterior_when_every_type_has_another_prior(problem, prior):
    data, settings, relations = RELATIONS[problem]
    log_joints = reweighted(exact.irm(relations, **IRM_PRIOR), prior, 1.3, partitions_in=lambda state: state)

    summary = sampled("irm", data, split_merge=8, prior=prior, **SETTINGS, **settings, **IRM_PRIOR)
    chains = states_in(summary, irm_state, "assignment", "others")
    assert_samples_from(chains, log_joints)
    assert_log_joints(summary, chains, log_joints)


@pytest.mark.long
def test_irm_learns_one_family_for_all_its_types():
    data, settings, relations = RELATIONS["two types"]
    under_crp = exact.irm(relations, **IRM_PRIOR)
    evidences = [exact.evidence(reweighted(under_crp, prior, 1.3, lambda state: state)) for prior in FAMILIES]
    found = sampled("irm", data, prior="learn", **SETTINGS, **settings, **IRM_PRIOR)["prior_posterior"]
    np.testing.assert_allclose([found[prior] for prior in FAMILIES], softmax(evidences), atol=0.02)


WITH_COUNTS = table(("categorical", [0, 0, 1, 1]), ("count", [0, 7, np.nan, 5]), ("count", [2, 0, 9, 11]))
COUNT_PRIOR = {"count_shape": 1.4, "count_mean": 3.0}


@pytest.mark.long
@pytest.mark.parametrize("prior", ["pitman-yor", "finite"])
@pytest.mark.parametrize("data", [MIXED, WITH_COUNTS], ids=["mixed", "counts"])
def test_crosscat_samples_the_exact_posterior_when_its_rows_have_another_prior_and_its_columns_the_crp(data, prior):
    def row_partitions(state):
        _column_views, partitions = state
        return partitions

    under_crp = exact.crosscat(data, **CROSSCAT_PRIOR, **COUNT_PRIOR)
    log_joints = reweighted(under_crp, prior, CROSSCAT_PRIOR["alpha"], row_partitions)

    summary = sampled("crosscat", data, split_merge=12, prior=prior, **SETTINGS, **CROSSCAT_PRIOR, **COUNT_PRIOR)
    chains = states_in(summary, crosscat_state, "column_views", "partitions")
    assert_crosscat_marginals(chains, log_joints)
    assert_log_joints(summary, chains, log_joints)
