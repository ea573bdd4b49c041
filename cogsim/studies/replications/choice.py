"""The replication of choices between pairs of celebrities (Rumelhart & Greeno, 1971), with given or latent aspects."""

from dataclasses import replace

import numpy as np

from cogsim.engine.setup import Setup
from cogsim.figures import Figure, Text
from cogsim.resources import published
from cogsim.studies.plots import grouped_bar_chart
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    below,
    example,
    near,
    run_each,
    simulate_measure,
)

GIVEN = ("own", "given")  # the runs whose aspects are given by the modeller
LATENT = ("latent", "tree")  # the runs that infer their aspects
HELD_OUT_SWEEPS = 600  # for each run that leaves out a pair
WHOLE_SWEEPS = 2000  # for each run on all the pairs


def celebrity_runs() -> Runs:
    given = (example("aspects", name) for name in ("celebrities-alone", "celebrities"))
    latent = (example("latent-aspects", name) for name in ("celebrities", "celebrities-tree"))
    return dict(zip((*GIVEN, *LATENT), (*given, *latent), strict=True))


def held_out_loss(setup: Setup) -> float:
    """Hold out each pair of options in turn, and return the mean negative log likelihood of its choices.

    If the options' aspects (features) are given, the likelihood is at the maximum-likelihood weights. If they are
    latent, it is averaged over the posterior.
    """
    from scipy.stats import binom

    wins = setup.data.values
    pairs = list(zip(*np.triu_indices(len(wins), 1), strict=True))
    inputs = {**setup.inputs, "held-out": setup.data}
    cells = {
        pair: replace(setup, data=setup.data.with_cells(pair, pair[::-1], np.nan), inputs=inputs, chains=2)
        for pair in pairs
    }

    def at_held_out_pairs(measure: str, sweeps: int) -> np.ndarray:
        by_pair = simulate_measure(cells, measure, sweeps=sweeps)
        return np.array([by_pair[pair][0][pair] for pair in pairs])

    if setup.model.name == "aspects":
        first, second = np.transpose(pairs)
        probabilities = at_held_out_pairs("fitted_probabilities", 1)
        log_likelihoods = binom.logpmf(wins[first, second], (wins + wins.T)[first, second], probabilities)
    else:
        log_likelihoods = at_held_out_pairs("log_predictive", HELD_OUT_SWEEPS)
    return -float(np.mean(log_likelihoods))


def with_bar_labels(figure: Figure, values: list[float], texts: list[str]) -> Figure:
    """Return a bar chart with a text written above each bar. `values` are the heights of the bars."""
    taller = replace(figure.y, limits=(0, 1.2 * max(values)))
    return replace(
        figure, y=taller, marks=[*figure.marks, Text(np.arange(len(values)), np.array(values), texts, "above")]
    )


def celebrities(runs: Runs) -> Findings:
    """Compare choice models with given and with latent aspects (features of the options), on choices of celebrities.

    They are compared by their deviance on all the pairs, and by how well they predict a held-out pair.
    """
    paper = published("celebrities")
    done = run_each(runs, WHOLE_SWEEPS)
    deviances = {name: run.summary()["deviance"] for name, run in done.items()}
    counts = [len(done[name].summary()["weights"]) for name in GIVEN]
    for name in LATENT:  # the posterior mean of the number of aspects
        posterior = done[name].summary()["k_posterior"]
        counts.append(posterior @ np.arange(len(posterior)))
    losses = {name: held_out_loss(runs[name]) for name in (*GIVEN, LATENT[0])}
    fits = grouped_bar_chart(
        "Fit to all pairs",
        "aspects",
        list(runs),
        "deviance (G²)",
        {"": list(deviances.values())},
        "With the mean number of aspects",
        first_is_reference=False,
    )
    held = grouped_bar_chart(
        "One pair left out",
        "aspects",
        list(losses),
        "mean −log likelihood",
        {"": list(losses.values())},
        "Lower is better",
        first_is_reference=False,
    )
    figures = [
        replace(done[LATENT[0]].figure("fit"), title="People against latent aspects", caption="Published counts"),
        with_bar_labels(
            fits,
            list(deviances.values()),
            [f"{g:.1f} ({k:.0f})" for g, k in zip(deviances.values(), counts, strict=True)],
        ),
        with_bar_labels(held, list(losses.values()), [f"{loss:.2f}" for loss in losses.values()]),
    ]
    checks = [
        near(f"Deviance with {name} aspects", deviances[name], paper["deviances"][i], 0.005)
        for i, name in enumerate(GIVEN)
    ]
    checks += [
        near(f"A pair left out, with {name} aspects", losses[name], paper["losses"][i], 0.005)
        for i, name in enumerate(GIVEN)
    ]
    checks.append(below("A pair left out, with latent aspects", losses[LATENT[0]], 4.2))
    checks += [
        below(f"Deviance with {name} aspects ({k:.1f} of them on average)", deviances[name], paper["deviances"][1])
        for name, k in zip(LATENT, counts[2:], strict=True)
    ]
    return Findings(figures, checks)


CELEBRITIES = Replication(
    "celebrities",
    "Choosing a celebrity",
    "Aspects that are inferred predict choices as well as those that a modeller gives. 'Own' is one aspect each "
    "(Bradley-Terry-Luce), and 'given' adds the three professions; both are fitted by maximum likelihood. Latent "
    "aspects are scored by the posterior predictive probability. Miller et al. found fewer aspects with their tree. "
    "This one, whose lengths are cogsim's own, does not give fewer.",
    celebrity_runs,
    celebrities,
)
