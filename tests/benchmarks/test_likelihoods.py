"""The two sides of the benchmark of one likelihood compute the same thing. Their times are not tested."""

import numpy as np
import pytest

from cogsim.fitting.posterior_sampling import CHAINS
from tests.benchmarks.likelihoods import CASES, bare, in_a_fit


@pytest.mark.long
@pytest.mark.parametrize("case", CASES)
def test_a_fit_has_the_bare_loops_likelihood(case):
    np.testing.assert_allclose(next(in_a_fit(case, CHAINS))["answer"], next(bare(case))["answer"], rtol=0, atol=1e-8)
