"""Views that every model with Markov chains has: a hyperparameter's prior and posterior, and all the chains at once."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.engine.params import runs_markov_chains
from cogsim.engine.protocol import ModelView, Need, Scene, SetupLike
from cogsim.figures import Axis, Bars, Figure, Line, Mark, padded_limits
from cogsim.models.base.markov_chain import Sampler
from cogsim.models.drawing.shared_views import counting_axis, named_axis, reference_line, summary_caption
from cogsim.parts.hyperparameters import REACH, Hyperparameter

BINS = 30
GAMMA_RANGE = (0.005, 8.0)  # holds 99.5% of the prior Gamma(1, 1)
PROBABILITY_TICKS = (1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)
MAX_TRACE_POINTS = 500  # for each chain
HYPERPARAMETER, TRACE = "Hyperparameter", "Trace"  # the titles of the views' choices


def on_its_scale(hyperparameter: Hyperparameter, values: Any) -> np.ndarray:
    """Return the logs of a hyperparameter's values or, if it is a probability, their logits."""
    values = np.asarray(values, dtype=float)
    return np.asarray(np.log(values / (1 - values) if hyperparameter.family == "logit-normal" else values))


def prior_density(hyperparameter: Hyperparameter, x: np.ndarray) -> np.ndarray:
    """Return the prior's density for the log or the logit of a hyperparameter."""
    if hyperparameter.family == "gamma":
        return np.asarray(np.exp(x - np.exp(x)))
    z = (x - hyperparameter.centre) / hyperparameter.spread
    mass_within_reach = math.erf(REACH / math.sqrt(2))
    density = np.exp(-(z**2) / 2) / (math.sqrt(2 * math.pi) * hyperparameter.spread * mass_within_reach)
    return np.asarray(np.where(np.abs(z) <= REACH, density, 0))


def hyperparameter_axis(hyperparameter: Hyperparameter, low: float, high: float) -> Axis:
    """Return an axis between these logs or logits, with ticks at round values of the hyperparameter itself."""
    if hyperparameter.family == "logit-normal":
        values, scale = list(PROBABILITY_TICKS), "logit"
    else:
        steps = (1, 3) if high - low < 5 else (1,)
        powers = range(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1)
        values, scale = [step * 10.0**power for power in powers for step in steps], "log"
    positions = on_its_scale(hyperparameter, values).tolist()
    ticks = [(at, f"{value:g}") for at, value in zip(positions, values, strict=True) if low <= at <= high]
    return Axis(f"{hyperparameter.symbol} ({scale} scale)", (low, high), ticks)


def choice_figure(scene: Scene[Sampler[Any], Any], choice: Hyperparameter) -> Figure:
    """Draw the prior and posterior probability of each option of a choice, such as each family of prior."""
    x, prior = named_axis(choice.symbol, choice.options), 1 / len(choice.options)
    marks: list[Mark] = [reference_line(x.limits, (prior, prior), "ink", "prior")]
    if scene.summary:
        posterior = np.array(list(scene.summary[f"{choice.name}_posterior"].values()))
        marks.insert(0, Bars(np.arange(len(posterior)), posterior, tone="accent", label="posterior"))
    return Figure(
        f"Prior and posterior of the {choice.symbol}", x, Axis("probability", (0, 1)), marks, summary_caption(scene)
    )


def hyperparameter_figure(scene: Scene[Sampler[Any], Any]) -> Figure:
    """Draw the prior of one hyperparameter that is being learnt, and a histogram of its draws from the posterior."""
    learnt = {each.symbol: each for each in scene.algorithm.hyperparameters if each.learnt}
    if not learnt:
        caption = "No hyperparameter that has an effect here is being learnt. Press 'learn' beside one"
        return Figure("Prior and posterior", Axis("hyperparameter", (0, 1), []), Axis("density", (0, 1)), [], caption)
    hyperparameter = learnt[scene.options.chosen(HYPERPARAMETER, learnt)]
    choices = {HYPERPARAMETER: tuple(learnt)} if len(learnt) > 1 else {}
    if hyperparameter.options:
        return replace(choice_figure(scene, hyperparameter), choices=choices)
    shown = on_its_scale(hyperparameter, GAMMA_RANGE if hyperparameter.family == "gamma" else hyperparameter.support())
    marks: list[Mark] = []
    top = 0.0
    if scene.summary:
        draws = on_its_scale(hyperparameter, scene.summary.sample.traces[hyperparameter.name].ravel())
        heights, edges = np.histogram(draws, BINS, density=True)
        marks.append(Bars((edges[:-1] + edges[1:]) / 2, heights, edges[1] - edges[0], tone="accent", label="posterior"))
        shown, top = np.r_[shown, edges], heights.max()
    low, high = padded_limits(shown, 0.02)
    x = np.linspace(low, high, 300)
    density = prior_density(hyperparameter, x)
    marks.append(Line(x, density, 1.0, dashed=True, label="prior"))
    y = Axis("density", (0, 1.08 * max(top, density.max())))
    title = f"Prior and posterior of {hyperparameter.symbol}"
    return Figure(
        title, hyperparameter_axis(hyperparameter, low, high), y, marks, summary_caption(scene), choices=choices
    )


def chains_figure(scene: Scene[Sampler[Any], Any]) -> Figure:
    """Draw one trace of every chain after the burn-in. Chains that have converged cover the same ground."""
    names = {label: name for name, label in scene.algorithm.traces.items()}
    label = scene.options.chosen(TRACE, names)
    marks: list[Mark] = []
    x, y = counting_axis("sweep", 10), Axis(label, (0, 1))
    if sample := scene.summary and scene.summary.sample:
        for chain, series in enumerate(sample.trace_series):
            sweeps, traces = series.evenly_spaced(sample.first, sample.last, MAX_TRACE_POINTS)
            marks.append(Line(sweeps + sample.offset, traces[names[label]], tone=chain, label=f"chain {chain + 1}"))
        x = counting_axis("sweep", sample.offset + sample.last, sample.offset + sample.first)
        y = Axis(label, padded_limits(sample.traces[names[label]].ravel()))
    for each in scene.algorithm.hyperparameters:
        if each.options and each.name == names[label]:
            y = named_axis(label, each.options)
    return Figure("All chains", x, y, marks, summary_caption(scene), choices={TRACE: tuple(names)})


def learns_by_sampling(setup: SetupLike) -> bool:
    params, specs = setup.params, setup.params.specs()
    learnt = [name for name, value in params if value == "learn" and specs[name].control.when(params, setup.data)]
    return runs_markov_chains(params, setup.data) and bool(learnt)


MARKOV_CHAIN_VIEWS = (
    ModelView(
        "hyperparameter",
        "Hyperparameter: prior and posterior",
        hyperparameter_figure,
        Need("Gibbs sampling, with a parameter set to 'learn'", learns_by_sampling),
    ),
    ModelView(
        "chains",
        "All chains",
        chains_figure,
        Need("Gibbs sampling", lambda setup: runs_markov_chains(setup.params, setup.data)),
        pools_chains=False,
    ),
)
