"""Data that are generated with a known structure, for the models that discover one."""

from collections.abc import Callable
from string import ascii_uppercase as LETTERS

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.generators.objects import Made
from cogsim.data.table import Table

RING = [(node, (node + 1) % 6) for node in range(6)]
SKELETONS = {  # the edges, and how many nodes, from the first, hold objects
    "tree": ([(0, 6), (1, 6), (2, 7), (3, 7), (4, 8), (5, 8), (6, 9), (7, 9), (8, 9)], 6),
    "ring": (RING, 6),
    "chain": (RING[:-1], 6),
    "partition": ([], 6),
    "hierarchy": ([(0, 1), (1, 2), (1, 3), (0, 4), (4, 5), (4, 6)], 7),
    "grid": ([(a, b) for a in range(9) for b in (a + 1, a + 3) if b < 9 and (b - a == 3 or b % 3)], 9),
    "cylinder": ([(a + at, (a + 1) % 5 + at) for at in (0, 5) for a in range(5)] + [(a, a + 5) for a in range(5)], 10),
}
HANGING, JOINING, SIGMA = 0.15, 0.6, 3.0  # lengths, and the features' spread


def numbered(cells: np.ndarray, noun: str, names: tuple[str, ...], source: str) -> Table:
    return Table(cells, tuple(Column(f"{noun} {at + 1}") for at in range(cells.shape[1])), names, source=source)


def over_a_graph(design: str, features: int, seed: int) -> Made:
    (edges, homes), rng = SKELETONS[design], np.random.default_rng(seed)
    objects = 2 * homes
    weights = np.zeros((objects + max([homes, *(max(edge) + 1 for edge in edges)]),) * 2)
    weights[np.arange(objects), objects + np.arange(objects) // 2] = 1 / HANGING
    for first, second in edges:
        weights[objects + first, objects + second] = 1 / JOINING
    weights += weights.T
    precision = np.diag(weights.sum(1) + (np.arange(len(weights)) < objects) / SIGMA**2) - weights
    cells = np.linalg.cholesky(np.linalg.inv(precision)[:objects, :objects]) @ rng.standard_normal((objects, features))
    names = tuple(f"{LETTERS[at // 2]}{at % 2 + 1}" for at in range(objects))
    return numbered(cells.round(3), "feature", names, f"features over a {design}").with_rows(
        rng.permutation(objects)
    ), {}


def concepts(design: str, count: int, each: int, seed: int) -> Made:
    rng, turns = np.random.default_rng(seed), np.arange(count)
    angles = np.pi * (turns / 2 if design == "along the axes" else (turns + rng.random()) / count)
    inside = rng.uniform(-1, 1, (count, each, 2)) @ (1.5, 0.15j)
    points = np.append(
        5 + 5j + 3.3 * np.exp(2j * np.pi * turns / count)[:, None] + inside * np.exp(1j * angles)[:, None], 5 + 5j
    )
    columns = (Column("x", span=(0.0, 10.0)), Column("y", span=(0.0, 10.0)))
    table = Table(np.column_stack([points.real, points.imag]).round(2), columns, source=f"concepts {design}")
    return table.with_labels("concept", [*(LETTERS[at] for at in turns.repeat(each)), "new"]), {}


TOPICS, PARTS, BAG = 4, 4, 25  # that a superclass favours; in a topic; in an object
CLOSENESS, WITHIN, TESTS = 6.0, 10.0, 10  # of a category to its superclass, and of an object to its category


def superclasses(count: int, categories: int, each: int, seed: int) -> Made:
    """A category is named by its superclass's letter and a number."""
    rng, topics = np.random.default_rng(seed), count * TOPICS
    parts = 0.95 * np.eye(topics).repeat(PARTS, 1) / PARTS + 0.05 / (topics * PARTS)
    favoured = 0.95 * np.eye(count).repeat(TOPICS, 1) / TOPICS + 0.05 / topics
    shares = {
        f"{LETTERS[at]}{number + 1}": rng.dirichlet(CLOSENESS * favoured[at])
        for number in range(categories + 1)
        for at in range(count)
    }
    known, new = list(shares)[:-count], list(shares)[-count:]

    def objects(labels: list[str], source: str) -> Table:
        bags = [rng.multinomial(BAG, rng.dirichlet(WITHIN * shares[label] + 1e-9) @ parts) for label in labels]
        return numbered(np.array(bags), "part", (), source).with_labels("category", labels)

    return objects([*sorted(known * each), *new], "categories in superclasses"), {
        "test": objects(sorted(new * TESTS), "the test rows")
    }


def one_of(size: int, components: int, rng: np.random.Generator) -> np.ndarray:
    return np.eye(components)[rng.integers(components, size=size)]


def fading(size: int) -> np.ndarray:
    """Sums of steps, in which each counts 0.9 of what it did a row before."""
    return np.asarray(np.tril(0.9 ** np.abs(np.subtract.outer(np.arange(size), np.arange(size)))))


SIGNALS: dict[str, Callable[[int, int, np.random.Generator], np.ndarray]] = {
    "co-clustering": lambda n, k, rng: one_of(n, k, rng) @ rng.standard_normal((k, k)) @ one_of(n, k, rng).T,
    "low rank": lambda n, k, rng: rng.standard_normal((n, k)) @ rng.standard_normal((k, n)),
    "clustering": lambda n, k, rng: one_of(n, k, rng) @ rng.standard_normal((k, n)),
    "binary features": lambda n, k, rng: (rng.random((n, k)) < max(0.2, 1.4 / (k + 1))) @ rng.standard_normal((k, n)),
    "random walk": lambda n, k, rng: rng.standard_normal((n, n)).cumsum(0),
    "linear dynamics": lambda n, k, rng: fading(n) @ rng.standard_normal((n, k)) @ rng.standard_normal((k, n)),
    "none": lambda n, k, rng: np.zeros((n, n)),
}


def matrix(design: str, size: int, components: int, noise: float, seed: int) -> Made:
    rng = np.random.default_rng(seed)
    signal = SIGNALS[design](size, components, rng)
    cells = signal / (signal.std() or 1) + np.sqrt(noise) * rng.standard_normal(signal.shape)
    return numbered(cells.round(3), "variable", (), "noise" if design == "none" else f"a matrix with {design}"), {}
