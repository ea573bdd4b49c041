"""The replication of choices between pairs of celebrities (Rumelhart & Greeno, 1971), with given or latent aspects."""

from dataclasses import replace

import numpy as np

from cogsim.analysis.goodness_of_fit import deviance
from cogsim.data.domains import choices
from cogsim.engine.setup import Setup
from cogsim.figures import Figure, Text
from cogsim.resources import published
from cogsim.studies.plots import grouped_bar_chart
from cogsim.studies.replications.replication import (
    Findings,
    Replication,
    Runs,
    example,
    near,
    ordered,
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

    The likelihood is averaged over the posterior given the other pairs, whether the aspects are given or latent.
    """
    wins = setup.data.values
    pairs = list(zip(*np.triu_indices(len(wins), 1), strict=True))
    inputs = {**setup.inputs, "held-out": setup.data}
    cells = {
        pair: replace(setup, data=setup.data.with_cells(pair, pair[::-1], np.nan), inputs=inputs, chains=2)
        for pair in pairs
    }
    by_pair = simulate_measure(cells, "log_predictive", sweeps=HELD_OUT_SWEEPS)
    return -float(np.mean([by_pair[pair][0][pair] for pair in pairs]))


def with_bar_labels(figure: Figure, values: list[float], texts: list[str]) -> Figure:
    """Return a bar chart with a text written above each bar. `values` are the heights of the bars."""
    taller = replace(figure.y, limits=(0, 1.2 * max(values)))
    return replace(
        figure, y=taller, marks=[*figure.marks, Text(np.arange(len(values)), np.array(values), texts, "above")]
    )


def celebrities(runs: Runs) -> Findings:
    """Compare choice models with given and with latent aspects (features of the options), on choices of celebrities.

    They are compared by the deviance of their posterior mean probabilities on all the pairs, and by how well they
    predict a held-out pair.
    """
    paper = published("celebrities")
    done = run_each(runs, WHOLE_SWEEPS)
    deviances = {
        name: deviance(choices.wins_in(runs[name].data), run.unchecked_summary["choice_probabilities"])
        for name, run in done.items()
    }
    counts = [len(done[name].unchecked_summary["weights"]) for name in GIVEN]
    for name in LATENT:  # the posterior mean of the number of aspects
        posterior = done[name].unchecked_summary["k_posterior"]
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
        near(
            f"Deviance with {name} aspects, at their best weights",
            done[name].unchecked_summary["deviance"],
            target,
            0.005,
        )
        for name, target in zip(GIVEN, paper["deviances"], strict=True)
    ]
    checks += [
        ordered("Inferred aspects fit all the pairs best: deviance", deviances, "latent, tree < given < own"),
        ordered("But given aspects best predict a pair that is left out: loss", losses, "given < latent < own"),
    ]
    return Findings(figures, checks)


CELEBRITIES = Replication(
    "celebrities",
    "Choosing a celebrity",
    "Aspects that are inferred fit the choices more closely than those that a modeller gives, but predict a new pair "
    "less well. 'Own' is one aspect each (Bradley-Terry-Luce), and 'given' adds the three professions. Every model is "
    "scored over its posterior. Miller et al. found fewer aspects with their tree. This one, whose lengths are "
    "cogsim's own, does not give fewer.",
    celebrity_runs,
    celebrities,
)
