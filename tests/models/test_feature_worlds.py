import pytest

from tests.harness.geweke import assert_keeps_prior
from tests.models.feature_worlds import WORLDS


@pytest.mark.long
@pytest.mark.parametrize("name", WORLDS)
def test_a_sampler_passes_gewekes_test(name):
    assert_keeps_prior(WORLDS[name], 40_000)
