"""The feature models as generative processes, for Geweke's test. They share no arithmetic with their samplers.

Each world draws latent variables from the `prior` and `data` given those, builds the model's `sampler` in that latent
state, and names the `statistics` whose distributions are compared.
"""

from itertools import product

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from cogsim.data.columns import Column
from cogsim.data.domains.choices import blank_pairs
from cogsim.data.reading import as_table
from cogsim.data.table import Table, from_images
from cogsim.models import find
from cogsim.models.features.sampler import FeatureSampler

RATES = {"efficacy": 0.8, "leak": 0.15, "phi": 0.35}


def buffet(items, alpha, rng):
    """Draw Z from the Indian buffet process, by serving one customer at a time."""
    z = np.zeros((items, 0), dtype=np.uint8)
    for n in range(items):
        z[n] = rng.random(z.shape[1]) < z.sum(0) / (n + 1)
        z = np.hstack([z, np.tile(np.arange(items)[:, None] == n, rng.poisson(alpha / (n + 1)))])
    return z


def beta_process(alpha, rng):
    """Draw features' rates by Teh, Görür & Ghahramani's stick-breaking, until they are too small to have an owner."""
    return np.cumprod(rng.beta(alpha, 1, 20 + int(25 * alpha))).clip(1e-300, 1 - 1e-12)


def probability(usual, spread, rng):
    """Draw a hyperparameter from its truncated logit-normal prior, which is centred on `usual`."""
    return expit(logit(usual) + spread * stats.truncnorm.ppf(rng.random(), -3.5, 3.5))


def noisy_or(causes, rng):
    return (rng.random(causes.shape) > (1 - RATES["leak"]) * (1 - RATES["efficacy"]) ** causes).astype(float)


def labelled(x, labels, levels=("yes", "no")):
    return (
        as_table(x).with_new_column(Column("kind", "categorical", "label", levels)).with_cells(slice(None), -1, labels)
    )


class FeatureWorld:
    """Six items of four pixels, some missing, with every hyperparameter learnt whose prior does not follow the data."""

    model = "features"
    ITEMS, PIXELS = 6, 4

    def __init__(self, likelihood):
        self.likelihood, self.binary = likelihood, likelihood == "noisy-or"
        self.learnt = {"efficacy": 0.95, "leak": 0.02, "phi": 0.25} if self.binary else {}

    def prior(self, rng):
        z = buffet(self.ITEMS, alpha := rng.gamma(1), rng)
        latent = {"alpha": alpha, "ownership": z}
        shifts = 1.5 * stats.truncnorm.ppf(rng.random(len(self.learnt)), -3.5, 3.5)
        latent |= {name: expit(logit(usual) + s) for (name, usual), s in zip(self.learnt.items(), shifts, strict=True)}
        return latent | ({"images": rng.random((z.shape[1], self.PIXELS)) < latent["phi"]} if self.binary else {})

    def data(self, latent, rng):
        z = latent["ownership"].astype(float)
        if self.binary:
            off = (1 - latent["leak"]) * (1 - latent["efficacy"]) ** (z @ latent["images"])
            x = (rng.random(off.shape) > off).astype(float)
        else:
            x = z @ rng.standard_normal((z.shape[1], self.PIXELS)) + 0.8 * rng.standard_normal(
                (self.ITEMS, self.PIXELS)
            )
        x[0, 0] = x[1, :2] = np.nan
        return x

    def sampler(self, latent, x):
        model, learnt = find(self.model), dict.fromkeys(["alpha", *self.learnt], "learn")
        params = model.params.parse(
            {"likelihood": self.likelihood, "sigma_x": 0.8, "sigma_y": 1, "residual_moves": 1, **learnt}
        )
        algorithm = model.build(as_table(x), {}, params)
        assert isinstance(algorithm, FeatureSampler)
        row = {"row_open": np.array(False), "pending": np.empty(0, int)}
        return algorithm, algorithm.initial_cursor_and_values() | row | latent

    def statistics(self, latent, x):
        z = latent["ownership"].astype(int)
        found = {
            "features": z.any(0).sum(),
            "ones": z.sum(),
            "singletons": (z.sum(0) == 1).sum(),
            "shared and alike": (z[2] @ z[3] > 0) * (abs(x[2, 3] - x[3, 3]) < 0.7),
            "alpha": np.log(latent["alpha"]),
            **{name: logit(latent[name]) for name in self.learnt},
        }
        return found | ({"image pixels": latent["images"].sum()} if self.binary else {})


class World:
    """What the other worlds share. Each gives its `model`, its `params`, and `more` statistics of its own."""

    def inputs(self, data):
        return {}

    def sampler(self, latent, data):
        model = find(self.model)
        algorithm = model.build(data, self.inputs(data), model.params.parse({"alpha": "learn", **self.params}))
        assert isinstance(algorithm, FeatureSampler)
        return algorithm, algorithm.initial_state(latent["ownership"]) | latent

    def statistics(self, latent, data):
        z = latent["ownership"].astype(int)
        found = {"features": z.any(0).sum(), "ones": z.sum(), "singletons": (z.sum(0) == 1).sum()}
        found |= {"alpha": np.log(latent["alpha"]), "near": z[0] @ z[1], "far": z[0] @ z[-1]}
        return found | self.more(latent, z, data.values)


class IsingWorld(World):
    """Four binary images of 2 × 3, whose features have an Ising prior."""

    model, params = "features", {"likelihood": "noisy-or", "proximity": 0.8, **RATES}
    PICTURES = np.array(list(product((0, 1), repeat=6)))

    @staticmethod
    def edges(images):
        pictures = images.reshape(-1, 2, 3).astype(int)
        return sum(np.abs(np.diff(pictures, axis=axis)).sum((1, 2)) for axis in (1, 2))

    def prior(self, rng):
        weights = np.where(self.PICTURES, 0.35, 0.65).prod(1) * np.exp(-0.8 * self.edges(self.PICTURES))
        z = buffet(4, alpha := rng.gamma(1), rng)
        return {
            "alpha": alpha,
            "ownership": z,
            "images": rng.choice(self.PICTURES, z.shape[1], p=weights / weights.sum()),
        }

    def data(self, latent, rng):
        x = noisy_or(latent["ownership"] @ latent["images"].astype(float), rng)
        x[0, 0] = np.nan
        return from_images(x.reshape(-1, 2, 3))

    def more(self, latent, z, x):
        on = latent["images"].astype(int)
        return {"on": on.sum(), "edges": self.edges(on).sum(), "explained": np.nansum((z @ on > 0) * x)}


class CategoryWorld(World):
    """Five objects in categories, of which one has no label."""

    model = "category-features"
    params = {"sigma_x": 0.8, "sigma_y": 1.0, "cohesion": 0.7, "concentration": 1.3, "beta_label": 0.4}  # noqa: RUF012

    def prior(self, rng):
        alpha, groups = rng.gamma(1), [0]
        for n in range(1, 5):
            groups.append(groups[rng.integers(n)] if rng.random() < n / (n + 1.3) else max(groups) + 1)
        sticks = beta_process(alpha, rng)
        z = rng.random((5, len(sticks))) < rng.beta(0.7 * sticks, 0.7 * (1 - sticks), (5, len(sticks)))[groups]
        return {"alpha": alpha, "ownership": z[:, z.any(0)].astype(np.uint8), "assignment": np.array(groups)}

    def data(self, latent, rng):
        z = latent["ownership"].astype(float)
        labels = (rng.random(5) < rng.beta(0.4, 0.4, 6)[latent["assignment"]]).astype(float)
        labels[2] = np.nan
        return labelled(z @ rng.standard_normal((z.shape[1], 3)) + 0.8 * rng.standard_normal((5, 3)), labels)

    def sampler(self, latent, data):
        algorithm, latent_state = super().sampler(latent, data)
        algorithm.levels = ["yes", "no"]  # the model must allow both, even if the data happen to have only one
        algorithm.labels = np.nan_to_num(data.values[:, -1], nan=-1)
        return algorithm, latent_state

    def more(self, latent, z, x):
        together = latent["assignment"][0] == latent["assignment"][1]
        return {
            "categories": len(set(latent["assignment"])),
            "together and alike": together * (z[0] == z[1]).all(),
            "together and labelled alike": together * (x[0, -1] == x[1, -1]),
        }


class RuleWorld(World):
    """Five objects whose labels follow a rule of two terms. One has no label."""

    model = "feature-rules"

    def __init__(self, likelihood):
        self.binary = likelihood == "noisy-or"
        self.params = {"likelihood": likelihood, "sigma_x": 0.8, "sigma_y": 1.0, **RATES}
        self.params |= {"terms": 2, "literal": 0.4, "lapse": "learn"}

    def prior(self, rng):
        z = buffet(5, alpha := rng.gamma(1), rng)
        roles = rng.choice(3, (z.shape[1], 2), p=[0.6, 0.2, 0.2])
        latent = {"alpha": alpha, "ownership": z, "roles": roles, "lapse": probability(0.05, 0.8, rng)}
        return latent | ({"images": rng.random((z.shape[1], 3)) < RATES["phi"]} if self.binary else {})

    @staticmethod
    def rule(latent):
        terms = [term for term in latent["roles"].T if term.any()]
        return np.array(
            [any(row[t == 1].all() and not row[t == 2].any() for t in terms) for row in latent["ownership"]]
        )

    def data(self, latent, rng):
        z, labels = latent["ownership"].astype(float), (self.rule(latent) ^ (rng.random(5) < latent["lapse"])) * 1.0
        labels[2] = np.nan
        grey = z @ rng.standard_normal((z.shape[1], 3)) + 0.8 * rng.standard_normal((5, 3))
        return labelled(noisy_or(z @ latent["images"], rng) if self.binary else grey, labels, ())

    def more(self, latent, z, x):
        found = {"literals": np.count_nonzero(latent["roles"]), "true": self.rule(latent).sum()}
        return found | {"lapse": logit(latent["lapse"]), "lapses": (self.rule(latent) == 1 - x[:, -1]).sum()}


class PlacedWorld(World):
    """Four images of 3 × 3, with shifts, quarter turns and two sizes."""

    model = "transformed-features"

    def __init__(self, likelihood):
        self.occluding = likelihood == "occlusion"
        self.params = {"likelihood": likelihood, "turns": "quarter", "sizes": 2, "split_merge": 6}
        self.params |= {"sigma_x": 0.9, "sigma_y": 1.2, **RATES}

    def prior(self, rng):
        z = buffet(4, alpha := rng.gamma(1), rng)
        masks = rng.random((z.shape[1], 9)) < RATES["phi"]
        latent = {"alpha": alpha, "ownership": z, "images": masks, "placements": rng.integers(0, 72, z.T.shape) * z.T}
        grey = {"shades": masks * rng.normal(0, 1.2, masks.shape), "depths": rng.random(z.shape[1])}
        return latent | (grey if self.occluding else {})

    @staticmethod
    def placed(picture, placement):
        larger, turn, down, across = np.unravel_index(placement, (2, 4, 3, 3))
        rows = [0, 1, 1] if larger else [0, 1, 2]
        return np.roll(np.rot90(picture.reshape(3, 3)[np.ix_(rows, rows)], turn), (down, across), (0, 1)).ravel()

    def means(self, latent):
        means = np.zeros((4, 9))
        for k in np.argsort(-latent["depths"]) if self.occluding else range(len(latent["images"])):
            for item in np.flatnonzero(latent["ownership"][:, k]):
                mask = self.placed(latent["images"][k], latent["placements"][k, item]) > 0
                over = (
                    self.placed(latent["shades"][k], latent["placements"][k, item])
                    if self.occluding
                    else means[item] + 1
                )
                means[item, mask] = over[mask]
        return means

    def data(self, latent, rng):
        x = (
            self.means(latent) + 0.9 * rng.standard_normal((4, 9))
            if self.occluding
            else noisy_or(self.means(latent), rng)
        )
        x[0, 0] = np.nan
        return from_images(x.reshape(4, 3, 3))

    def more(self, latent, z, x):
        found = {
            "on": latent["images"].sum(),
            "enlarged": (latent["placements"] >= 36).sum(),
            "pairs": (z.sum(0) == 2).sum(),
        }
        if not self.occluding:
            return found | {"explained": np.nansum((self.means(latent) > 0) * (2 * x - 1))}
        found |= {"error": np.nansum((x - self.means(latent)) ** 2), "shades": (latent["shades"] ** 2).sum()}
        return found | {"depth of singletons": (latent["depths"] - 0.5) @ (z.sum(0) == 1)}


class ChoiceWorld(World):
    """Four options, perhaps on the tree ((a, b) at .7, c) at .2, d."""

    model, params = "latent-aspects", {"lapse": "learn", "split_merge": 10}
    UNDER = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 1, 0, 0], [1, 1, 1, 0]]).T
    LENGTHS = np.array([0.3, 0.3, 0.8, 1.0, 0.5, 0.2])

    def __init__(self, prior):
        self.tree = prior == "tree"

    def inputs(self, data):
        return {"tree": Table(self.UNDER * self.LENGTHS, (Column("edge"),) * 6)} if self.tree else {}

    def prior(self, rng):
        sticks = beta_process(alpha := rng.gamma(1), rng)
        gained = rng.random((6, len(sticks))) > (1 - sticks) ** self.LENGTHS[:, None]
        z = self.UNDER @ gained > 0 if self.tree else rng.random((4, len(sticks))) < sticks
        z = z[:, z.any(0)].astype(np.uint8)
        return {
            "alpha": alpha,
            "ownership": z,
            "weights": rng.gamma(1, size=z.shape[1]),
            "lapse": probability(0.02, 1, rng),
        }

    def data(self, latent, rng):
        wins, z, w = np.zeros((4, 4)), latent["ownership"].astype(bool), latent["weights"]
        for a, b in zip(*np.triu_indices(4, 1), strict=True):
            ahead, behind = w[z[a] & ~z[b]].sum(), w[z[b] & ~z[a]].sum()
            chance = ahead / (ahead + behind) if ahead + behind else 0.5
            wins[a, b] = rng.binomial(2, (1 - latent["lapse"]) * chance + latent["lapse"] / 2)
            wins[b, a] = 2 - wins[a, b]
        return blank_pairs(tuple("abcd")).with_cells(slice(None), slice(None), wins)

    def more(self, latent, z, x):
        lead = np.tanh((z[0] - z[1]) @ latent["weights"]) * (x[0, 1] - 1)
        return {"weights": latent["weights"].sum(), "lead": lead, "lapse": logit(latent["lapse"])}


class GivenAspectWorld(ChoiceWorld):
    """The same choices, where the aspects are known and only their weights are sampled."""

    model, LAPSE = "aspects", 0.05

    def __init__(self):
        super().__init__("plain")

    def prior(self, rng):
        return {"ownership": self.UNDER, "weights": rng.gamma(1, size=6), "lapse": self.LAPSE}

    def sampler(self, latent, data):
        model, aspects = find(self.model), Table(self.UNDER.astype(float), tuple(map(Column, "uvwxyz")))
        algorithm = model.build(data, {"aspects": aspects}, model.params.parse({"lapse": self.LAPSE}))
        assert isinstance(algorithm, FeatureSampler)
        return algorithm, algorithm.initial_state(self.UNDER, weights=latent["weights"])

    def statistics(self, latent, data):
        weights, wins = latent["weights"], data.values
        return {
            "weights": weights.sum(),
            "log weights": np.log(weights).sum(),
            "largest share": weights.max() / weights.sum(),
            "share of the shared aspects": weights[4:].sum() / weights.sum(),
            "lead": np.tanh(weights[0] - weights[1]) * (wins[0, 1] - 1),
            "lead by a shared aspect": np.tanh(weights[5] - weights[3]) * (wins[2, 3] - 1),
        }


WORLDS = {
    **{f"features-{kind}": FeatureWorld(kind) for kind in ("linear-gaussian", "noisy-or")},
    "ising": IsingWorld(),
    "categories": CategoryWorld(),
    **{f"rules-{kind}": RuleWorld(kind) for kind in ("linear-gaussian", "noisy-or")},
    **{f"placed-{kind}": PlacedWorld(kind) for kind in ("noisy-or", "occlusion")},
    **{f"latent-aspects-{kind}": ChoiceWorld(kind) for kind in ("plain", "tree")},
    "aspects": GivenAspectWorld(),
}
