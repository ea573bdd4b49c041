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
