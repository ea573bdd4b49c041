"""Forward simulations of the models of clusters, topics and words, for Geweke's test of their samplers.

Each "world" is a small instance of a model, written with none of its sampler's arithmetic. It can draw a latent state
from the `prior`, draw `data` given that, build the `sampler` for both, and compute the `statistics` that are compared.
"""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import stats

from cogsim.data.io.formats.running_text import from_lines
from cogsim.models import find
from tests.models.reference.mixture import table
from tests.models.reference.structures import cut, matrix

GAUSSIAN = {"mu0": 0.0, "sigma0": 1.0, "nu0": 6.0, "kappa0": 0.5}


def built(name, data, params, inputs=None):
    """Return the algorithm of the model with this name, for these data and parameters."""
    model = find(name)
    return model.build(data, inputs or {}, model.params.parse(params))


def draw_crp(customers, alpha, rng):
    """Draw a partition from the Chinese restaurant process, and return each customer's table."""
    labels = []
    for n in range(customers):
        sizes = np.bincount(labels) if labels else []
        labels.append(rng.choice(len(sizes) + 1, p=np.r_[sizes, alpha] / (n + alpha)))
    return np.array(labels)


def log_normal(usual, spread, rng):
    """Draw a hyperparameter from its log-normal prior, which is cut off at 3.5 standard deviations."""
    while abs(deviation := rng.standard_normal()) > 3.5:
        pass
    return usual * np.exp(spread * deviation)


def logs_of(latent, names):
    return {name: np.log(latent[name]) for name in names}


def dependence_on(latent, concentrations, counted, excess):
    """Return statistics of how a count covaries with each concentration. `excess` is the count less roughly its mean.

    All the concentrations have the prior Gamma(1, 1), whose median is log 2. Means alone would therefore not reveal a
    sampler that used one concentration in place of another, or that used the constant 1.
    """
    return {f"{counted} by {name}": np.sign(latent[name] - np.log(2)) * excess for name in concentrations}


@cache
def pairs_among(count):
    return np.triu_indices(count, 1)


def together(labels):
    """Return, for every pair of items, whether the two have the same label."""
    first, second = pairs_among(len(labels))
    return labels[first] == labels[second]


def continuous_column(labels, rng):
    """Draw a continuous column in which each cluster has its own variance and mean, from the prior GAUSSIAN."""
    clusters = labels.max() + 1
    sd = np.sqrt(GAUSSIAN["nu0"] / rng.chisquare(GAUSSIAN["nu0"], clusters))
    means = rng.normal(0, sd / np.sqrt(GAUSSIAN["kappa0"]))
    return rng.normal(means[labels], sd[labels])


def binary_column(labels, beta, rng):
    return rng.binomial(1, rng.beta(beta, beta, labels.max() + 1)[labels]).astype(float)


def fit_of_column(labels, column):
    """Count the pairs in one cluster whose cells are alike, less those that are not. A missing cell is like none."""
    first, second = pairs_among(len(labels))
    alike = np.abs(column[first] - column[second]) < 0.9
    return np.where(alike, 1, -1)[together(labels)].sum()


class MixtureWorld:
    """Eight items with two correlated columns, a binary one and missing cells; α, β and κ₀ are learnt."""

    model = "mixture"
    ITEMS, NU0 = 8, 6.0

    def __init__(self, covariance):
        self.covariance = covariance

    def prior(self, rng):
        alpha = rng.gamma(1)
        labels = draw_crp(self.ITEMS, alpha, rng)
        beta, kappa0 = np.array([1.0, 0.1]) * np.exp(stats.truncnorm.ppf(rng.random(2), -3.5, 3.5))
        return {"assignment": labels, "alpha": alpha, "beta": beta, "kappa0": kappa0}

    def data(self, latent, rng):
        cells = np.empty((self.ITEMS, 3))
        for k in np.unique(latent["assignment"]):
            rows = latent["assignment"] == k
            if self.covariance == "full":
                wishart = rng.standard_normal((int(self.NU0) + 1, 2))
                root = np.linalg.cholesky(self.NU0 * np.linalg.inv(wishart.T @ wishart))
            else:
                root = np.diag(np.sqrt(self.NU0 / rng.chisquare(self.NU0, 2)))
            white = rng.standard_normal(2) / np.sqrt(latent["kappa0"]) + rng.standard_normal((rows.sum(), 2))
            cells[rows, :2] = white @ root.T
            cells[rows, 2] = rng.random(rows.sum()) < rng.beta(latent["beta"], latent["beta"])
        return cells

    def sampler(self, latent, cells):
        hidden = cells.copy()
        hidden[0, 0] = hidden[1, 1] = hidden[2, :2] = hidden[3, 2] = np.nan
        data = table(("continuous", hidden[:, 0]), ("continuous", hidden[:, 1]), ("categorical", hidden[:, 2]))
        learnt = dict.fromkeys(("alpha", "beta", "kappa0"), "learn")
        params = {"mu0": 0, "sigma0": 1, "nu0": self.NU0, "covariance": self.covariance, "split_merge": 3, **learnt}
        algorithm = built(self.model, data, params)
        filled = (cells[:, :2] - algorithm.likelihood.gaussian.centre) / algorithm.likelihood.gaussian.unit
        return algorithm, algorithm.initial_cursor_and_values() | latent | {"filled": filled}

    def statistics(self, latent, cells):
        labels = latent["assignment"]
        return {
            "clusters": len(set(labels)),
            "largest": np.bincount(labels).max(),
            "hidden item joins": labels[2] == labels[5],
            "near and together": (labels[0] == labels[4]) * (abs(cells[0, 1] - cells[4, 1]) < 1),
            "alike and together": (labels[4] == labels[5]) * (cells[4, 2] == cells[5, 2]),
            **{name: np.log(latent[name]) for name in ("alpha", "beta", "kappa0")},
        }


class RestrictedWorld:
    """A world for a sampler that reads part of its model from the data, and would misread some simulated data.

    Such data are thrown away, along with any draw of the prior that led to them. That changes the posterior of no
    data that are kept. A subclass has `unrestricted_prior`, `unrestricted_data` and `is_kept`.
    """

    def prior(self, rng):
        while True:
            latent = self.unrestricted_prior(rng)
            if self.is_kept(self.unrestricted_data(latent, rng)):
                return latent

    def data(self, latent, rng):
        while True:
            data = self.unrestricted_data(latent, rng)
            if self.is_kept(data):
                return data


class RelationalWorld(RestrictedWorld):
    """Five people, who have links among themselves and a count of each of three things. Some cells are missing."""

    model, LEARNT, MEAN = "irm", ("alpha", "beta", "shape"), 2.5

    def is_kept(self, data):
        """True unless the counts are all 0 or 1, which the sampler would take for links."""
        _, counts = data
        return np.nanmax(counts) > 1

    def unrestricted_prior(self, rng):
        alpha = rng.gamma(1)
        return {
            "assignment": draw_crp(5, alpha, rng),
            "others": draw_crp(3, alpha, rng),
            "alpha": alpha,
            "beta": log_normal(0.3, 1.5, rng),
            "shape": log_normal(1.0, 1.0, rng),
        }

    def unrestricted_data(self, latent, rng):
        people, things, beta, shape = (latent[name] for name in ("assignment", "others", "beta", "shape"))
        kinds = people.max() + 1
        links = rng.binomial(1, rng.beta(beta, beta, (kinds, kinds))[np.ix_(people, people)]).astype(float)
        rates = rng.gamma(shape, self.MEAN / shape, (kinds, things.max() + 1))
        counts = rng.poisson(rates[np.ix_(people, things)]).astype(float)
        links[0, 1] = links[2, 2] = counts[1, 0] = np.nan
        return links, counts

    def sampler(self, latent, data):
        links, counts = data
        params = {"same_type": True, "mean": self.MEAN, "split_merge": 3, **dict.fromkeys(self.LEARNT, "learn")}
        inputs = {"relation": matrix(counts, "abcde", "xyz")}
        algorithm = built(self.model, matrix(links, "abcde", "abcde"), params, inputs)
        return algorithm, algorithm.initial_cursor_and_values() | latent

    def statistics(self, latent, data):
        (links, counts), people, things = data, latent["assignment"], latent["others"]
        return {
            "kinds of people": len(set(people)),
            "kinds of things": len(set(things)),
            "pairs of people together": together(people).sum(),
            "fit of the links": fit_of_column(people, links[:, 4]),
            "fit of the links to oneself": fit_of_column(people, links.diagonal()),
            "fit of the counts": fit_of_column(things, np.sqrt(counts[3])),
            **logs_of(latent, self.LEARNT),
        }


class CrossCatWorld:
    """Five rows, with two continuous and two binary columns and missing cells."""

    model, LEARNT = "crosscat", ("alpha", "alpha_views", "beta")
    KINDS = ("continuous", "categorical", "continuous", "categorical")

    def prior(self, rng):
        alpha, alpha_views = rng.gamma(1, size=2)
        views = draw_crp(len(self.KINDS), alpha_views, rng)
        return {
            "column_views": views,
            "partitions": np.array([draw_crp(5, alpha, rng) for _ in set(views)]),
            "alpha": alpha,
            "alpha_views": alpha_views,
            "beta": log_normal(1.0, 1.0, rng),
        }

    def data(self, latent, rng):
        columns = []
        for kind, labels in zip(self.KINDS, latent["partitions"][latent["column_views"]], strict=True):
            if kind == "continuous":
                columns.append(continuous_column(labels, rng))
            else:
                columns.append(binary_column(labels, latent["beta"], rng))
        columns[0][0] = columns[1][1] = np.nan
        return table(*zip(self.KINDS, columns, strict=True))

    def sampler(self, latent, data):
        algorithm = built(self.model, data, {**GAUSSIAN, "split_merge": 3, **dict.fromkeys(self.LEARNT, "learn")})
        return algorithm, algorithm.initial_cursor_and_values() | latent

    def statistics(self, latent, data):
        views = latent["column_views"]
        by_column = latent["partitions"][views]
        clusters = np.mean([len(set(labels)) for labels in by_column])
        return {
            "views": len(set(views)),
            "pairs of columns together": together(views).sum(),
            "clusters of a column": clusters,
            "pairs of rows together in the last column": together(by_column[-1]).sum(),
            "fit of a continuous column": fit_of_column(by_column[0], data.values[:, 0]),
            "fit of a binary column": fit_of_column(by_column[1], data.values[:, 1]),
            **dependence_on(latent, ("alpha", "alpha_views"), "views", len(set(views)) - 2),
            **dependence_on(latent, ("alpha", "alpha_views"), "clusters", clusters - 2),
            **logs_of(latent, self.LEARNT),
        }


class TopicWorld(RestrictedWorld):
    """Five documents, of 13 tokens in all, over three words. The data are each token's word."""

    OWNERS, WORDS = np.repeat(np.arange(5), [4, 3, 3, 2, 1]), "abc"

    def is_kept(self, words):
        """True if every word occurs, since the sampler takes the vocabulary to be the words that do."""
        return len(set(words)) == len(self.WORDS)

    def unrestricted_data(self, latent, rng):
        topics, weights = self.topics_of(latent), self.weights_of(latent)
        words = np.empty(len(topics), int)
        for topic in np.unique(topics):
            own = topics == topic
            chances = rng.dirichlet(np.full(len(self.WORDS), weights[own][0]))
            words[own] = rng.multinomial(1, chances, own.sum()).argmax(1)
        return words

    def weights_of(self, latent):
        """Return the η of each token's topic."""
        return np.full(len(self.OWNERS), latent["eta"])

    def data(self, latent, rng):
        """A sampler lists each document's tokens by word, so this puts the tokens of `latent` in that order too."""
        words = super().data(latent, rng)
        order = np.lexsort((rng.random(len(words)), words, self.OWNERS))
        for name in self.BY_TOKEN:
            latent[name] = latent[name][order]
        return words[order]

    def documents(self, words):
        counts = np.zeros((self.OWNERS.max() + 1, len(self.WORDS)))
        np.add.at(counts, (self.OWNERS, words), 1)
        return matrix(counts, "vwxyz", self.WORDS)

    def sampler(self, latent, words):
        algorithm = built(self.model, self.documents(words), self.params | dict.fromkeys(self.learnt, "learn"))
        return algorithm, algorithm.initial_cursor_and_values() | latent

    def statistics(self, latent, words):
        topics = self.topics_of(latent)
        return {
            "topics": len(set(topics)),
            "pairs in one topic and one document": (together(topics) & together(self.OWNERS)).sum(),
            "pairs in one topic and two documents": (together(topics) & ~together(self.OWNERS)).sum(),
            "pairs in one topic with two words": (together(topics) & ~together(words)).sum(),
            **self.more(latent),
            **logs_of(latent, self.learnt),
        }


class NestedWorld(TopicWorld):
    """With Dirichlet levels the tree has three levels and η is learnt. With sticks it has four, each with its own η."""

    model, BY_TOKEN = "nested-crp", ("levels",)
    ETAS, SHARE, STIFFNESS = (1.5, 0.8, 0.4, 0.2), 0.3, 3.0

    def __init__(self, levels):
        self.sticks = levels == "stick-breaking"
        self.depth = 4 if self.sticks else 3
        self.params = {"levels": levels, "depth": self.depth, "split_merge": 3}
        self.learnt = ("gamma",) if self.sticks else ("gamma", "eta", "alpha")
        if self.sticks:
            self.params |= {"eta": self.ETAS, "share": self.SHARE, "stiffness": self.STIFFNESS}

    def unrestricted_prior(self, rng):
        gamma, paths = rng.gamma(1), np.zeros((5, self.depth), int)
        for level in range(1, self.depth):
            for parent in np.unique(paths[:, level - 1]):
                passing = paths[:, level - 1] == parent
                paths[passing, level] = paths.max() + 1 + draw_crp(passing.sum(), gamma, rng)
        latent = {"gamma": gamma, "paths": paths}
        if self.sticks:
            stops = rng.beta(self.SHARE * self.STIFFNESS, (1 - self.SHARE) * self.STIFFNESS, (5, self.depth))
            stops[:, -1] = 1
            levels = (rng.random((len(self.OWNERS), self.depth)) < stops[self.OWNERS]).argmax(1)
        else:
            latent |= {"eta": log_normal(0.1, 1.0, rng), "alpha": log_normal(10.0, 1.0, rng)}
            shares = rng.dirichlet(np.full(self.depth, latent["alpha"]), 5)
            levels = rng.multinomial(1, shares[self.OWNERS]).argmax(1)
        return latent | {"levels": levels}

    def topics_of(self, latent):
        return latent["paths"][self.OWNERS, latent["levels"]]

    def weights_of(self, latent):
        return np.take(self.ETAS, latent["levels"]) if self.sticks else super().weights_of(latent)

    def more(self, latent):
        paths = latent["paths"]
        return {
            "branches from the root": len(set(paths[:, 1])),
            "leaves": len(set(paths[:, -1])),
            "leaves beyond one for each parent": len(set(paths[:, -1])) - len(set(paths[:, -2])),
            "pairs on one branch with two leaves": (together(paths[:, 1]) & ~together(paths[:, -1])).sum(),
            "pairs with one parent and two leaves": (together(paths[:, -2]) & ~together(paths[:, -1])).sum(),
            "mean level": latent["levels"].mean(),
        }


def franchise(groups, alpha, gamma, rng):
    """Draw from the Chinese restaurant franchise, and return each customer's table and each customer's dish."""
    tables = np.full(len(groups), -1)
    for group in np.unique(groups):
        tables[groups == group] = tables.max() + 1 + draw_crp((groups == group).sum(), alpha, rng)
    return tables, draw_crp(tables.max() + 1, gamma, rng)[tables]


def franchise_statistics(latent, dishes, usual_tables):
    tables = len(set(latent["seats"]))
    return {
        "tables": tables,
        "pairs at one table": together(latent["seats"]).sum(),
        **dependence_on(latent, ("alpha", "gamma"), "tables", tables - usual_tables),
        **dependence_on(latent, ("alpha", "gamma"), "dishes", len(set(dishes)) - 2),
    }


class SharedTopicWorld(TopicWorld):
    """The HDP over documents, with α, γ and η learnt."""

    model, params, learnt = "hdp", {}, ("alpha", "gamma", "eta")
    BY_TOKEN = ("token_topics", "seats")

    def unrestricted_prior(self, rng):
        alpha, gamma = rng.gamma(1, size=2)
        seats, dishes = franchise(self.OWNERS, alpha, gamma, rng)
        return {"token_topics": dishes, "seats": seats, "alpha": alpha, "gamma": gamma, "eta": log_normal(0.1, 1, rng)}

    def topics_of(self, latent):
        return latent["token_topics"]

    def more(self, latent):
        return franchise_statistics(latent, latent["token_topics"], usual_tables=8)


class SharedClusterWorld:
    """Eight items in two categories, with a continuous and a binary column and missing cells."""

    model, LEARNT = "hdp", ("alpha", "gamma", "beta")
    CATEGORIES = np.array([0, 1, 0, 0, 1, 0, 1, 0])

    def prior(self, rng):
        alpha, gamma = rng.gamma(1, size=2)
        seats, dishes = franchise(self.CATEGORIES, alpha, gamma, rng)
        return {"assignment": dishes, "seats": seats, "alpha": alpha, "gamma": gamma, "beta": log_normal(1, 1, rng)}

    def data(self, latent, rng):
        labels = latent["assignment"]
        sizes, marks = continuous_column(labels, rng), binary_column(labels, latent["beta"], rng)
        sizes[0] = marks[1] = np.nan
        return table(("continuous", sizes), ("categorical", marks))

    def sampler(self, latent, data):
        items = data.with_labels("kind", ["AB"[category] for category in self.CATEGORIES])
        algorithm = built(self.model, items, GAUSSIAN | dict.fromkeys(self.LEARNT, "learn"))
        return algorithm, algorithm.initial_cursor_and_values() | latent

    def statistics(self, latent, data):
        labels = latent["assignment"]
        return {
            "clusters": len(set(labels)),
            **franchise_statistics(latent, labels, usual_tables=4),
            "pairs in one cluster and two categories": (together(labels) & ~together(self.CATEGORIES)).sum(),
            "fit of the continuous column": fit_of_column(labels, data.values[:, 0]),
            "fit of the binary column": fit_of_column(labels, data.values[:, 1]),
            **logs_of(latent, self.LEARNT),
        }


class HierarchyWorld(TopicWorld):
    """The documents are objects in three categories. The nodes are the categories, three superclasses and the root."""

    model, BY_TOKEN = "category-hierarchy", ("token_topics",)
    CATEGORIES = np.array([0, 0, 1, 2, 2])
    USUAL = {"eta": 0.1, "alpha_object": 10.0, "alpha_category": 5.0, "alpha_superclass": 3.0, "gamma": 3.0}  # noqa: RUF012

    def __init__(self, shape):
        self.tree = shape == "tree"
        self.params = {"tree": self.tree, "split_merge": 3}
        self.learnt = ("eta", "alpha_object", "alpha_category", "gamma")
        if self.tree:
            self.learnt += ("alpha_superclass", "alpha")

    def unrestricted_prior(self, rng):
        latent = {name: log_normal(usual, 1.0, rng) for name, usual in self.USUAL.items()} | {"alpha": rng.gamma(1)}

        def around(weights, name):
            return rng.dirichlet(np.maximum(latent[name] * weights, 1e-100))

        # The root's weights are Sethuraman's sticks. The last takes what is left, which is about e⁻¹⁵ or less.
        breaks = np.r_[rng.beta(1, latent["gamma"], 15 + int(15 * latent["gamma"])), 1]
        root = breaks * np.r_[1, np.cumprod(1 - breaks[:-1])]
        upper = [*(around(root, "alpha_superclass") for _ in range(3)), root]
        parents = draw_crp(3, latent["alpha"], rng) if self.tree else np.full(3, 3)
        categories = [around(upper[parent], "alpha_category") for parent in parents]
        objects = np.array([around(categories[category], "alpha_object") for category in self.CATEGORIES])
        used, topics = np.unique(rng.multinomial(1, objects[self.OWNERS]).argmax(1), return_inverse=True)
        weights = np.maximum([*categories, *upper], 1e-100)  # as in the sampler, none underflows to 0
        return latent | {
            "token_topics": topics,
            "superclass": parents,
            "weights": weights.take(used, axis=1),
            "spare": np.delete(weights, used, axis=1).sum(1),
            **dict.fromkeys(("guests", "tables"), np.zeros((len(weights), len(used)))),  # each sweep counts them anew
        }

    def topics_of(self, latent):
        return latent["token_topics"]

    def documents(self, words):
        return super().documents(words).with_labels("category", ["ABC"[category] for category in self.CATEGORIES])

    def more(self, latent):
        weights, topics, parents = latent["weights"], latent["token_topics"], latent["superclass"]
        found = {
            "the root's spare weight": latent["spare"][-1],
            "a category's spare weight": latent["spare"][0],
            "the root's weight on a token's topic": weights[-1, topics].mean(),
            "its category's weight on a token's topic": weights[self.CATEGORIES[self.OWNERS], topics].mean(),
        }
        if self.tree:
            found["superclasses"] = len(set(parents))
            found["its superclass's weight on a token's topic"] = weights[3 + parents[1], topics[7:10]].mean()
            found["overlap within a superclass"] = weights[0] @ weights[2] if parents[0] == parents[2] else 0
        return found


class SpeechWorld:
    """Three utterances over two symbols. The words are the latent state, and with their spaces removed, the data.

    The sampler takes the alphabet to be the symbols that occur, and needs a place where a boundary could be. Speech
    that lacks either, or is long, is thrown away, which changes the posterior of no speech that is kept.
    """

    model, latent_fixes_data = "segmentation", True
    UTTERANCES, MAX_SYMBOLS = 3, 30
    ALPHA, STOP, RHO, ALPHA_CONTEXT = 3.0, 0.5, 3.0, 2.0

    def __init__(self, order):
        self.order = order

    def spelt(self, rng):
        """Draw a new word, with a geometric length and uniform symbols."""
        return "".join("ab"[symbol] for symbol in rng.integers(2, size=rng.geometric(self.STOP)))

    def unigrams(self, rng):
        """Yield words from the unigram model for ever, with "" for a pause. Each comes with a table, always 0."""
        ending, said = rng.beta(self.RHO / 2, self.RHO / 2), []
        while True:
            is_new = rng.random() < self.ALPHA / (len(said) + self.ALPHA)
            said.append(self.spelt(rng) if is_new else said[rng.integers(len(said))])
            yield said[-1], 0
            if rng.random() < ending:
                yield "", 0

    def bigrams(self, rng):
        """Yield words from the bigram model for ever, each with its table in the restaurant of the word before it."""
        dishes, customers, word = [], defaultdict(list), ""
        while True:
            earlier = customers[word]
            if rng.random() < len(earlier) / (len(earlier) + self.ALPHA_CONTEXT):
                seat = earlier[rng.integers(len(earlier))]
            else:
                seat = len(dishes)
                if rng.random() < len(dishes) / (len(dishes) + self.ALPHA):
                    dishes.append(dishes[rng.integers(len(dishes))])
                else:
                    dishes.append(self.spelt(rng) if rng.random() < 0.5 else "")
            earlier.append(seat)
            word = dishes[seat]
            yield word, seat

    def prior(self, rng):
        while True:
            utterances, seats = [[]], [-1]  # a word's seat is kept at its last symbol, and a pause is one symbol
            for word, seat in self.unigrams(rng) if self.order == 1 else self.bigrams(rng):
                seats += [-1] * (len(word) - 1) + [seat]
                if word:
                    utterances[-1].append(word)
                else:
                    utterances.append([])
                if len(utterances) > self.UTTERANCES or len(seats) > self.MAX_SYMBOLS:
                    break
            texts = ["".join(words) for words in utterances[: self.UTTERANCES]]
            usable = all(texts) and len(set("".join(texts))) == 2 and max(map(len, texts)) > 1
            if usable and len(seats) <= self.MAX_SYMBOLS:
                break
        boundaries = []
        for words in utterances:
            boundaries += [at == len(word) - 1 for word in words for at in range(len(word))][:-1]
        return {"texts": texts, "boundaries": np.array(boundaries, np.uint8), "seats": np.array(seats)}

    def data(self, latent, rng):
        return latent["texts"]

    def sampler(self, latent, texts):
        params = {"alpha": self.ALPHA, "stop": self.STOP, "rho": self.RHO, "alpha_context": self.ALPHA_CONTEXT}
        algorithm = built(self.model, from_lines(texts, "speech"), params | {"order": self.order, "anneal": False})
        return algorithm, algorithm.initial_cursor_and_values() | latent | {"age": 0}

    def statistics(self, latent, texts):
        utterances = cut(texts, latent["boundaries"].tolist())
        uses = Counter(word for words in utterances for word in words)
        found = {
            "words": uses.total(),
            "distinct words": len(uses),
            "words used once": list(uses.values()).count(1),
            "words said twice running": sum(a == b for words in utterances for a, b in pairwise(words)),
            "symbols in the last words": sum(len(words[-1]) for words in utterances),
        }
        if self.order == 2:
            found["tables"] = len(set(latent["seats"]) - {-1})
        return found


WORLDS = {
    **{f"mixture-{covariance}": MixtureWorld(covariance) for covariance in ("diagonal", "full")},
    "irm": RelationalWorld(),
    "crosscat": CrossCatWorld(),
    **{f"nested-crp-{levels}": NestedWorld(levels) for levels in ("dirichlet", "stick-breaking")},
    "hdp-topics": SharedTopicWorld(),
    "hdp-clusters": SharedClusterWorld(),
    **{f"category-hierarchy-{shape}": HierarchyWorld(shape) for shape in ("tree", "flat")},
    "segmentation-unigram": SpeechWorld(1),
    "segmentation-bigram": SpeechWorld(2),
}
