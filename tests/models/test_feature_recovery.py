"""The feature models find planted structure with at least 8 of 10 seeds, each of which makes its own data."""

import numpy as np
import pytest

import cogsim
from cogsim.analysis.partitions import adjusted_rand
from cogsim.data.columns import Column
from cogsim.data.generators import moving_parts, objects
from cogsim.data.table import from_images

pytestmark = pytest.mark.long
PARTS = objects.PARTS.reshape(6, -1)
OR = {"likelihood": "noisy-or", "phi": 0.1}


def assert_mostly(recovered):
    found = [bool(recovered(np.random.default_rng(seed), seed)) for seed in range(1, 11)]
    assert sum(found) >= 8, found


def summary_of(model, data, seed, sweeps=400, chains=1, **params):
    run = cogsim.start(model, data, seed=seed, chains=chains, **params)
    run.sweep(sweeps)
    return run.summary()


def seen(causes, rng):
    """Draw binary pixels by noisy-OR from their numbers of causes, at the default efficacy and leak."""
    return (rng.random(causes.shape) > 0.98 * 0.05**causes).astype(float)


def objects_of(z, rng, labels=None):
    data = from_images(seen(np.tensordot(z, objects.PARTS, 1), rng))
    if labels is None:
        return data
    return data.with_new_column(Column("kind", "categorical", "label")).with_cells(slice(None), -1, labels)


def matches(images, wanted=PARTS):
    """The index of the feature image that matches each wanted part, or None if some part has no match."""
    table = np.corrcoef(wanted, images)[: len(wanted), len(wanted) :]
    return table.argmax(1) if table.max(1).min() > 0.9 else None


def isolated(images):
    """Count the pixels that are on while all eight of their neighbours are off."""
    framed = np.pad(images.reshape(-1, *objects.BAR.shape), ((0, 0), (1, 1), (1, 1)))
    around = sum(np.roll(framed, (down, across), (1, 2)) for down in (-1, 0, 1) for across in (-1, 0, 1))
    return ((framed == 1) & (around == 1)).sum()


def test_with_few_noisy_images_the_ising_prior_leaves_fewer_isolated_pixels():
    def smoother(rng, seed):
        data, params = objects.random_objects("plain", 10, 10, seed)[0], {"efficacy": 0.9, "leak": 0.1}
        plain, biased = (
            summary_of("features", data, seed, likelihood="noisy-or", proximity=j, **params) for j in (0, 1)
        )
        return isolated(biased["images"]) < isolated(plain["images"]) / 2 and biased["images"].sum() > 0.8 * PARTS.sum()

    assert_mostly(smoother)


def test_coloured_parts():
    wanted = np.einsum("kp,kc->kpc", PARTS, objects.PART_COLOURS).reshape(6, -1)

    def found(rng, seed):
        images = summary_of("features", objects.random_objects("colour", seed=seed)[0], seed, chains=4)["images"]
        return len(images) == 6 and matches(images, wanted) is not None

    assert_mostly(found)


@pytest.mark.parametrize("hidden", ["touch", "sight"])
def test_a_hidden_modality_is_recovered_better_than_by_the_mean(hidden):
    def better(rng, seed):
        z = (rng.random((50, 6)) < 0.5).astype(float)
        whole = {"sight": seen(z @ PARTS, rng), "touch": z @ rng.normal(size=(6, 20)) + rng.normal(0, 0.3, (50, 20))}
        shown = whole | {hidden: np.vstack([whole[hidden][:40], whole[hidden][40:] * np.nan])}
        summary = summary_of("features", shown["sight"], seed, inputs={"modality": shown["touch"]}, **OR)
        ours = summary["modality_reconstruction" if hidden == "touch" else "reconstruction"][40:]
        return np.mean((ours - whole[hidden][40:]) ** 2) < 0.7 * np.mean(
            (whole[hidden][:40].mean(0) - whole[hidden][40:]) ** 2
        )

    assert_mostly(better)


@pytest.mark.parametrize(
    ("params", "presence"),
    [({}, 0.5), ({}, 1), ({"turns": "quarter"}, 0.6), ({"sizes": 2}, 0.6), ({"likelihood": "occlusion"}, 0.6)],
    ids=["shifts", "always there", "turns", "sizes", "occlusion"],
)
def test_three_shapes_placed_at_random(params, presence):
    shapes = [shape[:, shape.any(0)] for shape in moving_parts.SHAPES]

    def framed(shape, size=1, turn=0):
        shape = np.rot90(np.kron(shape, np.ones((size, size))), turn)
        return np.pad(shape, (0, 12 - len(shape)))

    def found(rng, seed):
        means, turns = np.zeros((60, 12, 12)), 4 if "turns" in params else 1
        for image in means:
            for shape, shade in zip(shapes, (0.5, -0.8, 1.0), strict=True):
                posed = framed(shape, rng.integers(1, params.get("sizes", 1) + 1), rng.integers(turns))
                mask = np.roll(posed, rng.integers(0, 12, 2), (0, 1)) * (rng.random() < presence) > 0
                image[mask] = shade if "likelihood" in params else image[mask] + 1
        data = means + rng.normal(0, 0.1, means.shape) if "likelihood" in params else seen(means, rng)
        summary = summary_of("transformed-features", data, seed, **params)
        masks = np.abs(summary["images"][summary["ownership"].sum(0) > 3]).reshape(-1, 12, 12) > 0.25  # what shows
        ways = [
            {
                np.roll(framed(shape, 1, turn) > 0, shift, (0, 1)).tobytes()
                for shift in np.ndindex(12, 12)
                for turn in range(turns)
            }
            for shape in shapes
        ]
        return len(masks) == 3 and all(any(mask.tobytes() in each for mask in masks) for each in ways)

    assert_mostly(found)


@pytest.mark.parametrize("labelled", [0.3, 0])
def test_categories_and_the_features_that_tell_them_apart(labelled):
    def found(rng, seed):
        kinds = rng.integers(0, 2, 60)
        z = (
            rng.random((60, 6))
            < np.array([[0.97, 0.97, 0.03, 0.03, 0.5, 0.5], [0.03, 0.03, 0.97, 0.97, 0.5, 0.5]])[kinds]
        )
        data = objects_of(z, rng, np.where(rng.random(60) < labelled, kinds, np.nan) if labelled else None)
        summary = summary_of("category-features", data, seed, **OR)
        shared = (summary["ownership"][:, :, None] == z[:, None]).mean(0).argmax(0)
        bits = summary["diagnosticity"][shared]
        return adjusted_rand(summary["partition"], kinds) > 0.8 and bits[:4].min() > 0.5 > bits[4:].max()

    assert_mostly(found)


def test_the_features_and_the_rule_this_one_and_not_that_one():
    def found(rng, seed):
        z = rng.random((60, 6)) < 0.5
        summary = summary_of(
            "feature-rules", objects_of(z, rng, (z[:, 0] & ~z[:, 4]) ^ (rng.random(60) < 0.02)), seed, **OR
        )
        if (which := matches(summary["images"])) is None:
            return False
        return summary["rule"] == f"feature {which[0] + 1} and not feature {which[4] + 1}"

    assert_mostly(found)
