"""The runs that a board's panels show, which are made when they are first needed and keep pace with the main run."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import NamedTuple

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.board.factors import condition_label, setup_in
from cogsim.board.panel import BRANCH, CHAIN, FITTED_MODEL, MAX_RUNS, Condition, Factor, Panel, Pin, conditions_of
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.following import Follower
from cogsim.engine.params import changes_in_words
from cogsim.engine.replay import change_log
from cogsim.engine.setup import Setup
from cogsim.engine.storage.project import ProjectEntry
from cogsim.errors import InputError

STARTING = "Starting…"


class MainRun(NamedTuple):
    """The run that the user is moving, with its name and the other branches of its model."""

    chains: ChainSet
    name: str = ""
    branches: Sequence[ProjectEntry] = ()


class PanelRun(NamedTuple):
    """One of the runs that a panel shows."""

    condition: Condition
    label: str  # such as 'α = 10'; empty if the panel is across nothing
    chains: ChainSet | None  # None if there is a problem
    alone: int | None = None  # the one chain that is to be shown, if the panel is across chains
    problem: BaseException | None = None  # why there are no chains: an InputError, or a fault in cogsim


@dataclass
class KeptFollower:
    """A follower, with how its last attempt to follow went."""

    follower: Follower
    is_up_to_date: bool = False
    problem: BaseException = field(default_factory=lambda: InputError(STARTING))
    failed_under: Setup | None = None  # the leader's set-up when it failed; it is not tried again until that changes


class BoardRuns:
    """Keeps a run for each condition of each panel, and for each pinned moment. Panels share runs where they can."""

    def __init__(self) -> None:
        self.is_behind = False  # whether `follow` last ran out of time
        self.count = 0  # how many runs it then had to move
        self._pinned: dict[Pin, ChainSet] = {}
        self._followers: dict[tuple[Pin | None, Hashable], KeptFollower] = {}

    def leader_of(self, panel: Panel, main: MainRun) -> ChainSet:
        """Return the run that a panel's runs follow: the main run, or that run as it was when the panel was pinned."""
        if panel.pin is None:
            return main.chains
        if panel.pin not in self._pinned:
            entry = panel.pin.entry
            self._pinned[panel.pin] = ChainSet(entry.setup, entry.segments, entry.shown)
        return self._pinned[panel.pin]

    def pin(self, panel: Panel, pin: Pin, main: MainRun) -> None:
        """Keep copies of a panel's runs for the panel that is pinned now, so that they need not be made again."""
        for condition in self.conditions(panel, main):
            key = self._key(panel, condition, main)
            if key and (kept := self._followers.get((None, key))):
                self._followers[pin, key] = KeptFollower(kept.follower.copy())

    def conditions(self, panel: Panel, main: MainRun) -> list[Condition]:
        """Return what sets each of a panel's runs apart. A panel that is across nothing has one empty condition."""
        return conditions_of(self.factors_of(panel, main))[:MAX_RUNS]

    def factors_of(self, panel: Panel, main: MainRun) -> tuple[Factor, ...]:
        """Return a panel's factors, with the chains, branches or fitted models that there now are as their values."""
        names = [*(entry.lineage.name for entry in main.branches[1 - MAX_RUNS :]), main.name]
        leader = self.leader_of(panel, main)
        fitted = tuple(fit.name for fit in leader.setup.participant.fits) if leader.setup.participant else ("",)
        present = {CHAIN: tuple(range(len(leader))), BRANCH: tuple(names), FITTED_MODEL: fitted}
        return tuple(Factor(factor.name, present.get(factor.name, factor.values)) for factor in panel.across)

    @on_one_thread()
    def follow(self, panels: Iterable[Panel], main: MainRun, seconds: float = math.inf) -> None:
        """Bring the panels' runs to where their leaders are, for about this long at most."""
        wanted = {
            (panel.pin, key): (panel, condition)
            for panel in panels
            for condition in self.conditions(panel, main)
            if (key := self._key(panel, condition, main))
        }
        deadline = perf_counter() + seconds
        for done, (key, (panel, condition)) in enumerate(wanted.items()):
            if key not in self._followers:
                self._followers[key] = KeptFollower(new_follower(panel, condition, main))
            share = (deadline - perf_counter()) / (len(wanted) - done)
            self._follow(self._followers[key], self.leader_of(panel, main), share)
        self.is_behind = not all(self._followers[key].is_up_to_date for key in wanted)
        self.count = len(wanted)

    def _follow(self, kept: KeptFollower, leader: ChainSet, seconds: float) -> None:
        if kept.failed_under is leader.setup:
            return
        kept.failed_under = None
        try:
            kept.is_up_to_date = False
            kept.is_up_to_date = kept.follower.follow(leader, seconds)
        except progress.Cancelled:
            self._give_up(kept, leader, InputError("Cancelled."))
            raise
        except Exception as error:  # one run that fails must not take the others with it
            self._give_up(kept, leader, error)

    @staticmethod
    def _give_up(kept: KeptFollower, leader: ChainSet, problem: BaseException) -> None:
        kept.problem, kept.failed_under, kept.is_up_to_date = problem, leader.setup, True

    def runs_of(self, panel: Panel, main: MainRun) -> list[PanelRun]:
        """Return a panel's runs as they stand. Call `follow` first."""
        leader = self.leader_of(panel, main)
        runs = []
        for condition in self.conditions(panel, main):
            chains: ChainSet | None = leader
            problem: BaseException | None = None
            is_behind = False
            if key := self._key(panel, condition, main):
                kept = self._followers.get((panel.pin, key)) or KeptFollower(Follower())
                chains = None if kept.failed_under else kept.follower.chains
                problem = None if chains else kept.problem
                is_behind = not kept.is_up_to_date
            alone = dict(condition).get(CHAIN)
            if chains and alone is not None:
                alone = min(alone, len(chains) - 1)
            label = condition_label(condition, leader.setup)
            if chains and BRANCH in dict(condition):
                label += what_sets_apart(chains, leader, branch_named(condition, main) is None)
            if chains and is_behind:
                label += " (catching up…)"
            runs.append(PanelRun(condition, label, chains, alone, problem))
        return runs

    def keep_only(self, panels: Iterable[Panel], main: MainRun) -> None:
        """Free the memory of the runs that none of these panels shows."""
        panels = list(panels)
        keys = {(panel.pin, self._key(panel, each, main)) for panel in panels for each in self.conditions(panel, main)}
        self._followers = {key: kept for key, kept in self._followers.items() if key in keys}
        self._pinned = {pin: run for pin, run in self._pinned.items() if pin in [panel.pin for panel in panels]}

    def _key(self, panel: Panel, condition: Condition, main: MainRun) -> Hashable:
        """Return what identifies the follower for a condition. It is empty if the leader itself is to be shown."""
        if branch := branch_named(condition, main):
            return (BRANCH, *branch.segments)
        setup = self.leader_of(panel, main).setup
        own_fit = FITTED_MODEL, setup.participant.own_fit if setup.participant else ""
        varying = tuple(pair for pair in condition if pair[0] not in (CHAIN, BRANCH) and pair != own_fit)
        # The prior that is held across algorithms depends on which others there are.
        spec = setup.params.spec_for("chooses algorithm")
        algorithms = tuple(factor for factor in panel.across if spec and factor.name == spec.name)
        # Two participants may have the same trials and fitted values, but they do not have the same responses.
        return (varying, algorithms, setup.participant) if varying else ()


def branch_named(condition: Condition, main: MainRun) -> ProjectEntry | None:
    """Return the other branch that a condition is of, or None if it is of the main run."""
    name = dict(condition).get(BRANCH)
    return next((entry for entry in main.branches if entry.lineage.name == name), None)


def new_follower(panel: Panel, condition: Condition, main: MainRun) -> Follower:
    if branch := branch_named(condition, main):
        return Follower(history=branch.future or branch.segments or ChainSet(branch.setup).segments)
    return Follower(partial(setup_in, condition, panel.across))


def what_sets_apart(branch: ChainSet, main: ChainSet, is_main: bool) -> str:
    """Return a few words to follow a branch's name, such as ': α = 2', on how it now differs from the main run."""
    if is_main:
        return " (the main run)"
    of_main = change_log(main.segments)
    phrases = [changes_in_words(branch.setup.params, main.setup.params)]
    if branch.setup.seed != main.setup.seed:
        phrases.append(f"seed {branch.setup.seed}")
    if branch.setup.data.digest != main.setup.data.digest:
        phrases.append("other stimuli")
    by_hand = [each for each in change_log(branch.segments) if each.kind == "by hand" and each not in of_main]
    phrases += [each.description for each in by_hand[-1:]]
    return f": {', '.join(filter(None, phrases))}".removesuffix(": ")
