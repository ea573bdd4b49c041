"""Replications of classical conditioning."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.domains.trials import design_notation
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.engine.setup import Setup
from cogsim.figures import Axis, Figure, Mark, Matrix, Text
from cogsim.models.drawing.shared_views import named_axis
from cogsim.resources import published
from cogsim.studies.plots import grouped_bar_chart
from cogsim.studies.replications.replication import (
    Check,
    Findings,
    Replication,
    Runs,
    above,
    below,
    finished_run,
    ordered,
    set_up,
    simulate_measure,
)
from cogsim.studies.workers import cores

MIN_EFFECT = 0.05  # the smallest difference in the expected outcome that counts as an effect
LEARNERS: dict[str, tuple[str, dict[str, Any]]] = {
    "Rescorla-Wagner": ("rescorla-wagner", {}),
    "Kalman": ("kalman", {}),
    "latent cause": ("latent-cause", {"particles": 3000}),
    "sticky cause": ("latent-cause", {"particles": 3000, "stickiness": 100.0}),
    "multiple causes": ("multiple-causes", {"samples": 500}),
}
# In each design, animals in the first group end by responding more than those in the second.
PAIRED = "paired: 10 AB-; 10 A+; test B\ncontrol: 10 CB-; 10 A+; test B"
DESIGNS = {
    "blocking": "control: 10 C+; 10 AB+; test B\nblocked: 10 A+; 10 AB+; test B",
    "overshadowing": "alone: 10 A+; test A\ncompound: 10 AB+; test A",
    "latent inhibition": "control: 40 B-; 10 A+; test A\nexposed: 40 A-; 10 A+; test A",
    "partial reinforcement": "partial: 5 (A+, A-); 16 A-; test A\ncontinuous: 10 A+; 16 A-; test A",
}
KNOWN_EFFECTS = {  # whether a model shows an effect, where that follows from its equations
    "Rescorla-Wagner": dict(zip(DESIGNS, (True, True, False, False), strict=True)),
    "Kalman": dict(zip(DESIGNS, (True, True, True, False), strict=True)),
    "latent cause": {"latent inhibition": True, "partial reinforcement": False},
}


def experiment(learner: str, text: str, source: str, **changes: Any) -> Setup:
    """Return the set-up of the model that `learner` names in LEARNERS, on the conditioning design written in `text`.

    `source` is the name that the design is shown under. Further keywords change the model's parameters.
    """
    model, params = LEARNERS[learner]
    return set_up(model, replace(design_notation.parse(text), source=source), **params | changes)


def last_responses(setup: Setup, expected: np.ndarray) -> dict[str, float]:
    """Return the outcome that was expected on each group's last trial, given what was `expected` on every trial."""
    trials = Trials(setup.data)
    return {group: float(expected[rows[-1]]) for group, rows in zip(trials.groups, trials.rows, strict=True)}


def responses_at_test(runs: Runs, workers: int = 1) -> dict[str, dict[str, float]]:
    """Run each conditioning experiment, and return the outcome that each of its groups expects on its final test."""
    expected = simulate_measure(runs, "predictions", workers=workers)
    return {name: last_responses(runs[name], found.ravel()) for name, found in expected.items()}


def difference(responses: Mapping[str, float]) -> float:
    """Return the size of a conditioning effect: the first experimental group's response at test, minus the second's."""
    first, second = responses.values()
    return first - second


def check_effect(what: str, size: float, expected: bool) -> Check:
    """Return a check that an effect of this `size` is present if it is `expected`, and absent if it is not."""
    if expected:
        return above(f"{what}: shown", size, MIN_EFFECT)
    return below(f"{what}: not shown", size, MIN_EFFECT)


def renewal_runs() -> Runs:
    """Return the latent-cause model on five groups, named by their contexts in training, extinction and test."""
    contexts = {name: ["XYZ"["ABC".index(letter)] for letter in name] for name in ("ABA", "ABC", "ABB", "AAB", "AAA")}
    text = "\n".join(f"{name}: 20 A+ in {a}; 50 A- in {b}; test A in {c}" for name, (a, b, c) in contexts.items())
    return {"latent cause": experiment("latent cause", text, "Five renewal groups")}


def renewal(runs: Runs) -> Findings:
    """Check that in the latent-cause model, an extinguished response returns outside the context of extinction."""
    run = finished_run(runs["latent cause"])
    rats = published("renewal")["freezing"]
    ours = last_responses(run.setup, run.unchecked_summary["predictions"])
    animals = {"rats": list(rats.values())}
    return Findings(
        [
            grouped_bar_chart("Rats", "tested in", list(rats), "share of time freezing", animals, "Published"),
            replace(
                run.figure("tests"), title="Latent cause", caption="By the contexts of training, extinction and test"
            ),
        ],
        [ordered("Expected outcome at test", ours, order) for order in ("ABB < ABC < ABA", "AAA < AAB")],
    )


def preconditioning_runs() -> Runs:
    learners: dict[str, Any] = {"multiple causes": {"samples": 1000}, "latent cause": {}, "Rescorla-Wagner": {}}
    return {name: experiment(name, PAIRED, "Sensory preconditioning", **more) for name, more in learners.items()}


def preconditioning(runs: Runs) -> Findings:
    """Check that of three models, only the one with multiple causes shows sensory preconditioning."""
    ours = responses_at_test(runs)
    animals = published("preconditioning")["responses"]
    series = {group: [responses[group] for responses in ours.values()] for group in ("paired", "control")}
    models = grouped_bar_chart(
        "Models",
        "model",
        list(ours),
        "expected outcome",
        series,
        "B is tested after 10 AB− or CB−, and 10 A+",
        first_is_reference=False,
    )
    values = [
        Text(np.arange(len(ours)) + side, np.array(y), [f"{each:.2f}" for each in y], "above")
        for side, y in zip((-0.2, 0.2), series.values(), strict=True)
    ]
    return Findings(
        [
            grouped_bar_chart(
                "Animals", "group", list(animals), "responses", {"animals": list(animals.values())}, "Published"
            ),
            replace(models, y=Axis(models.y.label, (0, 1.1 * models.y.limits[1])), marks=[*models.marks, *values]),
        ],
        [check_effect(f"Paired − control, {name}", difference(ours[name]), name == "multiple causes") for name in ours],
    )


def effects_runs() -> Runs:
    return {
        f"{learner}, {effect}": experiment(learner, text, effect.capitalize())
        for learner in LEARNERS
        for effect, text in DESIGNS.items()
    }


def effects(runs: Runs) -> Findings:
    """Tabulate which models show which of four conditioning effects, and check those that their equations imply."""
    sizes = {
        name: difference(responses) for name, responses in responses_at_test(runs, min(cores(), len(DESIGNS))).items()
    }
    cells = np.reshape(list(sizes.values()), (len(LEARNERS), len(DESIGNS)))
    shown = np.vstack([np.ones(len(DESIGNS)), cells > MIN_EFFECT])
    words = ["yes"] * len(DESIGNS) + [
        f"{'yes' if size > MIN_EFFECT else 'no'}  {round(size, 2) + 0:+.2f}" for size in sizes.values()
    ]
    row, column = np.indices(shown.shape).reshape(2, -1)
    marks: list[Mark] = [Matrix(shown, "wash"), Text(column, row, words, max_size=(0.9, 0.8))]
    x = named_axis("effect", list(DESIGNS))
    y = named_axis("learner", ["animals", *LEARNERS], downward=True)
    caption = f"The groups' difference at test; above {MIN_EFFECT} counts"
    return Findings(
        [Figure("Which model shows which", x, y, marks, caption)],
        [
            check_effect(f"{learner}, {effect}", sizes[f"{learner}, {effect}"], expected)
            for learner, known in KNOWN_EFFECTS.items()
            for effect, expected in known.items()
        ],
    )


RENEWAL = Replication(
    "renewal",
    "Renewal",
    "After 20 trials of conditioning and 50 of extinction, the response returns outside the context of extinction, "
    "which was put down to a cause of its own. With phases of equal length, AAB renewal is lost.",
    renewal_runs,
    renewal,
)
PRECONDITIONING = Replication(
    "preconditioning",
    "Sensory preconditioning",
    "B goes with A, and then A alone is reinforced. The control group meets B as often, but with C. One cause a trial "
    "carries very little of the outcome over to B, and a weight that only error moves carries none.",
    preconditioning_runs,
    preconditioning,
)
EFFECTS = Replication(
    "effects",
    "Which model shows which effect",
    "Four designs, and each model at its defaults, but for more particles and samples. The sticky learner is "
    "latent-cause with a stickiness chosen to make it sensitive to order. Only cells that follow from a model's "
    "equations are checked. The multiple-cause row moves by up to 0.03 when its samples are doubled.",
    effects_runs,
    effects,
)
