"""Slow reference versions of the structure models, written from their definitions with none of cogsim's arithmetic."""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise, product

import numpy as np
from scipy import stats
from scipy.special import betaln, logsumexp

from cogsim.data.columns import Column
from cogsim.data.table import Table
from tests.models.reference.mixture import log_block, log_crp, partitions, relabelled


def summed(log_weights, key):
    """Return marginal log weights, by summing over the states that have the same `key(state)`."""
    terms = defaultdict(list)
    for state, log_weight in log_weights.items():
        terms[key(state)].append(log_weight)
    return {state: logsumexp(own) for state, own in terms.items()}


def log_block_marginal(cells, beta, shape, mean):
    """Return the log marginal likelihood of a block's cells: of links if `mean` is 0, and otherwise of counts."""
    if not mean:
        return betaln(beta + sum(cells), beta + len(cells) - sum(cells)) - betaln(beta, beta)
    rates = shape / mean + np.arange(len(cells))
    return stats.nbinom.logpmf(cells, shape + np.cumsum([0, *cells[:-1]]), rates / (rates + 1)).sum()


def irm(relations, alpha, beta, shape=1.0, mean=2.0):
    """Return the IRM's log joint for every state, which is a partition of each type.

    Each relation is given as (its cells, the type of each axis).
    """
    sizes = {kind: size for cells, types in relations for kind, size in zip(types, cells.shape, strict=True)}
    pool, found = cache(log_block_marginal), {}
    for state in product(*(partitions(sizes[kind]) for kind in sorted(sizes))):
        found[state] = sum(log_crp(labels, alpha) for labels in state)
        for cells, types in relations:
            blocks = defaultdict(list)
            for place in map(tuple, np.argwhere(~np.isnan(cells))):
                blocks[tuple(state[kind][at] for kind, at in zip(types, place, strict=True))].append(cells[place])
            prior_mean = mean if (cells > 1).any() else 0.0
            found[state] += sum(pool(tuple(own), beta, shape, prior_mean) for own in blocks.values())
    return found


def crosscat(data, alpha, alpha_views, **prior):
    """Return CrossCat's log joint for every state: a partition of the columns, and one of the rows for each view."""

    @cache
    def column_under(column, labels):
        return sum(block(column, tuple(np.flatnonzero(np.equal(labels, k)))) for k in set(labels))

    columns, found = range(len(data.columns)), {}
    block = cache(lambda column, rows: log_block(data.without_columns(np.delete(columns, column)), rows, **prior))
    rows = {labels: log_crp(labels, alpha) for labels in partitions(len(data))}
    for views in partitions(len(columns)):
        for own in product(rows, repeat=max(views) + 1):
            fit = sum(column_under(column, own[view]) for column, view in enumerate(views))
            found[views, own] = log_crp(views, alpha_views) + sum(map(rows.get, own)) + fit
    return found


@cache
def log_urn(draws, kinds, weight):
    """Return the log probability of a sequence of draws from `kinds` values, under a symmetric Dirichlet(weight)."""
    return sum(np.log((draws[:n].count(each) + weight) / (n + kinds * weight)) for n, each in enumerate(draws))


def log_sticks(levels, depth, share, stiffness):
    """Return the log probability of one document's levels under the stick-breaking prior."""
    stops, passes = (
        [sum(test(level, at) for level in levels) for at in range(depth - 1)] for test in (int.__eq__, int.__gt__)
    )
    stop, go_on = share * stiffness, (1 - share) * stiffness
    return np.sum(betaln(stop + np.array(stops), go_on + np.array(passes)) - betaln(stop, go_on))


def nested_crp(documents, depth, gamma, eta, alpha=None, **sticks):
    """Return the log joint for every state: the partition at each level below the root, and every token's level."""
    trees, count = {((0,) * len(documents),): 0.0}, len(documents)
    for _ in range(depth - 1):
        trees = {
            (*tree, finer): log_prior
            + sum(
                log_crp(tuple(k for k, at in zip(finer, tree[-1], strict=True) if at == parent), gamma)
                for parent in set(tree[-1])
            )
            for tree, log_prior in trees.items()
            for finer in partitions(count)
            if len(set(zip(finer, tree[-1], strict=True))) == len(set(finer))
        }
    tokens = [(row, word) for row, words in enumerate(documents) for word in words]
    kinds, etas, found = len({word for _, word in tokens}), np.broadcast_to(eta, depth), {}
    for levels in product(range(depth), repeat=len(tokens)):
        own = [tuple(level for level, (at, _) in zip(levels, tokens, strict=True) if at == row) for row in range(count)]
        log_levels = sum(log_sticks(each, depth, **sticks) if sticks else log_urn(each, depth, alpha) for each in own)
        for tree, log_prior in trees.items():
            topics = defaultdict(tuple)
            for level, (row, word) in zip(levels, tokens, strict=True):
                topics[level, tree[level][row]] += (word,)
            fit = sum(log_urn(words, kinds, etas[level]) for (level, _), words in topics.items())
            found[tree[1:], levels] = log_prior + log_levels + fit
    return found


def franchise(groups, alpha, gamma, log_dish):
    """Return the HDP's log joint for every state, which is a partition of the customers by dish and one by table.

    `log_dish` returns the log marginal likelihood of the customers with the given indices, if they share a dish.
    """
    found, log_dish = {}, cache(log_dish)
    for tables in partitions(len(groups)):
        if len(set(zip(tables, groups, strict=True))) == len(set(tables)):
            seats = (tuple(k for k, at in zip(tables, groups, strict=True) if at == group) for group in set(groups))
            log_seats = sum(log_crp(own, alpha) for own in seats)
            for orders in partitions(max(tables) + 1):
                dishes = relabelled(orders[table] for table in tables)
                fit = sum(log_dish(tuple(np.flatnonzero(np.equal(dishes, k)))) for k in set(dishes))
                found[dishes, tables] = log_seats + log_crp(orders, gamma) + fit
    return found


def cut(utterances, boundaries):
    """Split each utterance into words, given a 1 or a 0 for each site between two symbols."""
    marks = iter(boundaries)
    return [(text[0] + "".join(" " * next(marks) + symbol for symbol in text[1:])).split() for text in utterances]


def log_spelling(word, utterances, stop):
    """Return log P₀(word), for a geometric length and symbols drawn uniformly from those of the utterances."""
    return np.log(stop) + (len(word) - 1) * np.log(1 - stop) - len(word) * np.log(len(set("".join(utterances))))


def log_unigrams(utterances, boundaries, alpha, stop, rho):
    """Return the unigram model's log joint for a segmentation."""
    uses, total, endings = Counter(), 0.0, ()
    for words in cut(utterances, boundaries):
        endings += (*[False] * (len(words) - 1), True)
        for word in words:
            fresh = np.log(alpha) + log_spelling(word, utterances, stop)
            total += (np.logaddexp(np.log(uses[word]), fresh) if uses[word] else fresh) - np.log(uses.total() + alpha)
            uses[word] += 1
    return total + log_urn.__wrapped__(endings, 2, rho / 2)


def log_bigrams(utterances, boundaries, alpha, stop, alpha_context):
    """Return the bigram model's log joint for a segmentation, summed over every way of opening tables."""
    said = ["", *(word for words in cut(utterances, boundaries) for word in (*words, ""))]
    pairs, ways = list(pairwise(said)), {(): 0.0}  # the dishes of the tables so far
    for n, (before, word) in enumerate(pairs):
        fresh = np.log(alpha / 2) + (log_spelling(word, utterances, stop) if word else 0)
        log_room, following = np.log(said[:n].count(before) + alpha_context), defaultdict(list)
        for dishes, log_weight in ways.items():
            if eaten := pairs[:n].count((before, word)):
                following[dishes].append(log_weight + np.log(eaten) - log_room)
            log_dish = np.logaddexp(np.log(dishes.count(word)), fresh) if word in dishes else fresh
            log_table = np.log(alpha_context / (len(dishes) + alpha)) - log_room
            following[tuple(sorted((*dishes, word)))].append(log_weight + log_table + log_dish)
        ways = {dishes: logsumexp(terms) for dishes, terms in following.items()}
    return logsumexp(list(ways.values()))


def evidence(log_joints):
    """Return the log marginal likelihood, given the log joint of every state."""
    return logsumexp(list(log_joints.values()))


def matrix(cells, rows, columns):
    """Return a table of these cells, with these names for its rows and columns."""
    return Table(np.array(cells, float), tuple(map(Column, columns)), tuple(rows))


def listing(cells, *names):
    """Return an array as a list of tuples, with a row for each cell. `names` has the names along each axis."""
    columns = (
        *(Column(f"axis {at}", "categorical", levels=tuple(own)) for at, own in enumerate(names)),
        Column("value"),
    )
    return Table(np.column_stack([*np.indices(cells.shape).reshape(cells.ndim, -1), cells.ravel()]), columns)
