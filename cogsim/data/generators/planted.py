"""Data generated with a known ("planted") structure, for trying out the models that discover one."""

from collections.abc import Callable
from string import ascii_uppercase as LETTERS

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.generators.objects import GeneratedStimuli
from cogsim.data.table import Table

RING = [(node, (node + 1) % 6) for node in range(6)]
FORM_GRAPHS = {  # for each form: its edges, and the number n such that its first n nodes hold objects
    "tree": ([(0, 6), (1, 6), (2, 7), (3, 7), (4, 8), (5, 8), (6, 9), (7, 9), (8, 9)], 6),
    "ring": (RING, 6),
    "chain": (RING[:-1], 6),
    "partition": ([], 6),
    "hierarchy": ([(0, 1), (1, 2), (1, 3), (0, 4), (4, 5), (4, 6)], 7),
    "grid": ([(a, b) for a in range(9) for b in (a + 1, a + 3) if b < 9 and (b - a == 3 or b % 3)], 9),
    "cylinder": ([(a + at, (a + 1) % 5 + at) for at in (0, 5) for a in range(5)] + [(a, a + 5) for a in range(5)], 10),
}
OBJECT_EDGE_LENGTH = 0.15  # between an object and its cluster
CLUSTER_EDGE_LENGTH = 0.6  # between two clusters
SIGMA = 3.0  # the prior standard deviation of a feature at each object


def table_with_numbered_columns(cells: np.ndarray, noun: str, names: tuple[str, ...], source: str) -> Table:
    """Return a table of these cells, with columns headed by `noun` and a number: "feature 1", "feature 2" and so on."""
    return Table(cells, tuple(Column(f"{noun} {at + 1}") for at in range(cells.shape[1])), names, source=source)


def features_over_graph(design: str, features: int, seed: int) -> GeneratedStimuli:
    """Generate objects whose features vary smoothly over a graph of the form `design`, such as "tree" or "ring".

    Each feature is drawn from Normal(0, (L + V)⁻¹). L is the graph's Laplacian, with edge weights of 1 / length, and V
    is diagonal, with 1/σ² at the objects and 0 elsewhere. Each cluster has two objects, which share a letter.
    """
    edges, clusters = FORM_GRAPHS[design]
    rng = np.random.default_rng(seed)
    objects = 2 * clusters
    nodes = objects + max([clusters, *(max(edge) + 1 for edge in edges)])  # the objects come first
    weights = np.zeros((nodes, nodes))
    weights[np.arange(objects), objects + np.arange(objects) // 2] = 1 / OBJECT_EDGE_LENGTH
    for first, second in edges:
        weights[objects + first, objects + second] = 1 / CLUSTER_EDGE_LENGTH
    weights += weights.T
    precision = np.diag(weights.sum(1) + (np.arange(nodes) < objects) / SIGMA**2) - weights
    covariance = np.linalg.inv(precision)[:objects, :objects]
    cells = np.linalg.cholesky(covariance) @ rng.standard_normal((objects, features))
    names = tuple(f"{LETTERS[index // 2]}{index % 2 + 1}" for index in range(objects))
    table = table_with_numbered_columns(cells.round(3), "feature", names, f"features over a {design}")
    return table.with_rows(rng.permutation(objects)), {}


def rectangle_concepts(design: str, count: int, each: int, seed: int) -> GeneratedStimuli:
    """Generate `each` points in a plane from each of `count` thin rectangles, and one example of a new concept.

    The rectangles are arranged in a circle around that example. `design` is "along the axes" or "at any angle".
    """
    rng = np.random.default_rng(seed)
    indices = np.arange(count)
    angles = np.pi * (indices / 2 if design == "along the axes" else (indices + rng.random()) / count)
    # A point is the complex number x + iy, so that multiplying it by exp(i × angle) rotates it.
    offsets = rng.uniform(-1, 1, (count, each, 2)) @ (1.5, 0.15j)
    middle = 5 + 5j
    centres = middle + 3.3 * np.exp(2j * np.pi * indices / count)[:, None]
    points = np.append(centres + offsets * np.exp(1j * angles)[:, None], middle)
    columns = (Column("x", span=(0.0, 10.0)), Column("y", span=(0.0, 10.0)))
    table = Table(np.column_stack([points.real, points.imag]).round(2), columns, source=f"concepts {design}")
    return table.with_labels("concept", [*(LETTERS[index] for index in indices.repeat(each)), "new"]), {}


TOPICS_PER_SUPERCLASS = 4
PARTS_PER_TOPIC = 4
PARTS_PER_OBJECT = 25
CATEGORY_CONCENTRATION = 6.0  # how closely a category's topic proportions follow its superclass's
OBJECT_CONCENTRATION = 10.0  # how closely an object's topic proportions follow its category's
TESTS_PER_CATEGORY = 10


def superclasses(count: int, categories: int, each: int, seed: int) -> GeneratedStimuli:
    """Generate objects, as counts of parts, from categories that are grouped into `count` superclasses.

    A topic is a distribution over parts. A category's topic proportions are Dirichlet around its superclass's, and an
    object's are Dirichlet around its category's. Each superclass has `categories` categories of `each` objects, and one
    more with a single example, from which the test rows also come. A category is named by its superclass's letter and a
    number.
    """
    rng = np.random.default_rng(seed)
    topics = count * TOPICS_PER_SUPERCLASS
    parts = topics * PARTS_PER_TOPIC
    topic_parts = 0.95 * np.eye(topics).repeat(PARTS_PER_TOPIC, 1) / PARTS_PER_TOPIC + 0.05 / parts
    superclass_topics = 0.95 * np.eye(count).repeat(TOPICS_PER_SUPERCLASS, 1) / TOPICS_PER_SUPERCLASS + 0.05 / topics
    category_topics = {
        f"{LETTERS[superclass]}{number + 1}": rng.dirichlet(CATEGORY_CONCENTRATION * superclass_topics[superclass])
        for number in range(categories + 1)
        for superclass in range(count)
    }
    known, new = list(category_topics)[:-count], list(category_topics)[-count:]

    def objects(labels: list[str], source: str) -> Table:
        bags = []
        for label in labels:
            object_topics = rng.dirichlet(OBJECT_CONCENTRATION * category_topics[label] + 1e-9)
            bags.append(rng.multinomial(PARTS_PER_OBJECT, object_topics @ topic_parts))
        return table_with_numbered_columns(np.array(bags), "part", (), source).with_labels("category", labels)

    training = objects([*sorted(known * each), *new], "categories in superclasses")
    test = objects(sorted(new * TESTS_PER_CATEGORY), "the test rows")
    return training, {"test": test}


def random_one_hot(size: int, components: int, rng: np.random.Generator) -> np.ndarray:
    """Return a binary matrix of `size` × `components`, with a single 1 at a random place in each row."""
    return np.eye(components)[rng.integers(components, size=size)]


def decay_matrix(size: int) -> np.ndarray:
    """Return the matrix that turns a column of steps e into the process x[t] = 0.9 x[t - 1] + e[t]."""
    return np.asarray(np.tril(0.9 ** np.abs(np.subtract.outer(np.arange(size), np.arange(size)))))


# For each structure, a function that draws an n × n matrix with k components.
SIGNALS: dict[str, Callable[[int, int, np.random.Generator], np.ndarray]] = {
    "co-clustering": lambda n, k, rng: (
        random_one_hot(n, k, rng) @ rng.standard_normal((k, k)) @ random_one_hot(n, k, rng).T
    ),
    "low rank": lambda n, k, rng: rng.standard_normal((n, k)) @ rng.standard_normal((k, n)),
    "clustering": lambda n, k, rng: random_one_hot(n, k, rng) @ rng.standard_normal((k, n)),
    "binary features": lambda n, k, rng: (rng.random((n, k)) < max(0.2, 1.4 / (k + 1))) @ rng.standard_normal((k, n)),
    "random walk": lambda n, k, rng: rng.standard_normal((n, n)).cumsum(0),
    "linear dynamics": lambda n, k, rng: decay_matrix(n) @ rng.standard_normal((n, k)) @ rng.standard_normal((k, n)),
    "none": lambda n, k, rng: np.zeros((n, n)),
}


def structured_matrix(design: str, size: int, components: int, noise: float, seed: int) -> GeneratedStimuli:
    """Generate a square matrix: a signal with the structure `design`, scaled to variance 1, plus Gaussian noise.

    `components` is the number of clusters, features or dimensions in the signal, and `noise` is the noise's variance.
    """
    rng = np.random.default_rng(seed)
    signal = SIGNALS[design](size, components, rng)
    cells = signal / (signal.std() or 1) + np.sqrt(noise) * rng.standard_normal(signal.shape)
    return table_with_numbered_columns(
        cells.round(3), "variable", (), "noise" if design == "none" else f"a matrix with {design}"
    ), {}
