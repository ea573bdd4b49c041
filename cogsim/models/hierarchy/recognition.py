"""What the category hierarchy makes of test rows, and how often it and its rivals are right."""

import numpy as np

from cogsim import progress
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.analysis.partitions import evenly_spaced
from cogsim.engine.summary import Sample
from cogsim.models.drawing.topics import topic_word_counts
from cogsim.models.hierarchy.objects import Objects

PREDICTING_DRAWS, CELLS_AT_ONCE = 40, 2 * 10**6
AMONG_ALL = "model, among all categories"


def log_fits(objects: Objects, sample: Sample) -> np.ndarray:
    """Test rows × categories."""
    bags, names = objects.test_bags, ("token_topics", "weights", "eta", "alpha_object")
    drawn = list(zip(*(evenly_spaced(sample.pooled(name), PREDICTING_DRAWS) for name in names), strict=True))
    rng, found = np.random.default_rng(0), []
    words = np.full((len(bags), bags.sum(1).max(initial=0)), -1)
    for own, bag in zip(words, bags, strict=True):
        own[: bag.sum()] = rng.permutation(np.arange(len(bag)).repeat(bag))
    for done, (topics, weights, eta, alpha) in enumerate(drawn):
        progress.report("Predicting", done, len(drawn))
        shapes = (
            topic_word_counts(objects.corpus, topics, weights.shape[1] + 1) + eta
        )  # the last stands for all new topics
        pulls = alpha * np.column_stack([weights, np.maximum(1 - weights.sum(1, dtype=float), 0)])
        batches = np.array_split(words, 1 + len(words) * pulls.size // CELLS_AT_ONCE)
        found.append(np.vstack([log_bags(each, shapes / shapes.sum(1, keepdims=True), pulls) for each in batches]))
    return np.asarray(log_sum_exp(np.array(found), 0) - np.log(len(drawn)))


def log_bags(words: np.ndarray, topics: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """Bags × categories. Each word in turn is predicted, and then counted toward the topics by their chance.

    That is exact for two words, and close for more. `words` ends each bag with -1s.
    """
    counts, total = np.tile(pulls, (len(words), 1, 1)), np.zeros((len(words), len(pulls)))
    for before, word in enumerate(words.T):
        progress.report()
        joint = counts * np.where(word >= 0, topics[:, word], 1).T[:, None]
        chance = joint.sum(2)
        total += np.log(chance / (pulls.sum(1) + before))
        counts += joint / chance[..., None]
    return total


def accuracies(objects: Objects, chances: np.ndarray) -> dict[str, float]:
    """All but the last choose among the categories that the test rows have."""
    assert objects.test is not None
    scored, offered = objects.answers >= 0, objects.offered
    rivals = np.isin(objects.categories, offered)

    def nearest(known: np.ndarray, new: np.ndarray) -> np.ndarray:
        closeness = 2 * new @ known[rivals].T - np.square(known[rivals]).sum(1)
        return np.asarray(objects.categories[rivals][closeness.argmax(1)])

    def direction(bags: np.ndarray) -> np.ndarray:
        return np.asarray(bags / np.maximum(np.linalg.norm(bags, axis=1, keepdims=True), 1))

    def right(guesses: np.ndarray) -> float:
        return float((guesses == objects.answers)[scored].mean())

    found = {
        "model": right(offered[chances[:, offered].argmax(1)]),
        "nearest neighbour": right(nearest(direction(objects.bags), direction(objects.test_bags))),
    }
    if objects.codebook:
        found["nearest by pixels"] = right(nearest(*map(np.nan_to_num, (objects.cells.values, objects.test.values))))
    return found | {"chance": 1 / len(offered), AMONG_ALL: right(chances.argmax(1))}
