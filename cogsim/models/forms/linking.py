"""A relation that holds mostly along a graph's links (Kemp & Tenenbaum 2008). Pairs are pooled by their clusters."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from cogsim.analysis.logs import log_sum
from cogsim.models.forms.evidence import Evidence, Fit, Vicinity, as_new, batches
from cogsim.models.forms.shapes import Form, Shape

MEANS, STRENGTHS = np.arange(0.05, 1, 0.1), 2.0 ** np.arange(-4, 6)


class Linking(Evidence):
    def __init__(self, cells: np.ndarray, cost: float) -> None:
        """`cells` is objects × objects, with NaN for what is missing. The diagonal is not used."""
        super().__init__(cost)
        self.seen = (~np.isnan(cells) & ~np.eye(len(cells), dtype=bool)).astype(float)
        self.cells = np.nan_to_num(cells) * self.seen
        self.binary = not (self.cells > 1).any()
        profiles = np.sqrt(np.hstack([self.cells, self.cells.T]))
        self.unlike = np.square(profiles[:, None] - profiles).sum(2)

    def around(self, form: Form, fit: Fit | None) -> Vicinity:
        return Exact(self, form)

    def log_fits(self, totals: np.ndarray, pairs: np.ndarray, linked: np.ndarray) -> np.ndarray:
        """Graphs × variants, from graphs × blocks twice, and graphs × variants × blocks."""
        from scipy.sparse import csr_array
        from scipy.special import betaln, gammaln

        width = int(pairs.max()) + 1
        kinds, which = np.unique((totals * width + pairs).astype(np.int64), return_inverse=True)
        (total, size), which = np.divmod(kinds[:, None, None], width), which.reshape(totals.shape)

        def summed(table: np.ndarray, where: np.ndarray) -> np.ndarray:
            """Over some of the blocks: graphs × variants × means × strengths."""
            columns, rows = np.broadcast_to(which[:, None], where.shape)[where], np.r_[0, where.sum(2).cumsum()]
            chosen = csr_array((np.ones(len(columns)), columns, rows), (len(rows) - 1, len(kinds)))
            return np.asarray(chosen @ table.reshape(len(kinds), -1)).reshape(*where.shape[:2], *table.shape[1:])

        if self.binary:
            a, b = np.outer(MEANS, STRENGTHS), np.outer(1 - MEANS, STRENGTHS)
            table = betaln(a + total, b + size - total) - betaln(a, b)
            high, low = (log_sum(summed(table, where), 3) - np.log(len(STRENGTHS)) for where in (linked, ~linked))
            higher, lower = np.tril_indices(len(MEANS))
            return np.asarray(log_sum(high[..., higher] + low[..., lower], 2) - np.log(len(higher)))
        logs, mass, events = np.zeros(1), np.zeros(1), self.cells.sum()
        for shares, where in ((MEANS[MEANS > 0.5], linked), (1 - MEANS[MEANS > 0.5], ~linked)):
            rates = np.outer(shares, STRENGTHS)
            weights = np.maximum(size, 1) * rates
            logs = logs + summed(
                gammaln(weights + total) - gammaln(weights) - total * np.log(np.maximum(size, 1)), where
            )
            mass = mass + (where * pairs[:, None]).sum(2)[..., None, None] * rates
        logs = (logs + gammaln(mass) - gammaln(mass + events)).reshape(*linked.shape[:2], -1)
        return np.asarray(log_sum(logs, 2) - np.log(logs.shape[2]))


class Exact(Vicinity):
    """A graph takes the best of its variants: one way or both, and with links within clusters or none."""

    exact = True

    def __init__(self, evidence: Linking, form: Form) -> None:
        self.evidence, self.form, self.variants = evidence, form, list(product(form.directions, (False, True)))

    def parts(self, shapes: Sequence[Shape]) -> np.ndarray:
        """The likelihood and the prior: 2 × graphs × variants."""
        evidence, form, found = self.evidence, self.form, np.empty((2, len(shapes), len(self.variants)))
        for places, owner, edges, origin in batches(shapes):
            own = np.eye(origin.shape[1])
            members, variants = own[owner], dict[bytes, tuple[list[np.ndarray], list[float]]]()
            totals, pairs = (
                (members.transpose(0, 2, 1) @ cells @ members).reshape(len(places), -1)
                for cells in (evidence.cells, evidence.seen)
            )
            for place, key in zip(places, keys := [each.tobytes() for each in edges], strict=True):
                if key not in variants:
                    links = {way: form.links(shapes[place], way) for way in form.directions}
                    variants[key] = (
                        [(links[way] | (own > 0) & within).ravel() for way, within in self.variants],
                        [form.log_prior(shapes[place], evidence.cost, way) for way, _ in self.variants],
                    )
            linked, priors = (np.array([variants[key][part] for key in keys]) for part in (0, 1))
            found[:, places] = evidence.log_fits(totals, pairs, linked), priors
        return found

    def screened(self, shapes: Sequence[Shape]) -> np.ndarray:
        return np.asarray(self.parts(shapes).sum(0).max(1))

    def fitted(self, shape: Shape, needed: float = -np.inf) -> Fit:
        parts = self.parts([shape])[:, 0]
        best = int(parts.sum(0).argmax())
        values = np.zeros(len(shape.owner) + len(shape.edges) + 1)
        return Fit(as_new(shape), np.array([parts[0, best], 0, 0, parts[1, best]]), values, *self.variants[best])
