"""IRM and CrossCat sample the right posterior under a prior whose weights depend on more than the sizes.

Under the CRP, a sampler that passed its prior a wrong number of items or clusters would still be right. Here the prior
is a mixture of finite mixtures, and each exact posterior is the enumeration under the CRP, reweighted by the ratio of
the two priors.
"""

import numpy as np
import pytest
from scipy.special import softmax

from tests.harness.enumeration import assert_samples_from
from tests.models.reference import structures as exact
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
from tests.parts.finite_mixtures import finite_mixtures, log_ratio_to_crp  # noqa: F401

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("finite_mixtures")]


def reweighted(under_crp, alpha, partitions_in):
    """Return the log joints when the partitions that `partitions_in` picks out of a state have the other prior."""
    log_joints = {
        state: log_joint + sum(log_ratio_to_crp(partition, alpha) for partition in partitions_in(state))
        for state, log_joint in under_crp.items()
    }
    total_variation = np.abs(softmax(list(log_joints.values())) - softmax(list(under_crp.values()))).sum() / 2
    assert total_variation > 0.2, "a sampler that kept the CRP might pass"
    return log_joints


@pytest.mark.parametrize("problem", ["one type", "two types", "with counts"])
def test_irm_samples_the_exact_posterior_when_every_type_has_another_prior(problem):
    data, settings, relations = RELATIONS[problem]
    prior = {"alpha": 1.3, "beta": 0.4, "shape": 1.5, "mean": 2.5}
    log_joints = reweighted(exact.irm(relations, **prior), prior["alpha"], partitions_in=lambda state: state)

    summary = sampled("irm", data, split_merge=8, **settings, **prior)
    chains = states_in(summary, irm_state, "assignment", "others")
    assert_samples_from(chains, log_joints)
    assert_log_joints(summary, chains, log_joints)


def test_crosscat_samples_the_exact_posterior_when_its_rows_have_another_prior_and_its_columns_the_crp():
    def row_partitions(state):
        _column_views, partitions = state
        return partitions

    log_joints = reweighted(exact.crosscat(MIXED, **CROSSCAT_PRIOR), CROSSCAT_PRIOR["alpha"], row_partitions)

    summary = sampled("crosscat", MIXED, split_merge=12, **CROSSCAT_PRIOR)
    chains = states_in(summary, crosscat_state, "column_views", "partitions")
    assert_crosscat_marginals(chains, log_joints)
    assert_log_joints(summary, chains, log_joints)
