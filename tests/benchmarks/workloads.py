"""Seeded inputs with known answers. NumPy only, since the peers' environment imports this too."""

import numpy as np


def shuffled_labels(rng, items, clusters):
    return rng.permutation(np.arange(items) % clusters)


def binary_mixture(items=10_000, columns=32, clusters=10):
    """Random prototypes, each bit flipped one time in ten."""
    rng = np.random.default_rng(1)
    prototypes = rng.random((clusters, columns)) < 0.5
    truth = shuffled_labels(rng, items, clusters)
    return (prototypes[truth] ^ (rng.random((items, columns)) < 0.1)).astype(np.uint8), truth


def gaussian_mixture(items=10_000, columns=2, clusters=8):
    """Unit spheres whose two closest centres are 6 apart. In the plane they lie on a jittered grid."""
    rng = np.random.default_rng(2)
    if columns == 2:
        grid = np.divmod(np.arange(clusters), int(np.ceil(np.sqrt(clusters))))
        centres = np.column_stack(grid) + rng.uniform(-0.15, 0.15, (clusters, 2))
    else:
        centres = rng.standard_normal((clusters, columns))
    closest = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(clusters, 1)].min()
    truth = shuffled_labels(rng, items, clusters)
    return ((centres - centres.mean(0)) * 6 / closest)[truth] + rng.standard_normal((items, columns)), truth


MIXTURES = {
    "32 binary": binary_mixture,
    "2 continuous": gaussian_mixture,
    "16 continuous": lambda items=10_000: gaussian_mixture(items, 16, 10),
}
IMAGE_NOISE = 0.5


def images(count=100):
    """6 × 6, with a shape in each corner half of the time. Also returns them without their noise."""
    rng, shapes = np.random.default_rng(3), np.zeros((4, 2, 3, 2, 3))
    for index, shape in enumerate(["010111010", "111101111", "100110111", "111010010"]):
        shapes[index, index // 2, :, index % 2] = np.reshape(list(map(int, shape)), (3, 3))
    clean = (rng.random((count, 4)) < 0.5) @ shapes.reshape(4, 36)
    return clean + IMAGE_NOISE * rng.standard_normal((count, 36)), clean


# For the comparisons with peers, whose columns are independent too, and who make no further moves.
PLAIN_MIXTURE = {"sigma0": "auto", "covariance": "diagonal", "split_merge": 1, "temperatures": 1}
KERNEL = {"amplitude": 1.0, "lengthscale": 0.7, "noise": 0.1, "mean": 0.0}


def regression(points=2000):
    """One more than that many noisy points, and 500 places to predict at with the true function there."""
    rng, test = np.random.default_rng(4), np.linspace(0, 10, 500)
    x = rng.uniform(0, 10, points + 1)
    clean, truth = (np.sin(at) + 0.5 * np.sin(3 * at) for at in (x, test))
    return x, clean + 0.1 * rng.standard_normal(points + 1), test, truth


def adjusted_rand(first, second):
    first, second = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    table = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(table, (first, second), 1)
    both, rows, columns, total = (np.sum(n * (n - 1)) / 2 for n in (table, table.sum(1), table.sum(0), table.sum()))
    chance = rows * columns / total
    return float((both - chance) / ((rows + columns) / 2 - chance))


def image_error(ownership, noisy, clean):
    """The root mean square error of the images as these features rebuild them. The noise is 0.5."""
    ownership = np.asarray(ownership, dtype=float)
    features = np.linalg.solve(ownership.T @ ownership + 0.25 * np.eye(ownership.shape[1]), ownership.T @ noisy)
    return float(np.sqrt(np.mean((ownership @ features - clean) ** 2)))


def close(mean, truth):
    return np.sqrt(np.mean((mean - truth) ** 2)) < 0.02


def blocks(rows=500, columns=500, clusters=8):
    """A binary relation whose blocks have a link one time in ten, or nine."""
    rng = np.random.default_rng(5)
    chances = np.where(rng.random((clusters, clusters)) < 0.5, 0.1, 0.9)
    down, across = shuffled_labels(rng, rows, clusters), shuffled_labels(rng, columns, clusters)
    return (rng.random((rows, columns)) < chances[down][:, across]).astype(np.uint8), down, across


def crossed_table(rows=2000, columns=30, clusters=(3, 4, 5), binary=True):
    """A view for each number of clusters. Also returns each column's view, and each view's partition."""
    rng = np.random.default_rng(6)
    views = shuffled_labels(rng, columns, len(clusters))
    partitions, cells = np.array([shuffled_labels(rng, rows, count) for count in clusters]), []
    for view in views:
        if binary:  # about half the clusters have it, so that no column is constant
            had = shuffled_labels(rng, clusters[view], 2).astype(bool)
            cells.append((had[partitions[view]] ^ (rng.random(rows) < 0.1)).astype(np.uint8))
        else:
            cells.append(rng.normal(0, 2, clusters[view])[partitions[view]] + rng.standard_normal(rows))
    return np.column_stack(cells), views, partitions


def nested_corpus(documents=1000, length=100, branches=3, words=80):
    """A tree of 1 + 3 + 9 topics, each with words of its own. Returns the documents as texts, and their paths."""
    rng = np.random.default_rng(7)
    topics = rng.dirichlet(np.ones(words), 1 + branches + branches**2)
    leaves = shuffled_labels(rng, documents, branches**2)
    paths = np.column_stack([np.zeros(documents, int), 1 + leaves // branches, 1 + branches + leaves])
    nodes = np.array([rng.choice(path, length, p=rng.dirichlet([10.0] * 3)) for path in paths])
    tokens = nodes * words + (topics.cumsum(1)[nodes, :-1] < rng.random((documents, length, 1))).sum(2)
    return [" ".join(f"w{token}" for token in document) for document in tokens], paths
