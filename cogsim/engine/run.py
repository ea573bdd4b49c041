"""A run: chains that can be stepped, taken back, changed and saved."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Event
from time import perf_counter
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.engine import events, project, recipe
from cogsim.engine.chain import Chain
from cogsim.engine.decision import Decision
from cogsim.engine.history import Checkpoint, Intervention, Leg, Place, within_budget
from cogsim.engine.integrity import check_records
from cogsim.engine.protocol import UNLIMITED, Algorithm, Scene
from cogsim.engine.setup import Setup, whole
from cogsim.engine.summary import Sample, Summary
from cogsim.errors import InputError, plural
from cogsim.figures import Figure
from cogsim.figures.figure import Plate, composed
from cogsim.files import AnyPath

CHUNK_SECONDS = 0.5  # between reports of progress, at each of which the chains wait for the slowest
GLANCE_SECONDS = 0.024  # between looks at a run that is watched
HANDLED = {"move": "clusters", "flip": "features"}


class Run:
    """The methods from `step` to `save` are public. The rest may change.

    Except under a `watch`, all chains are within the same sweep. Step and Back act on the one on show.
    """

    _sweep_seconds: float  # it sets the length of a chunk, which cannot change a result

    def __init__(self, setup: Setup, legs: Sequence[Leg] = (), shown: int = 0, *, as_saved: bool = False) -> None:
        """`as_saved` makes again what a release allowed, even where the model now objects to it."""
        self.shown = shown
        self._summaries: dict[Any, Summary] = {}
        if legs:
            self.setup = replace(setup, params=legs[-1].params)
            algorithm = self.setup.algorithm()
            self._become(self.setup, legs[:-1], [Chain(algorithm, history) for history in legs[-1].chains])
        else:
            self._become(setup, (), seeded_chains(setup, setup.algorithm(), as_saved))

    @classmethod
    def reopened(cls, entry: project.Entry) -> "Run":
        return cls(entry.setup, entry.legs, entry.shown)

    @classmethod
    def from_file(cls, entry: project.Entry, path: AnyPath) -> "Run":
        """A saved state that cannot be restored shows itself now, rather than on going back."""
        if not entry.legs:
            return cls(entry.setup)
        with project.opening(path), project.distrusted():
            run = cls.reopened(entry)
            histories = [history for leg in entry.legs for history in leg.chains]
            for done, history in enumerate(histories):
                progress.report("Checking the saved run", done, len(histories))
                for checkpoint in filter(None, (*history.checkpoints, history.saved)):
                    run.algorithm.restore(checkpoint.core)
                check_records(history, run.algorithm)
            run.whereabouts()
        return run

    def step(self, choose: int | None = None) -> Decision | None:
        """Make one decision and return it, or None if the run is finished. `choose` forces an option, from 0."""
        if self.finished:
            return None
        if choose is not None:
            self._force(whole("choose", choose))
        self.forward(1)
        return self.decision

    def back(self, decisions: int = 1) -> None:
        """Take back this many decisions, and any change that was made after them."""
        if whole("decisions", decisions):
            self._rewind(decisions=max(0, self.place.decisions - decisions))

    def sweep(self, sweeps: int = 1) -> None:
        """Run every chain on. A sweep under way counts as the first."""
        start = self.place.sweep
        target = start + whole("sweeps", sweeps)
        while self.place.sweep < target and not self.finished:
            progress.report("Sweeping", self.place.sweep - start, sweeps)
            self.sweep_briefly(target - self.place.sweep - 1)  # the last by itself, so that Back has little to replay

    def until(self, event: str, value: float | None = None, *, sweeps: int = events.MOST_SWEEPS) -> bool:
        """Run until an event in the chain on show, but for at most this many sweeps. Returns whether it happened.

        The event is 'birth', 'death', 'split', 'item' with a row from 0, 'sweep' with its number, or a trace's
        name with a value for it to cross.
        """
        return events.await_event(self, event, value, whole("sweeps", sweeps, 1))

    def move(self, item: int, cluster: int | None = None) -> None:
        """Put an item in a cluster or, with None, in a new one. Both count from 0."""
        self._alter("move", item, cluster)

    def flip(self, item: int, feature: int) -> None:
        """Give an item a feature that it lacks, or take away one that it has. Both count from 0."""
        self._alter("flip", item, feature)

    def show_chain(self, index: int) -> None:
        """Choose the chain, from 0, that figures draw and that single decisions and interventions act on."""
        self.shown = whole("chain", index, 0, len(self.chains) - 1)

    def branch(self) -> "Run":
        """A run with the same past, which goes on by itself."""
        return Run.reopened(self.entry())

    def set(self, **changes: Any) -> None:
        """Change parameters. The state is kept and a new range of draws begins, unless one calls for a restart."""
        setup = self.setup.changed(changes)
        changed = setup.params.differences(self.setup.params)
        if not changed:
            return
        algorithm, leg = setup.algorithm(), self.legs[-1]
        live = all(setup.params.specs()[name].control.live for name in changed)
        if not live or algorithm.one_pass or (leg.untouched and not self._past):
            chains = seeded_chains(setup, algorithm)
            if live:
                chains[0].reach(self.place.decisions)
            self._become(setup, (), chains)
        elif not any(setup.params.specs()[name].control.sampled_under for name in changed):
            self._become(setup, self._past, [Chain(algorithm, history) for history in leg.chains])
        elif not leg.untouched:
            self._begin_leg(setup, [Chain.opening(algorithm, chain.checkpoint()) for chain in self.chains])
        elif self._past[-1].params == setup.params:  # changed back on the spot, so nothing happened
            self._become(setup, self._past[:-1], [Chain(algorithm, history) for history in self._past[-1].chains])
        else:
            self._become(setup, self._past, [Chain(algorithm, history) for history in leg.chains])

    def summary(self, burn: int | None = None) -> Summary:
        """Results by name, pooled over chains, from the sweeps since the last change less the first `burn`."""
        summary = self.summary_if_any(burn)
        if summary is None:
            raise InputError(
                f"There is nothing to summarise: {plural(self.sweeps_since_change, 'sweep')} since the start or the "
                f"last change, and {self.burn_in(burn):,} to burn. Run more sweeps first."
            )
        return summary

    def figure(self, name: str | Sequence[str], burn: int | None = None, *, columns: int = 0) -> Any:
        """One of the model's views as the run now stands, or several as one lettered figure in so many columns."""
        return self.exported([name] if isinstance(name, str) else name, whole("columns", columns), burn)

    def save(self, path: AnyPath) -> None:
        """Write a project file, which `cogsim.load` resumes exactly, even in the middle of a sweep."""
        project.write(path, project.Project([self.entry()]))

    def __repr__(self) -> str:
        return f"<{self.setup.model.name} on {self.setup.data.source}, {self.whereabouts()}>"

    @property
    def chain(self) -> Chain:
        return self.chains[self.shown]

    @property
    def algorithm(self) -> Algorithm[Any]:
        return self.chain.algorithm

    @property
    def place(self) -> Place:
        return self.chain.place

    @property
    def finished(self) -> bool:
        return self.chain.finished

    @property
    def decision(self) -> Decision | None:
        """The one that led here."""
        return self.chain.decision

    @property
    def legs(self) -> tuple[Leg, ...]:
        return (*self._past, Leg(self.setup.params, tuple(chain.history for chain in self.chains)))

    @property
    def sweeps_since_change(self) -> int:
        return min(chain.place.sweep for chain in self.chains) - self.chain.history.start.sweep

    def burn_in(self, burn: int | None = None) -> int:
        """It takes in any warm-up, once that is over."""
        burn = self.setup.burn if burn is None else whole("burn", burn)
        return max(self.sweeps_since_change // 2 if burn is None else burn, 0 if self.warming else self._warm_up)

    @property
    def _warm_up(self) -> int:
        return self.algorithm.warm_up(self.chain.history.checkpoints[0].core)

    @property
    def warming(self) -> bool:
        """Whether no sweep so far is of the posterior."""
        return self._warm_up >= max(self.sweeps_since_change, 1)

    def whereabouts(self) -> str:
        """What comes next."""
        cursor = self.algorithm.next_up(self.chain.live.state)
        return cursor if self.algorithm.one_pass else f"sweep {self.place.sweep + 1:,}, {cursor}"

    def entry(self) -> project.Entry:
        last = Leg(self.setup.params, tuple(chain.to_save() for chain in self.chains))
        return project.Entry(self.setup, (*self._past, last), self.shown)

    def forward(self, decisions: int) -> None:
        with self._staying_together():
            self.chain.reach(self.place.decisions + decisions)
        self._bring_all_to(self.place.sweep)

    def sweep_briefly(self, most: int = UNLIMITED, watch: Callable[[bool], bool] | None = None) -> None:
        """At least one sweep, and about as many as fit in a chunk of time.

        `watch` may look at the run every so often, while the chains that are not on show carry on. It is told
        whether the one on show is ahead, and so has time to spare. If it returns False, all come level and stop.
        """
        began, start = perf_counter(), self.place.sweep
        target = start + max(1, min(most, int(CHUNK_SECONDS / self._sweep_seconds)))
        self._bring_all_to(self._sweep_in_sight(target, watch) if watch else target)
        self._sweep_seconds = max((perf_counter() - began) / max(1, self.place.sweep - start), self._sweep_seconds / 8)

    def level(self) -> None:
        """Finish any sweep under way, so that a change finds all chains at the same place."""
        if not self.algorithm.one_pass and any(chain.place.step for chain in self.chains):
            self.sweep()

    def go_to(self, tick: int) -> None:
        """Back to the end of a sweep or, in a one-pass run, to a number of observations."""
        if self.algorithm.one_pass:
            self._rewind(decisions=min(tick, self.place.decisions))
        else:
            self._rewind(sweep=min(tick, self.place.sweep))

    def summary_if_any(self, burn: int | None = None, most: int | None = None) -> Summary | None:
        first, last, start = self.burn_in(burn) + 1, self.sweeps_since_change, self.chain.history.start.sweep
        one_pass = self.algorithm.one_pass
        if first > last and not one_pass:
            return None
        key = (self.place.decisions if one_pass else (first, last), most)
        if key not in self._summaries:
            histories = self.legs[-1].chains
            sample = Sample([h.traces for h in histories], [h.draws for h in histories], first, last, start, most)
            if not one_pass and sample.empty:
                return None
            span = f"sweeps {start + first:,}–{start + last:,}" if last > first else f"sweep {start + last:,}"
            caption = f"{'Still cooling' if self.warming else 'Posterior'}: {plural(len(histories), 'chain')}, {span}"
            with on_one_thread():
                results = self.algorithm.summarise(self.chain.live.state, sample)
            self._summaries = {key: Summary(results, sample, self._state_caption() if one_pass else caption)}
        return self._summaries[key]

    def scene(self, most: int | None = None, decision: bool = False, burn: int | None = None) -> Scene:
        """`most` limits the draws behind the summary; `decision` lets views point at the last one."""
        summarise, state = partial(self.summary_if_any, burn, most), self.chain.live.state
        return Scene(self.algorithm, state, summarise, self.decision if decision else None, self._state_caption())

    def exported(
        self, views: Sequence[str], columns: int = 0, burn: int | None = None, near: int = 0
    ) -> Figure | Plate:
        """With its recipe, from all the draws, and with nothing pointed at. `near` is the row to keep in sight."""
        scene, entry = replace(self.scene(burn=burn), near=near), self.entry()
        entry = entry if burn is None else replace(entry, setup=replace(entry.setup, burn=burn))
        figure = composed([self.setup.view(name).figure(scene) for name in views], columns)
        layout = {"views": list(views), "columns": columns, "near": int(near)}
        return replace(figure, recipe=recipe.of_run(entry, self.algorithm, scene.summary, layout))

    def _state_caption(self) -> str:
        place = self.place
        if self.algorithm.one_pass:
            return f"{self.algorithm.standing} after {self.algorithm.extent_of(place.decisions)}"
        when = f"during sweep {place.sweep + 1:,}" if place.step else f"after sweep {place.sweep:,}"
        return f"One sample: chain {self.shown + 1}, {when if place.decisions else 'at the start'}"

    def _become(self, setup: Setup, past: Sequence[Leg], chains: Sequence[Chain]) -> None:
        self.setup, self._past, self.chains = setup, tuple(past), list(chains)
        self.shown = min(self.shown, len(chains) - 1)
        self._summaries = {}
        self._sweep_seconds = GLANCE_SECONDS  # the last pace may no longer hold

    def _begin_leg(self, setup: Setup, chains: Sequence[Chain]) -> None:
        """A burn-in that was chosen belongs to the range of draws that it was chosen for."""
        self._become(replace(setup, burn=None), within_budget(self.legs), chains)

    def _bring_all_to(self, sweep: int) -> None:
        behind = [chain for chain in self.chains if chain.place.sweep < sweep]
        with self._staying_together():
            progress.side_by_side([partial(chain.reach, sweep=sweep) for chain in behind])

    def _sweep_in_sight(self, target: int, watch: Callable[[bool], bool]) -> int:
        """Returns the sweep that the foremost chain reached."""
        others = [chain for chain in self.chains if chain is not self.chain]
        stride, enough = GLANCE_SECONDS / self._sweep_seconds, Event()  # in sweeps

        def in_sight() -> None:
            """It keeps near the hindmost, or it would have nothing to show while that one caught up."""
            while self.place.sweep < target and not (self.finished or enough.is_set()):
                lead = self.place.sweep - min(chain.place.sweep for chain in self.chains)
                self.chain.go_on(stride if lead < 2 * stride + 1 else stride / 3, target)
                if not watch(any(chain.place.sweep < self.place.sweep for chain in others)):
                    enough.set()

        def out_of_sight(chain: Chain) -> None:
            progress.give_way()
            while chain.place.sweep < target and not enough.is_set():
                chain.reach(sweep=min(target, chain.place.sweep + math.ceil(2 * stride)))

        with self._staying_together():
            progress.side_by_side([in_sight, *(partial(out_of_sight, chain) for chain in others)])
        return max(chain.place.sweep + bool(chain.place.step) for chain in self.chains)

    @contextmanager
    def _staying_together(self) -> Iterator[None]:
        """If a chain fails, or Ctrl-C is pressed, those that got ahead come back."""
        try:
            yield
        except BaseException:
            last = min(chain.place.sweep for chain in self.chains)
            with progress.watching(lambda *_: None):  # this part cannot be cancelled
                self.chains = [
                    chain.rewound(sweep=last) if chain.place.sweep > last else chain for chain in self.chains
                ]
            raise

    def _force(self, option: int) -> None:
        trial = Chain.opening(self.algorithm, self.chain.checkpoint())
        trial.reach(self.place.decisions + 1)
        decision = trial.decision
        if decision is None or not decision.open_options:
            raise InputError(f"The next decision ({decision and decision.subject}) has no options to choose from.")
        if option not in decision.open_options:
            possible = [f"{row} ({decision.options[row]})" for row in decision.open_options]
            raise InputError(f"choose must be one of {', '.join(possible)}; not {option}.")
        said = f"forced '{decision.options[option]}' at '{decision.subject}'"
        forced = Intervention(self.place.decisions, "choose", (option,), said)
        if self.algorithm.one_pass:  # it has no draws to keep apart
            self.chain.history = replace(self.chain.history, interventions=(*self.chain.history.interventions, forced))
        else:
            self._intervene(forced, self.chain.checkpoint())

    def _alter(self, verb: str, item: int, part: int | None) -> None:
        algorithm, state = self.algorithm, self.chain.live.state
        if algorithm.by_hand != verb:
            raise InputError(f"To {verb} by hand needs a Markov chain over {HANDLED[verb]}, which this run is not.")
        item, parts = whole("item", item, 0, len(algorithm.data) - 1), algorithm.parts(state).tolist()
        name, own = algorithm.data.item(item), algorithm.parts(state, item).tolist()
        fresh = min({*range(len(parts) + 1)} - {*parts}) if verb == "move" else None
        part = whole(algorithm.part, fresh if part is None else part)
        if part not in (*parts, fresh):
            raise InputError(f"There is no {algorithm.part} {part}, counting from 0. Those in use are {parts}.")
        if verb == "move" and part in own:
            return
        did = "moved {} to {}" if verb == "move" else "took {1} from {0}" if part in own else "gave {1} to {0}"
        said = did.format(name, f"{algorithm.part} {part + 1}")
        altered = replace(self.chain.checkpoint(), core=algorithm.altered(state, item, part))
        self._intervene(Intervention(self.place.decisions, verb, (item, part), said), altered)

    def _intervene(self, intervention: Intervention, start: Checkpoint) -> None:
        chains = [Chain.opening(self.algorithm, chain.checkpoint()) for chain in self.chains]
        chains[self.shown] = Chain.opening(self.algorithm, start, intervention)
        self._begin_leg(self.setup, chains)

    def _rewind(self, decisions: int = UNLIMITED, sweep: int = UNLIMITED) -> None:
        """Take the chain on show back to a place, and the others to the start of its sweep."""
        legs = list(self.legs)
        while len(legs) > 1 and legs[-1].undone_by(self.shown, decisions, sweep):
            legs.pop()
        leg = legs.pop()
        setup = replace(self.setup, params=leg.params)
        algorithm = self.algorithm if leg.params == self.setup.params else setup.algorithm()
        chains = self.chains[:] if len(legs) == len(self._past) else [Chain(algorithm, h) for h in leg.chains]
        shown = chains[self.shown] = chains[self.shown].rewound(decisions, sweep)

        def follow(index: int) -> None:
            chains[index] = chains[index].rewound(sweep=shown.place.sweep)

        others = [index for index in range(len(chains)) if index != self.shown]
        ahead = [index for index in others if chains[index].place.sweep > shown.place.sweep or sweep != UNLIMITED]
        progress.side_by_side([partial(follow, index) for index in ahead])
        same_draws = len(legs) == len(self._past) and shown.place.sweep == self.place.sweep and not algorithm.one_pass
        summaries = self._summaries if same_draws else {}
        self._become(setup, legs, chains)
        self._summaries = summaries
        self._bring_all_to(self.place.sweep)  # a stretch that is sampled afresh may end in a later sweep
        if self._past and any(c.history.forced and c.place == c.history.start for c in self.chains):
            # Another chain has come back to before its forced choice, which goes with that decision.
            here, (*past, leg) = self.place.decisions, self._past
            self._become(self.setup, past, [Chain(algorithm, history) for history in leg.chains])
            self.forward(here - self.place.decisions)


def seeded_chains(setup: Setup, algorithm: Algorithm[Any], as_saved: bool = False) -> list[Chain]:
    if algorithm.objection and not as_saved:
        raise algorithm.objection
    seeds = np.random.SeedSequence(setup.seed).spawn(1 if algorithm.one_pass else setup.chains)
    return [Chain.seeded(algorithm, seed) for seed in seeds]
