"""cogsim's side of each comparison, through the public interface and with one chain unless it says otherwise."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import tomli_w

import cogsim
from cogsim import compiled
from cogsim.parts.gaussian_prior_search import search_rows
from cogsim.studies.study import find_study, read_study_fields
from tests.benchmarks import timing, workloads
from tests.benchmarks.processes import KEEP_BYTECODE
from tests.benchmarks.timing import FOUND, repeatedly, timed
from tests.benchmarks.workloads import KERNEL, MIXTURES, adjusted_rand


def current(run, name="assignment"):
    return run.chain.checkpoint().latent_state[name]


def mixture_sampler(data, chains=1, defaults=False):
    def begin(seed):
        search_rows.cache_clear()  # so that every start pays for estimating the prior
        run = cogsim.start("mixture", data, seed=seed, chains=chains, **({} if defaults else workloads.PLAIN_MIXTURE))
        return run.sweep, lambda: current(run), run

    begin(0)[0]()  # loads the kernels
    return begin


def settled_mixture(name, items=10_000, chains=1, defaults=False):
    """A run that has found the clusters, and a measure of how well it still has them."""
    data, truth = MIXTURES[name](items)
    run = timing.settled(mixture_sampler(data, chains, defaults), truth)
    run.sweep(10)
    return run, lambda: adjusted_rand(current(run), truth)


def mixture_sweep(name, traced=0, items=10_000, defaults=False):
    run, agreement = settled_mixture(name, items, defaults=defaults)
    trace, sweeps = [run.sweep() or agreement() for _ in range(traced)], 500_000 // items
    return repeatedly(lambda: run.sweep(sweeps), lambda _: agreement() >= FOUND, sweeps, trace=trace)


def mixture_cold(name, defaults=False):
    data, truth = MIXTURES[name]()
    return timing.from_cold(mixture_sampler(data, defaults=defaults), truth)


def mixture_chains(chains):
    run, agreement = settled_mixture("32 binary", chains=chains)
    return repeatedly(lambda: run.sweep(50), lambda _: agreement() >= FOUND, 50, perf_counter)


def two_processes():
    """What the machine allows two chains: the same one in two processes, which share nothing."""
    run, agreement = settled_mixture("32 binary")

    def both():
        child = os.fork()
        run.sweep(50)
        return os.waitpid(child, 0) if child else os._exit(0)

    return repeatedly(both, lambda _: agreement() >= FOUND, 50, perf_counter)


def few_items(name):
    """Too many to enumerate, so the answer is checked against chains with another seed."""
    run, other = (
        cogsim.start("mixture", MIXTURES[name](20)[0], chains=n, seed=n, **workloads.PLAIN_MIXTURE) for n in (1, 4)
    )
    run.sweep(1000)
    other.sweep(20_000)

    def agrees(_):
        return np.abs(run.summary()["coassignment"] - other.summary()["coassignment"]).max() < 0.1

    return repeatedly(lambda: run.sweep(20_000), agrees, 20_000)


def memory():
    """With the default chains, and enough sweeps to fill their store of draws."""
    data, truth = MIXTURES["32 binary"](100_000)
    run = cogsim.start("mixture", data)
    run.sweep(300)
    assert adjusted_rand(run.summary()["partition"], truth) >= FOUND, "a wrong answer"
    yield {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6}


def settled_features(images=100):
    noisy, clean = workloads.images(images)
    run = cogsim.start(
        "features",
        noisy,
        chains=1,
        sigma_x=workloads.IMAGE_NOISE,
        sigma_y=1.0,
        residual_moves=0,
        merge_moves=0,
        temperatures=1,
    )
    run.sweep(1000)
    return run, lambda _: workloads.image_error(current(run, "ownership"), noisy, clean) < 0.25


def features_sweep(images=100):
    (run, found), sweeps = settled_features(images), 100_000 // images
    return repeatedly(lambda: run.sweep(sweeps), found, sweeps)


def mixture_sweep_under(name, prior):
    """The clusters are found under the CRP. Small values of α and d keep their number the same under each prior."""
    run, agreement = settled_mixture(name)
    run.set(prior=prior, alpha=0.01, discount=0.001)
    run.sweep(10)
    clusters = len(np.unique(current(run)))
    return repeatedly(lambda: run.sweep(50), lambda _: agreement() >= FOUND, 50, clusters=clusters)


def sweep_in_order(prior, algorithm, items):
    """One sweep of a chain, or one pass of 100 particles, over 32 binary columns."""
    data, truth = MIXTURES["32 binary"](items)
    chain = cogsim.start("mixture", data, chains=1, **workloads.PLAIN_MIXTURE)
    chain.sweep(100)  # the clusters are found under the CRP
    chain.set(prior=prior)
    if algorithm == "gibbs":
        return repeatedly(lambda: chain.sweep(2), lambda _: adjusted_rand(current(chain), truth) >= 0.8, 2)

    def one_pass():
        run = cogsim.start("mixture", data, prior=prior, algorithm="particle")
        run.sweep()
        return run

    one_pass()
    return repeatedly(one_pass, lambda run: np.isfinite(run.summary()["log_evidence"]))


def irm_sweep(prior="crp"):
    cells, down, _ = workloads.blocks()
    run = cogsim.start("irm", cells, chains=1, temperatures=1)
    run.sweep(30)
    run.set(prior=prior)
    return repeatedly(lambda: run.sweep(100), lambda _: adjusted_rand(current(run), down) >= FOUND, 100)


def crosscat_sweep(split_merge, prior="crp"):
    """The views are found under the CRP. A small d keeps the number of clusters the same under Pitman-Yor."""
    cells, views, _ = workloads.crossed_table()
    run = cogsim.start("crosscat", cells, chains=1, view_moves=1, temperatures=1)
    run.sweep(100)
    run.set(split_merge=split_merge, prior=prior, discount=0.001)
    return repeatedly(
        lambda: run.sweep(100), lambda _: adjusted_rand(current(run, "column_views"), views) >= FOUND, 100
    )


def nested_sweep():
    texts, paths = workloads.nested_corpus()
    run = cogsim.start("nested-crp", texts, chains=1, temperatures=1)
    run.sweep(200)

    def agreement():
        return adjusted_rand(current(run, "paths")[:, -1], paths[:, -1])

    found = {"agreement": agreement(), "nodes": len(np.unique(current(run, "paths")))}
    return repeatedly(lambda: run.sweep(40), lambda _: agreement() >= FOUND, 40, **found)


def segmentation(corpus, sweeps):
    """The whole run, on the wall clock, cooling for nine tenths of it."""
    run = cogsim.start("segmentation", corpus, chains=1, cooling=sweeps * 9 // 10, type_moves=False, temperatures=1)
    run.branch().sweep()  # loads the kernel
    seconds = timed(lambda: run.sweep(sweeps), perf_counter)[0]
    yield {"seconds": seconds, "token_f": run.summary()["token_f"]}


def forms(data):
    """The whole search, on the wall clock."""
    run = cogsim.start("forms", data)
    yield {"seconds": timed(run.sweep, perf_counter)[0], "score": max(run.summary()["scores"].values())}


def overhead(name):
    """The time of `run.sweep` as a multiple of the part that is spent within the kernel."""
    run, sweeps = (settled_features()[0], 1000) if name == "features" else (settled_mixture(name)[0], 50)
    module, inside = compiled.samplers.feature_gibbs if name == "features" else compiled.samplers.mixture_gibbs, []
    kernel = module.advance
    module.advance = lambda *arguments: inside.append(timed(lambda: kernel(*arguments))[0])
    while True:
        inside.clear()
        began = process_time()
        run.sweep(sweeps)
        yield {"added": (process_time() - began) / sum(inside) - 1}


def gp_fit():
    x, y, test, truth = workloads.regression()

    def fit():
        run = cogsim.start("gp", np.column_stack([x, y])[:-1], inputs={"test": test}, **KERNEL)
        run.sweep()
        return run.summary()["mean"], run.summary()["sd"]

    return repeatedly(fit, lambda r: workloads.close(r[0], truth), answer=np.concatenate(fit()).tolist())


def gp_learn():
    x, y, _, _ = workloads.regression()

    def learn():
        run = cogsim.start("gp", np.column_stack([x, y])[:-1], mean=0)
        run.sweep()
        return run.summary()["log_evidence"]

    answer = learn()
    return repeatedly(learn, lambda evidence: abs(evidence - answer) < 0.01, answer=[answer])


def gp_add():
    x, y, _, _ = workloads.regression()
    run = cogsim.start("gp", np.column_stack([x, y]), **KERNEL)
    run.sweep()
    whole = run.summary()["log_evidence"]
    run.back()

    def add():
        run.step()
        return run.summary()["log_evidence"]

    answer = add()
    run.back()
    return repeatedly(add, lambda evidence: run.back() or abs(evidence - whole) < 1e-6, answer=[answer])


def study(example, workers, learners=None, commands=1):
    """The whole command, on the wall clock. Several commands share the learners, and nothing else."""
    fields = read_study_fields(find_study(example))
    fields["learners"] = (learners or fields["learners"]) // commands

    def printed(path):
        command = [sys.executable, "-m", "cogsim", "study", path, "--workers", str(workers), "--json"]
        return subprocess.check_output(command, env=os.environ | KEEP_BYTECODE)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(commands) as threads:
        shutil.copytree(find_study(example).parent, folder, dirs_exist_ok=True)
        paths = [Path(folder, f"{seed}.toml") for seed in range(1, commands + 1)]
        for seed, path in enumerate(paths, 1):
            path.write_text(tomli_w.dumps(fields | {"seed": seed}), "utf-8")
        while True:
            seconds, answers = timed(lambda: list(threads.map(printed, paths)), perf_counter)
            yield {"seconds": seconds, "answer": zlib.crc32(answers[0])}


if __name__ == "__main__":
    timing.serve(globals())
