"""The figures of docs/convergence.md: python -m tests.benchmarks.settling [PREFIX ...]

Every bundled example that has Markov chains, and some real data, is run with its default settings until it settles or
its budget is spent, once for each seed.
"""

import argparse
from dataclasses import replace
from time import process_time

import numpy as np

import cogsim
from cogsim.engine.examples import examples
from cogsim.engine.run import Run
from cogsim.models import REGISTRY
from tests.harness import REAL_DATA

REAL_CASES = {
    "mixture/animals50": ("tables/animals50.csv", {}),
    "crosscat/animals50": ("tables/animals50.csv", {}),
    "mixture/satellites": ("tables/satellites.csv", {}),
    "crosscat/satellites": ("tables/satellites.csv", {}),
    "irm/alyawarra": ("relations/alyawarra/triples.csv", {}),
    "segmentation/br-phono": ("text/br-phono.txt", {}),
    "segmentation/br-phono with bigrams": ("text/br-phono.txt", {"order": 2}),
}
# The ends of the names of the summaries on which seeds are compared. None of them depends on how clusters are numbered.
LABEL_FREE = ("coassignment", "dependence", "shared_features", "boundaries", "choice_probabilities", "overlap")
LABEL_FREE_OF_MODEL = {"density": ("k_posterior",)}


def setups_with_chains(prefixes):
    """Yield the name and the setup of each case whose name begins with one of the prefixes."""
    for model in REGISTRY.values():
        for example in examples(model).values():
            name = f"{model.name}/{example.name}"
            if name.startswith(prefixes) and not example.setup().algorithm().one_pass:
                yield name, example.setup()
    for name, (file, params) in REAL_CASES.items():
        if name.startswith(prefixes) and (REAL_DATA / file).exists():
            yield name, cogsim.start(name.partition("/")[0], REAL_DATA / file, **params).setup


def measure(setup):
    """Run until settled, and return what was found, with the label-free summaries."""
    start = process_time()
    run = Run(setup)
    run.until("settled")
    seconds = process_time() - start
    summary, diagnostics = run.unchecked_summary, run.diagnostics()
    endings = LABEL_FREE_OF_MODEL.get(setup.model.name, LABEL_FREE)
    return {
        "seconds": seconds,
        "rhat": diagnostics["rhat"] or 1.0,
        "settled": diagnostics["settled"],
        "token_f": summary.get("token_f"),
        "summaries": {key: np.ravel(summary[key]) for key in summary if key.endswith(endings)},
    }


def largest_difference(summaries):
    """Return how far apart any two seeds are on any entry. A shorter distribution is zero beyond its end."""
    length = max(map(len, summaries))
    return np.nanmax(np.ptp([np.pad(each, (0, length - len(each))) for each in summaries], axis=0))


def report(name, setup, seeds):
    Run(setup).sweep(1)  # loads the compiled code, which is not timed
    runs = [measure(replace(setup, seed=seed)) for seed in seeds]
    rhats, seconds = (np.array([run[key] for run in runs]) for key in ("rhat", "seconds"))
    differences = {key: largest_difference([run["summaries"][key] for run in runs]) for key in runs[0]["summaries"]}
    cells = [
        name,
        f"R-hat ≤ 1.05 in {(rhats <= 1.05).sum()} of {len(runs)}",
        f"at most {rhats.max():.3f} (seed {seeds[rhats.argmax()]})",
        f"{sum(run['settled'] for run in runs)} settled",
        ", ".join(f"{key} within {difference:.2f}" for key, difference in differences.items()),
        f"{seconds.min():.0f} to {seconds.max():.0f} s",
        *([f"token F {np.mean([run['token_f'] for run in runs]):.3f}"] if runs[0]["token_f"] else []),
    ]
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.benchmarks.settling")
    parser.add_argument("prefixes", nargs="*", metavar="PREFIX", help="such as features/ or mixture/dots; all if none")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds to try, from 1 up")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="change a default parameter")
    options = parser.parse_args()
    changes = dict(change.split("=") for change in options.set)
    for name, setup in setups_with_chains(tuple(options.prefixes or [""])):
        params = type(setup.params).model_validate(setup.params.model_dump() | changes)
        report(" ".join([name, *options.set]), replace(setup, params=params), range(1, options.seeds + 1))
