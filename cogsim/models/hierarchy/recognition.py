"""Classifying test objects under the category hierarchy, and comparing its accuracy with that of simpler methods."""

import numpy as np

from cogsim import progress
from cogsim.analysis.draws_used import draws_to_average
from cogsim.analysis.log_weights import log_sum_exp
from cogsim.engine.summary import Sample
from cogsim.models.drawing.topics import topic_word_counts
from cogsim.models.hierarchy.objects import CategorisedObjects

MAX_PREDICTION_DRAWS = 40  # the limit on the draws that a prediction is averaged over
CELLS_PER_BATCH = 2 * 10**6  # the test objects × categories × topics that are computed at a time
AMONG_ALL_CATEGORIES = "model, among all categories"  # the key of the accuracy when every category is a possible answer


def log_predictive_by_category(objects: CategorisedObjects, sample: Sample) -> np.ndarray:
    """Return log p(test object | category), averaged over draws from the posterior, as test objects × categories.

    In each draw, every topic is fixed at its posterior mean. A test object's parts are taken in a random order, which
    is the same at every call.
    """
    bags = objects.test_bags
    rng = np.random.default_rng(0)
    parts = np.full((len(bags), bags.sum(1).max(initial=0)), -1)
    for its_parts, bag in zip(parts, bags, strict=True):
        its_parts[: bag.sum()] = rng.permutation(np.arange(len(bag)).repeat(bag))

    names = ("token_topics", "weights", "eta", "alpha_object")
    draws = list(zip(*(draws_to_average(sample.pooled(name), MAX_PREDICTION_DRAWS) for name in names), strict=True))
    log_predictives = []
    for done, (token_topics, weights, eta, alpha) in enumerate(draws):
        progress.report("Predicting", done, len(draws))
        # One further topic, which has no tokens and takes the weight that is left over, stands for all new topics.
        part_counts = topic_word_counts(objects.corpus, token_topics, weights.shape[1] + 1) + eta
        topics = part_counts / part_counts.sum(1, keepdims=True)
        prior_counts = alpha * np.column_stack([weights, np.maximum(1 - weights.sum(1, dtype=float), 0)])
        batches = np.array_split(parts, 1 + len(parts) * prior_counts.size // CELLS_PER_BATCH)
        log_predictives.append(np.vstack([log_bag_probabilities(batch, topics, prior_counts) for batch in batches]))
    return np.asarray(log_sum_exp(np.array(log_predictives), 0) - np.log(len(draws)))


def log_bag_probabilities(parts: np.ndarray, topics: np.ndarray, prior_counts: np.ndarray) -> np.ndarray:
    """Return the approximate log probability of each bag of parts under each category, as bags × categories.

        P(next part) = Σₖ cₖ P(part | topic k) / Σₖ cₖ

    The counts cₖ begin as the category's row of `prior_counts`, which is α₁ times its weights on the topics. Each part
    is predicted in turn, and then adds to each cₖ the probability that it came from topic k. That is exact for two
    parts, and close for more. `parts` lists each bag's parts in a row, padded with -1, and `topics` is topics × parts.
    """
    counts = np.tile(prior_counts, (len(parts), 1, 1))  # bags × categories × topics
    total = np.zeros((len(parts), len(prior_counts)))
    for parts_so_far, part in enumerate(parts.T):
        progress.report()
        joint = counts * np.where(part >= 0, topics[:, part], 1).T[:, None]
        marginal = joint.sum(2)
        total += np.log(marginal / (prior_counts.sum(1) + parts_so_far))
        counts += joint / marginal[..., None]
    return total


def accuracies(objects: CategorisedObjects, probabilities: np.ndarray) -> dict[str, float]:
    """Return the share of the labelled test objects that are classified correctly, by the model and by some baselines.

    `probabilities` is the model's prediction, as test objects × categories. The baselines are the nearest neighbour by
    bags of parts, the nearest by pixels if the objects are images, and chance. Each method chooses among only the
    categories that occur in the test objects, except for a last entry, in which the model chooses among all.
    """
    assert objects.test is not None
    has_answer = objects.test_categories >= 0
    tested = objects.tested_categories
    is_candidate = np.isin(objects.categories, tested)

    def category_of_nearest(training: np.ndarray, test: np.ndarray) -> np.ndarray:
        # This is minus the squared distance, without the term that is the same for every candidate.
        closeness = 2 * test @ training[is_candidate].T - np.square(training[is_candidate]).sum(1)
        return np.asarray(objects.categories[is_candidate][closeness.argmax(1)])

    def unit_vectors(bags: np.ndarray) -> np.ndarray:
        return np.asarray(bags / np.maximum(np.linalg.norm(bags, axis=1, keepdims=True), 1))

    def accuracy(guesses: np.ndarray) -> float:
        return float((guesses == objects.test_categories)[has_answer].mean())

    by_method = {
        "model": accuracy(tested[probabilities[:, tested].argmax(1)]),
        "nearest neighbour": accuracy(category_of_nearest(unit_vectors(objects.bags), unit_vectors(objects.test_bags))),
    }
    if objects.codebook:
        training_pixels, test_pixels = np.nan_to_num(objects.cells.values), np.nan_to_num(objects.test.values)
        by_method["nearest by pixels"] = accuracy(category_of_nearest(training_pixels, test_pixels))
    return by_method | {"chance": 1 / len(tested), AMONG_ALL_CATEGORIES: accuracy(probabilities.argmax(1))}
