"""Listing the runs that can be compared, and stepping two of them side by side.

The two are copies, so comparing them changes nothing in the main window. Only the window's worker thread touches them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cogsim import models
from cogsim.engine.convergence import convergence_of
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Algorithm, Model, Scene
from cogsim.engine.replay import change_log, changes_in_words, position_in_words
from cogsim.engine.run import Run
from cogsim.engine.scenes import describe_position, scene_of
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import ProjectEntry
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.highlighting import with_differences, with_items_renumbered
from cogsim.session.snapshot import MAX_DRAWS, Content, draw_view
from cogsim.session.workbench import Workbench, transfer_setup


class RunChoice(NamedTuple):
    """One choice in the list of runs to compare. With no name, it is a new run that could be started on the stimuli."""

    model: Model
    name: str
    parent: str = ""  # the name of the run that it branched from
    about: str = ""  # a few words on what sets it apart
    log: tuple[str, ...] = ()  # sentences that say where it branched, what was changed in it, and where it stands
    is_current: bool = False  # whether it is the run that the window is showing
    algorithm: str = ""  # for a new run of the present model: the other algorithm that it would use

    @property
    def key(self) -> tuple[str, str, str]:
        """The names of the model, run and algorithm, which identify this entry when the list of runs is remade."""
        return self.model.name, self.name, self.algorithm

    @property
    def title(self) -> str:
        return f"{self.model.title}, {self.name}" if self.name else f"New: {self.model.title} {self.algorithm}".strip()


def list_runs(work: Workbench) -> list[RunChoice]:
    """Return every open run, the present model's first, and then the new runs that could be started for comparison."""
    found = []
    for model, workspace in sorted(work.workspaces.items(), key=lambda each: each[0] is not work.model):
        entries = workspace.entries()
        for entry in entries:
            is_current = model is work.model and entry is entries[-1]
            name, parent = entry.lineage.name, entry.lineage.parent
            one_pass = is_one_pass(entry)
            about = brief_description(entry, entries, one_pass)
            found.append(RunChoice(model, name, parent, about, history_in_words(entry, one_pass), is_current))
    return [*found, *alternative_runs(work.workspace.setup)]


def history_in_words(entry: ProjectEntry, one_pass: bool) -> tuple[str, ...]:
    """Return sentences that say where a run branched from its parent, what was changed in it, and where it stands."""
    sentences = []
    if entry.lineage.parent:
        sentences.append(f"Branched from {entry.lineage.parent} {position_in_words(entry.lineage.position, one_pass)}.")
    for change in change_log(entry.segments):
        sentences.append(f"{position_in_words(change.position, one_pass).capitalize()}: {change.description}.")
    if entry.segments:
        sentences.append(f"Now {position_in_words(entry.segments[-1].chains[entry.shown].end, one_pass)}.")
    else:
        sentences.append("Not started.")
    return tuple(sentences)


def brief_description(entry: ProjectEntry, entries: Sequence[ProjectEntry], one_pass: bool) -> str:
    """Return a few words that tell one run from the rest of `entries`, which are all the runs of its model.

    They give its last change that its parent lacks, or else how its setup differs from its parent's or the first run's.
    Failing both, they say where it was copied from its parent, or name its stimuli.
    """
    parent = next((each for each in entries if each.lineage.name == entry.lineage.parent), None)
    inherited = change_log(parent.segments) if parent else []
    own_changes = [change for change in change_log(entry.segments) if change not in inherited]
    if own_changes:
        return own_changes[-1].brief
    reference = parent or min(entries, key=lambda each: (len(each.lineage.name), each.lineage.name))
    if different := setup_differences(entry.setup, reference.setup):
        return different
    return f"a copy {position_in_words(entry.lineage.position, one_pass)}" if parent else entry.setup.data.source


def is_one_pass(entry: ProjectEntry) -> bool:
    """Return whether a saved run's algorithm observes each row once. It is False if the run's settings are invalid."""
    try:
        return entry.setup.algorithm().one_pass
    except InputError:
        return False


def alternative_runs(setup: Setup) -> Iterator[RunChoice]:
    """Yield the other ways to run on the same stimuli: the model's other algorithms, and its family's other models."""
    candidates = []
    if spec := setup.params.spec_for("chooses algorithm"):
        present = dict(setup.params)[spec.name]
        candidates += [RunChoice(setup.model, "", algorithm=word) for word in spec.words if word != present]
    for model in models.REGISTRY.values():
        if model.family == setup.model.family and model is not setup.model:
            candidates.append(RunChoice(model, ""))
    for candidate in candidates:
        try:
            setup_for_choice(setup, candidate).algorithm()
        except InputError:
            continue
        yield candidate


def setup_for_choice(setup: Setup, choice: RunChoice) -> Setup:
    """Return the setup of a new run, which has the stimuli and seed of `setup` but the chosen algorithm or model."""
    if choice.algorithm:
        spec = setup.params.spec_for("chooses algorithm")
        if spec is None:  # the list was made while another model was open
            raise InputError(f"{setup.model.title} has no choice of algorithm.")
        return replace(setup, params=setup.params.changed({spec.name: choice.algorithm}), burn=None)
    return replace(transfer_setup(setup, choice.model), seed=setup.seed, chains=setup.chains)


def same_stimuli(ours: Setup, theirs: Setup) -> bool:
    return ours.data is theirs.data or np.array_equal(ours.data.values, theirs.data.values, equal_nan=True)


def setup_differences(ours: Setup, theirs: Setup) -> str:
    """Say how one run's settings differ from another's, as in 'α = 2, seed 3'. The text is empty if they are alike."""
    phrases = []
    if ours.model is not theirs.model:
        phrases.append(ours.model.title)
    elif changed := changes_in_words(ours.params, theirs.params):
        phrases.append(changed)
    if ours.seed != theirs.seed:
        phrases.append(f"seed {ours.seed}")
    if not same_stimuli(ours, theirs):
        phrases.append("other stimuli")
    return ", ".join(phrases)


class ComparedRun:
    """A copy of one of the two runs that are being compared, which can be moved back and forth freely.

    Up to the position that the original had reached, it repeats the original's changes and forced choices. Beyond that,
    it goes on as the original would.
    """

    def __init__(self, work: Workbench, choice: RunChoice) -> None:
        self.is_new = not choice.name
        if self.is_new:
            self.run = Run(setup_for_choice(work.workspace.setup, choice))
        else:
            self.run = work.workspace_of(choice.model).copy_of_run(choice.name)
        self._furthest = self.run  # this one never goes back, since that would discard the later changes

    def go_to(self, sweep: int | None, steps: int) -> None:
        """Move the run to `steps` decisions after the end of this sweep or, if `sweep` is None, after the start."""
        if sweep is not None:
            self._furthest.until("sweep", max(sweep, 0))
            self.run = self._furthest.branch()
            self.run.chains.go_back_to(sweep)
            steps += self.run.position.decisions
        self._furthest.chains.forward(max(steps - self._furthest.position.decisions, 0))
        self.run = self._furthest.branch()
        self.run.back(max(self.run.position.decisions - steps, 0))

    def step(self, decisions: int) -> None:
        """Move the run on by this many decisions, or back if the number is negative."""
        self.go_to(None, max(self.run.position.decisions + decisions, 0))

    def sweep(self) -> None:
        """Move the run to the end of the next sweep, which for a one-pass algorithm is the end of the run."""
        if self.run.algorithm.one_pass:
            self.go_to(None, UNLIMITED)
        else:
            self.go_to(self.run.position.sweep + 1, 0)


@dataclass(frozen=True)
class ComparedRunSnapshot:
    """Everything that the window shows for one of the two runs that are being compared."""

    views: dict[str, str]  # the title of each view that the run offers, by name
    view: str  # the name of the one that is shown
    content: Content
    decision: Decision | None
    status: str  # where the run stands, in words
    differences: str  # the settings and interventions that this run has and the other does not
    finished: bool


class RunPair:
    """Two runs that are compared side by side.

    If both are Markov chains or both are one-pass, they start at the position that the shorter has reached. Otherwise
    each starts at its own end. A new one-pass run that has no position to match is taken to its end.
    """

    def __init__(self, work: Workbench, chosen: Sequence[RunChoice]) -> None:
        self.sides = [ComparedRun(work, choice) for choice in chosen]
        one_pass = [side.run.algorithm.one_pass for side in self.sides]
        reached = [side.run.position for side in self.sides if not side.is_new]
        if reached and all(one_pass):
            decisions = min(position.decisions for position in reached)
            for side in self.sides:
                side.go_to(None, decisions)
        elif reached and not any(one_pass):
            sweep, step = min((position.sweep, position.step) for position in reached)
            for side in self.sides:
                side.go_to(sweep, step)
        else:
            for side in self.sides:
                if side.is_new and side.run.algorithm.one_pass:
                    side.sweep()

    def snapshots(self, wanted: Sequence[str]) -> list[ComparedRunSnapshot]:
        """Return each run's figure, last decision and status. It shows the view that `wanted` names, or else its first.

        If both runs show the same view of the same stimuli, the places where their figures differ are marked.
        """
        runs = [side.run for side in self.sides]
        offered = [{view.name: view for view in run.setup.views} for run in runs]
        views = [own.get(name) or next(iter(own.values())) for own, name in zip(offered, wanted, strict=True)]
        contents = [
            draw_view(view, partial(scene_for_comparison, run), convergence_of(run.chains).caveat)
            for view, run in zip(views, runs, strict=True)
        ]
        halves = []
        for ours, theirs in ((0, 1), (1, 0)):
            run, other_run = runs[ours], runs[theirs]
            content, other_content = contents[ours], contents[theirs]
            rows = matching_rows(other_run, run) if views[0].name == views[1].name else None
            if isinstance(content, Figure) and isinstance(other_content, Figure) and rows is not None:
                content = with_differences(content, with_items_renumbered(other_content, rows))
            halves.append(
                ComparedRunSnapshot(
                    views={name: view.title for name, view in offered[ours].items()},
                    view=views[ours].name,
                    content=content,
                    decision=run.decision,
                    status=status_in_words(run),
                    differences=run_differences(run, other_run),
                    finished=run.finished,
                )
            )
        return halves


def run_differences(run: Run, other: Run) -> str:
    """Say what `run` has that `other` does not: its different settings, and then what was done to it by hand."""
    others_log = change_log(other.chains.segments)
    phrases = [setup_differences(run.setup, other.setup)]
    for change in change_log(run.chains.segments):
        if change not in others_log and not change.description.startswith(
            "set "
        ):  # the settings cover changed parameters
            phrases.append(change.description)
    return "; ".join(filter(None, phrases))


def status_in_words(run: Run) -> str:
    """Say where a run stands, and add a warning if its chains disagree."""
    status = describe_position(run.chains)
    if not run.algorithm.one_pass:
        status = f"Next: {status}"
    if caveat := convergence_of(run.chains).caveat:
        status += f". {caveat}"
    return status


def scene_for_comparison(run: Run) -> Scene[Algorithm[Any], Any]:
    """Return the run's state and results in the form that views draw from, scrolled to the item last decided on."""
    alone = run.chains.shown if convergence_of(run.chains).forbids_pooling else None
    return scene_of(run.chains, MAX_DRAWS, with_decision=True, alone=alone).scrolled_to(
        run.decision.items if run.decision else ()
    )


def matching_rows(run: Run, other: Run) -> np.ndarray | None:
    """Return, for each of `run`'s rows, the row at which `other` meets the same stimulus, perhaps in another order.

    Return None if the two runs have different stimuli or different numbers of rows.
    """
    ours, theirs = run.algorithm.stimulus_rows, other.algorithm.stimulus_rows
    if len(ours) != len(theirs) or not same_stimuli(run.setup, other.setup):
        return None
    return np.argsort(theirs, kind="stable")[np.argsort(ours, kind="stable").argsort()]
