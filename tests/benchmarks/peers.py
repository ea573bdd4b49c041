"""The peers' side. It runs in their own environment, which has no cogsim."""

import inspect
from itertools import count

import numpy as np

from tests.benchmarks import timing, workloads
from tests.benchmarks.timing import FOUND, repeatedly
from tests.benchmarks.workloads import KERNEL, MIXTURES, adjusted_rand


def lace_sampler(data, kernels):
    import lace
    import pandas as pd

    step, frame = lace.StateTransition, pd.DataFrame(data, columns=[f"c{d}" for d in range(data.shape[1])])
    frame = frame.rename(index=str).rename_axis("id")
    moves = [step.row_assignment(getattr(lace.RowKernel, kernel)()) for kernel in kernels]
    moves += [step.component_parameters(), step.view_prior_process_params(), step.feature_priors()]

    def begin(seed):
        engine = lace.Engine.from_df(frame, n_states=1, rng_seed=seed, flat_columns=True)
        return lambda: engine.update(1, transitions=moves, quiet=True), lambda: engine.row_assignments(0)[0], engine

    return begin


def lace_sweep(name, kernel, traced):
    import lace

    data, truth = MIXTURES[name]()
    engine = timing.settled(lace_sampler(data, ["gibbs", "sams"]), truth)
    moves = [lace.StateTransition.row_assignment(getattr(lace.RowKernel, kernel)())]

    def agreement(sweeps):
        engine.update(sweeps, transitions=moves, quiet=True)
        return lambda: adjusted_rand(engine.row_assignments(0)[0], truth)

    agreement(10)
    trace = [agreement(1)() for _ in range(traced)]
    return repeatedly(lambda: agreement(20), lambda measure: measure() >= FOUND, 20, trace=trace)


def lace_cold(name, *kernels):
    data, truth = MIXTURES[name]()
    begin = lace_sampler(data, kernels)
    begin(0)[0]()
    return timing.from_cold(begin, truth)


def bnpy_cold(name):
    """Variational inference with merges, from 20 clusters. It cannot be paused, so it is run for ever more laps."""
    inspect.getargspec = lambda function: inspect.getfullargspec(function)[:4]  # it predates Python 3.11 and NumPy 2
    np.float, np.int, np.NaN = float, int, np.nan
    import bnpy

    data, truth = MIXTURES[name]()
    rows, model = bnpy.data.XData(data.astype(float)), "Bern" if "binary" in name else "DiagGauss"
    options = {"K": 20, "nBatch": 1, "moves": "merge", "m_startLap": 1, "initname": "randexamplesbydist"}
    options |= {"doSaveToDisk": False, "doWriteStdOut": False, "output_path": None}
    options |= {"initname": "randexamples"} if model == "Bern" else {"ECovMat": "eye", "sF": 1.0}

    def needed(seed):
        for laps in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48):
            spent, (fitted, _) = timing.timed(
                lambda laps=laps: bnpy.run(rows, "DPMixtureModel", model, "memoVB", nLap=laps, taskid=seed, **options)
            )
            if adjusted_rand(fitted.calc_local_params(rows)["resp"].argmax(1), truth) >= FOUND:
                return spent
        return float("inf")

    return ({"seconds": needed(seed)} for seed in count(1))


def ibp_sweep():
    """It cannot resume, so each call is made to begin from a state that has the features."""
    from IBP_Sampler_Package import IBP_Sampler as peer

    noisy, clean = workloads.images()
    found = (clean[:, [1, 3, 18, 21]] > 0).astype(float)  # a pixel of each shape
    peer.IBP = lambda alpha, items: found.copy()
    np.random.seed(1)

    def sweeps():
        return peer.sampler(noisy, 1.0, 3, 0.05, workloads.IMAGE_NOISE, 1.0, 1, 1, 4)

    def ownership(result):
        return next(part for part in result if np.ndim(part) == 2)

    return repeatedly(sweeps, lambda r: workloads.image_error(ownership(r), noisy, clean) < 0.25, 3)


def hirm_sweep():
    """It is put in the planted blocks, as it would take minutes to find them."""
    import random

    from hirm import IRM

    cells, down, across = workloads.blocks()
    model = IRM({"link": ("row", "column")}, prng=random.Random(1))
    for name, clusters in (("row", down), ("column", across)):
        for item, cluster in enumerate(clusters.tolist()):
            model.domains[name].incorporate(item, cluster)
    for place, cell in np.ndenumerate(cells):
        model.incorporate("link", place, int(cell))

    def found(_):
        return (
            adjusted_rand([model.domains["row"].get_cluster_assignment(item) for item in range(len(down))], down)
            >= FOUND
        )

    return repeatedly(model.transition_cluster_assignments, found)


def lace_crosscat():
    """Rows and columns by Gibbs. Its column kernel needs the clusters' parameters, so they are redrawn too."""
    import lace
    import pandas as pd

    (cells, views, _), step = workloads.crossed_table(), lace.StateTransition
    frame = pd.DataFrame(cells, columns=[f"c{d}" for d in range(cells.shape[1])]).rename(index=str).rename_axis("id")
    moves = [step.row_assignment(lace.RowKernel.gibbs()), step.column_assignment(lace.ColumnKernel.gibbs())]
    moves.append(step.component_parameters())

    def begin(seed):
        engine = lace.Engine.from_df(frame, n_states=1, rng_seed=seed)
        return lambda: engine.update(10, transitions=moves, quiet=True), lambda: engine.column_assignment(0), engine

    engine = timing.settled(begin, views)
    engine.update(50, transitions=moves, quiet=True)
    return repeatedly(
        lambda: engine.update(20, transitions=moves, quiet=True),
        lambda _: adjusted_rand(engine.column_assignment(0), views) >= 0.8,
        20,
    )


def tomotopy_sweep():
    """Timed in whatever tree it has after 200 sweeps, and how good that is goes beside the time."""
    import tomotopy

    (texts, paths), model = workloads.nested_corpus(), tomotopy.HLDAModel(depth=3, alpha=10, eta=0.1, gamma=1, seed=1)
    for text in texts:
        model.add_doc(text.split())
    model.optim_interval = 0
    model.train(200, workers=1)
    leaves = [max(document.topics, key=model.level) for document in model.docs]
    found = {"agreement": adjusted_rand(leaves, paths[:, -1]), "nodes": model.live_k}
    return repeatedly(lambda: model.train(20, workers=1), lambda _: np.isfinite(model.ll_per_word), 20, **found)


def sklearn_fit():
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    x, y, test, truth = workloads.regression()
    model = GaussianProcessRegressor(kernels.RBF(KERNEL["lengthscale"]), alpha=KERNEL["noise"] ** 2, optimizer=None)

    def fit():
        return model.fit(x[:-1, None], y[:-1]).predict(test[:, None], return_std=True)

    return repeatedly(fit, lambda r: workloads.close(r[0], truth), answer=np.concatenate(fit()).tolist())


def george_process(solver, **options):
    import george

    kernel = KERNEL["amplitude"] ** 2 * george.kernels.ExpSquaredKernel(KERNEL["lengthscale"] ** 2)
    solvers = {"dense": george.BasicSolver, "approximate": george.HODLRSolver}
    return george.GP(kernel, white_noise=2 * np.log(KERNEL["noise"]), solver=solvers[solver], **options)


def george_fit(solver):
    x, y, test, _ = workloads.regression()
    order = np.argsort(x[:-1])  # the approximate solver needs it

    def fit():
        process = george_process(solver)
        process.compute(x[order])
        mean, variance = process.predict(y[order], test, return_var=True)
        return mean, np.sqrt(np.maximum(variance, 0))

    return repeatedly(fit, lambda r: np.isfinite(r).all(), answer=np.concatenate(fit()).tolist())


def george_learn():
    from scipy.optimize import minimize

    x, y, _, _ = workloads.regression()
    x, y = x[:-1], y[:-1]

    def learn():
        process = george_process("dense", fit_white_noise=True)
        process.compute(x)

        def loss(vector):
            process.set_parameter_vector(vector)
            return -process.log_likelihood(y, quiet=True), -process.grad_log_likelihood(y, quiet=True)

        start = 2 * np.log([0.2 * y.std(), y.std(), x.std()])  # where cogsim's priors are centred
        return -minimize(loss, start, jac=True, method="L-BFGS-B").fun

    while True:
        spent, evidence = timing.timed(learn)
        yield {"seconds": spent, "answer": [evidence]}


def george_add(solver):
    x, y, _, _ = workloads.regression()
    order, process = np.argsort(x), george_process(solver)

    def add():
        process.compute(x[order])
        return process.log_likelihood(y[order])

    return repeatedly(add, np.isfinite, answer=[add()])


if __name__ == "__main__":
    timing.serve(globals())
