"""A fitted graph as the two plain arrays that a checkpoint keeps."""

import numpy as np

from cogsim.engine.series import Arrays
from cogsim.models.base.markov_chain import checked
from cogsim.models.forms.evidence import PARTS, Fit
from cogsim.models.forms.shapes import Shape


def packed(name: str, fit: Fit | None) -> Arrays:
    numbers, values = np.empty(0), np.empty(0)
    if fit:
        head = [fit.shape.nodes, fit.shape.rows, fit.directed, fit.within]
        numbers, values = np.r_[head, fit.shape.owner, fit.shape.edges.ravel()], np.r_[fit.parts, fit.values]
    return {f"{name} graph": numbers.astype(np.int64), f"{name} values": values}


def unpacked(core: Arrays, name: str, objects: int) -> Fit | None:
    if not core[f"{name} graph"].size:
        return None
    numbers = checked(core, f"{name} graph", (None,), 0, objects**2).astype(int)
    (nodes, rows, directed, within), owner, edges = numbers[:4].tolist(), numbers[4:][:objects], numbers[4 + objects :]
    checked({"nodes": numbers[4:]}, "nodes", (None,), 0, nodes - 1)
    values = checked(core, f"{name} values", (len(PARTS) + objects + len(edges) // 2 + 1,), -1e300, 1e300)
    shape = Shape(owner, edges.reshape(-1, 2), np.arange(nodes), rows)
    return Fit(shape, values[: len(PARTS)].copy(), values[len(PARTS) :].copy(), bool(directed), bool(within))
