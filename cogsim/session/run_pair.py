"""Two runs side by side, stepped together. They are copies, so nothing is lost by it. The worker's, with no Qt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cogsim import models
from cogsim.engine.decision import Decision
from cogsim.engine.protocol import UNLIMITED, Model, Scene
from cogsim.engine.replay import changes_in_words, log_of, place_in_words
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of, whereabouts
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import Entry
from cogsim.errors import InputError
from cogsim.figures import Figure
from cogsim.figures.pointing import renumbered, with_differences
from cogsim.session.snapshot import MOST_DRAWS, Content, drawn
from cogsim.session.workbench import Workbench, brought_over


class Listed(NamedTuple):
    """A run in the tree or, with no name, one that could be started on the present stimuli."""

    model: Model
    name: str
    parent: str = ""
    about: str = ""
    log: tuple[str, ...] = ()
    in_hand: bool = False
    algorithm: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.model.name, self.name, self.algorithm

    @property
    def title(self) -> str:
        return f"{self.model.title}, {self.name}" if self.name else f"New: {self.model.title} {self.algorithm}".strip()


def listing(work: Workbench) -> list[Listed]:
    """The present model's first."""
    found = []
    for model, bench in sorted(work.benches.items(), key=lambda each: each[0] is not work.model):
        for entry in (entries := bench.entries()):
            log, one_pass, kin = log_of(entry.legs), is_one_pass(entry), entry.lineage
            said = [f"{place_in_words(each.place, one_pass).capitalize()}: {each.said}." for each in log]
            origin = [f"Branched from {kin.parent} {place_in_words(kin.place, one_pass)}."] * bool(kin.parent)
            end = (
                f"Now {place_in_words(entry.legs[-1].chains[entry.shown].end, one_pass)}."
                if entry.legs
                else "Not started."
            )
            parent = next((each for each in entries if each.lineage.name == kin.parent), None)
            own = [each.brief for each in log if not parent or each not in log_of(parent.legs)][-1:]
            eldest = parent or min(entries, key=lambda each: (len(each.lineage.name), each.lineage.name))
            usual = f"a copy {place_in_words(kin.place, one_pass)}" if parent else entry.setup.data.source
            about = ", ".join(own) or differences(entry.setup, eldest.setup) or usual
            in_hand = model is work.model and entry is entries[-1]
            found.append(Listed(model, kin.name, kin.parent, about, (*origin, *said, end), in_hand))
    return [*found, *alternatives(work.bench.setup)]


def is_one_pass(entry: Entry) -> bool:
    try:
        return entry.setup.algorithm().one_pass
    except InputError:
        return False


def alternatives(setup: Setup) -> Iterator[Listed]:
    spec = setup.params.specs().get("algorithm")
    others = (
        [Listed(setup.model, "", algorithm=word) for word in spec.words if word != dict(setup.params)[spec.name]]
        if spec
        else []
    )
    others += [
        Listed(m, "") for m in models.REGISTRY.values() if m.family == setup.model.family and m is not setup.model
    ]
    for other in others:
        try:
            started_from(setup, other).algorithm()
            yield other
        except InputError:
            pass


def started_from(setup: Setup, listed: Listed) -> Setup:
    if listed.algorithm:
        return replace(setup, params=setup.params.changed({"algorithm": listed.algorithm}), burn=None)
    return replace(brought_over(setup, listed.model), seed=setup.seed, chains=setup.chains)


def same_stimuli(ours: Setup, theirs: Setup) -> bool:
    return ours.data is theirs.data or np.array_equal(ours.data.values, theirs.data.values, equal_nan=True)


def differences(ours: Setup, theirs: Setup) -> str:
    """What is particular to ours."""
    said = [ours.model.title] if ours.model is not theirs.model else [changes_in_words(ours.params, theirs.params)]
    said += [f"seed {ours.seed}"] * (ours.seed != theirs.seed) + ["other stimuli"] * (not same_stimuli(ours, theirs))
    return ", ".join(filter(None, said))


class Side:
    """Up to where the run had got it follows that run's changes. Beyond, it goes on as the run would."""

    def __init__(self, work: Workbench, listed: Listed) -> None:
        entry = work.bench_of(listed.model).reopened(listed.name) if listed.name else None
        self._furthest = self.run = entry or Run(started_from(work.bench.setup, listed))
        self.fresh = entry is None

    def go_to(self, sweep: int | None, steps: int) -> None:
        """To so many decisions past the end of a sweep or, with None, past the start."""
        if sweep is not None:
            self._furthest.until("sweep", max(sweep, 0))
            self.run = self._furthest.branch()
            self.run.chains.go_back_to(sweep)
            steps += self.run.place.decisions
        self._furthest.chains.forward(max(steps - self._furthest.place.decisions, 0))
        self.run = self._furthest.branch()
        self.run.back(max(self.run.place.decisions - steps, 0))

    def step(self, decisions: int) -> None:
        self.go_to(None, max(self.run.place.decisions + decisions, 0))

    def sweep(self) -> None:
        self.go_to(None, UNLIMITED) if self.run.algorithm.one_pass else self.go_to(self.run.place.sweep + 1, 0)


@dataclass(frozen=True)
class Half:
    views: dict[str, str]
    view: str
    content: Content
    decision: Decision | None
    whereabouts: str
    particular: str
    finished: bool


class Pair:
    def __init__(self, work: Workbench, chosen: Sequence[Listed]) -> None:
        """Two of a kind begin where the shorter ends. Otherwise each is at its own end."""
        self.sides = [Side(work, listed) for listed in chosen]
        kinds, places = (
            {side.run.algorithm.one_pass for side in self.sides},
            [s.run.place for s in self.sides if not s.fresh],
        )
        place = min(places, key=lambda each: each.decisions if True in kinds else each[1:], default=None)
        for side in self.sides:
            if place and len(kinds) == 1:
                side.go_to(None, place.decisions) if True in kinds else side.go_to(place.sweep, place.step)
            elif side.fresh and side.run.algorithm.one_pass:
                side.sweep()

    def pictured(self, wanted: Sequence[str]) -> list[Half]:
        """A side that lacks the view that is wanted shows its first."""
        runs = [side.run for side in self.sides]
        offered = [{view.name: view for view in run.setup.views} for run in runs]
        views = [own.get(name) or next(iter(own.values())) for own, name in zip(offered, wanted, strict=True)]
        contents = [drawn(view, partial(in_sight, run)) for view, run in zip(views, runs, strict=True)]
        halves = []
        for ours, theirs in ((0, 1), (1, 0)):
            run, content, other = runs[ours], contents[ours], contents[theirs]
            rows = counterparts(runs[theirs], run) if views[0].name == views[1].name else None
            if isinstance(content, Figure) and isinstance(other, Figure) and rows is not None:
                content = with_differences(content, renumbered(other, rows))
            own = [
                each.said
                for each in log_of(run.chains.segments)
                if each not in log_of(runs[theirs].chains.segments) and each.said[:4] != "set "
            ]
            particular = "; ".join(filter(None, [differences(run.setup, runs[theirs].setup), *own]))
            titles = {name: view.title for name, view in offered[ours].items()}
            where = "Next: " * (not run.algorithm.one_pass) + whereabouts(run.chains)
            apart = max((each["rhat"] or 0 for each in run_report.diagnostics(run).values()), default=0)
            where += f". Its chains disagree: R-hat is {apart:.2f}" * run_report.chains_disagree(apart)
            halves.append(Half(titles, views[ours].name, content, run.decision, where, particular, run.finished))
        return halves


def in_sight(run: Run) -> Scene:
    return scene_of(run.chains, MOST_DRAWS, decision=True).turned_to(run.decision.items if run.decision else ())


def counterparts(run: Run, other: Run) -> np.ndarray | None:
    """The other's row for each of this run's, if they meet the same stimuli in any order."""
    ours, theirs = run.algorithm.stimulus_rows, other.algorithm.stimulus_rows
    if len(ours) != len(theirs) or not same_stimuli(run.setup, other.setup):
        return None
    return np.argsort(theirs, kind="stable")[np.argsort(ours, kind="stable").argsort()]
