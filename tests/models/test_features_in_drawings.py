"""`features` finds the three parts of a dozen drawings, with the parameters that a new drawing gets."""

import numpy as np
import pytest

import cogsim
from cogsim.data.table import from_images
from cogsim.models import find

PARTS = {
    "a face": (8, [np.s_[1:3, 2:6:3], np.s_[3:5, 3:5], np.s_[6, 1:7]]),
    "small marks": (8, [np.s_[0, :3], np.s_[4:7, 6], np.s_[6, 1:4]]),
    "blocks": (6, [np.s_[:2], np.s_[2:, :2], np.s_[3:, 3:]]),
}
NEVER_ALONE = [[0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1]] * 3


@pytest.mark.parametrize("name", PARTS)
def test_parts_are_found_though_none_is_ever_drawn_alone(name):
    side, places = PARTS[name]
    parts, rng = np.zeros((3, side, side)), np.random.default_rng(0)
    for part, place in zip(parts, places, strict=True):
        part[place] = 1
    images = np.tensordot(NEVER_ALONE, parts, 1)
    strays = rng.choice(12, 5, replace=False), *rng.integers(side, size=(2, 5))
    images[strays] = 1 - images[strays]
    run = cogsim.start("features", from_images(images, source="drawings"), **find("features").canvas_params)
    run.sweep(200)
    assert sorted(run.summary()["images"].tolist()) == sorted(parts.reshape(3, -1).tolist())
