"""Replications of discovering structure, reasoning over it, and learning to learn."""

from dataclasses import replace

import numpy as np

from cogsim.data.generators.planted import features_over_graph
from cogsim.studies.replications.replication import (
    Check,
    Findings,
    Replication,
    Runs,
    above,
    below,
    example,
    near,
    ordered,
    run_each,
    set_up,
)

RIVALS = ("partition", "chain", "ring", "tree")


def form_runs() -> Runs:
    return {name: set_up("forms", features_over_graph(name, 500, 1)[0], forms=", ".join(RIVALS)) for name in RIVALS}


def forms(runs: Runs) -> Findings:
    """Check that features which are generated over a graph of each structural form are best explained by that form."""
    done = run_each(runs)
    found = {name: run.unchecked_summary["best_form"] for name, run in done.items()}
    return Findings(
        [replace(run.figure("graph"), title=f"From features over a {name}") for name, run in done.items()][1:],
        [Check(f"The best form for features over a {name}", name, ours, ours == name) for name, ours in found.items()],
    )


def induction_runs() -> Runs:
    return {name: example("induction", name) for name in ("mammals", "diversity", "food-web")}


def induction(runs: Runs) -> Findings:
    """Check that the strengths of arguments show the effects of similarity, diversity and direction in a food web."""
    done = run_each(runs)
    specific, general, web = (run.unchecked_summary["strengths"] for run in done.values())

    def in_pairs(what: str, strengths: np.ndarray) -> Check:
        """Check that the first two arguments, which people rate highly, are both stronger than the others."""
        return above(
            f"{what}: the weaker of people's strong two, less the stronger of their weak two",
            strengths[:2].min() - strengths[2:].max(),
            0,
        )

    return Findings(
        [
            done["mammals"].figure("spread"),
            replace(done["diversity"].figure("people"), title="About all mammals"),
            replace(done["food-web"].figure("spread"), title="In a food web"),
        ],
        [
            in_pairs("Similar premises", specific),
            in_pairs("Diverse premises", general),
            ordered("Between herring and tuna", dict(zip(("up", "down"), web, strict=False)), "down < up"),
            ordered("Between herring and shark", dict(zip(("up", "down"), web[2:], strict=True)), "down < up"),
        ],
    )


def learner_runs() -> Runs:
    return {
        **{f"{name} bags": example("overhypotheses", name) for name in ("uniform", "mixed")},
        "concepts along the axes": example("hypothesis-spaces", "axes"),
        "concepts at any angle": example("hypothesis-spaces", "angles"),
    }


def learning_to_learn(runs: Runs) -> Findings:
    """Check that earlier bags of marbles, or concepts, change what is inferred from one example of a new one."""
    done = run_each(runs)
    uniform, mixed, axes, angles = (run.unchecked_summary for run in done.values())
    return Findings(
        [replace(run.figure("new"), title=f"After {name}") for name, run in done.items() if name != "mixed bags"],
        [
            above(
                "After uniform bags, P(a new bag's second marble is like its first)",
                uniform["predictions"][-1, 0],
                0.95,
            ),
            below("After mixed bags, the same", mixed["predictions"][-1, 0], 0.7),
            near(
                "After concepts along the axes, diagonal ÷ axial reach (a diamond's is 0.707)",
                axes["roundness"],
                0.707,
                0.02,
            ),
            near("After concepts at any angle, the same (a circle's is 1)", angles["roundness"], 1, 0.02),
        ],
    )


FORMS = Replication(
    "forms",
    "Structural form",
    "Twelve objects have 500 features that are generated over a graph of each of four forms, and those four compete.",
    form_runs,
    forms,
)
INDUCTION = Replication(
    "induction",
    "Property induction",
    "Premises near the conclusion, and diverse ones, make strong arguments on a tree. In a food web, a disease is "
    "expected to go up more than down.",
    induction_runs,
    induction,
)
LEARNING_TO_LEARN = Replication(
    "learning-to-learn",
    "Learning to learn",
    "What earlier bags, or earlier concepts, were like decides what one example of a new one is taken to mean.",
    learner_runs,
    learning_to_learn,
)
