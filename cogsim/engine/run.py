"""A run, as Python programs use it: chains that can be stepped, taken back, changed, summarised and saved."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from cogsim.engine import convergence, edits, events, interventions, playback, posterior, scenes, settling
from cogsim.engine.chain import Chain
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.decision import Decision
from cogsim.engine.exported import exported
from cogsim.engine.following import Follower
from cogsim.engine.given_data import inputs_from, stimuli_from
from cogsim.engine.history import Position, Segment
from cogsim.engine.protocol import Algorithm
from cogsim.engine.run_moment import RunMoment
from cogsim.engine.setup import Setup, checked_integer
from cogsim.engine.storage import project
from cogsim.engine.summary import Summary
from cogsim.engine.variations import varied
from cogsim.errors import InputError
from cogsim.figures.composition import Composition, FigurePanel, Shown, composition_of_views
from cogsim.files import AnyPath


class Run:
    """A model running on data, as `cogsim.start` and `cogsim.load` return it.

    Its methods are the public interface, which docs/reference.md describes. Its properties may change between releases.
    """

    def __init__(
        self, setup: Setup, segments: Sequence[Segment] = (), shown: int = 0, *, as_saved: bool = False
    ) -> None:
        self.chains = ChainSet(setup, segments, shown, as_saved=as_saved)

    def step(self, choose: int | None = None) -> Decision | None:
        """Make one step of inference and return its explanation, or None if the run is finished.

        `choose` is the index, from 0, of an option that the step is forced to take.
        """
        if self.finished:
            return None
        if choose is not None:
            interventions.force_next_choice(self.chains, checked_integer("choose", choose))
        self.chains.forward(1)
        return self.decision

    def back(self, decisions: int = 1) -> None:
        """Take back this many steps of inference, and any change that was made after them."""
        if checked_integer("decisions", decisions):
            self.chains.rewind(decisions=max(0, self.position.decisions - decisions))

    def sweep(self, sweeps: int = 1) -> None:
        """Run every chain for this many more sweeps. A sweep that is under way counts as the first."""
        playback.run_sweeps(self.chains, checked_integer("sweeps", sweeps))

    def until(self, event: str, value: float | None = None, *, sweeps: int | None = None) -> bool:
        """Run until an event in the shown chain, but for at most this many sweeps. Returns whether it happened.

        The event is 'change', 'birth', 'death', 'split', 'exchange', 'item' with a row from 0, 'sweep' with its number,
        or a trace's name with a value for it to cross. It may also be 'settled', which is about all the chains. By
        default that gets a budget of work, and the others get 1,000 sweeps. 'change' gets 100 at most.
        """
        limit = None if sweeps is None else checked_integer("sweeps", sweeps, 1)
        if event == "settled":
            return settling.run_until_settled(self.chains, limit)
        return events.run_until_event(self.chains, event, value, limit or events.MAX_SWEEPS)

    def move(self, item: int, cluster: int | None = None) -> None:
        """Put an item in a cluster or, with None, in a new one. Both count from 0."""
        interventions.move_or_flip(self.chains, "move", item, cluster)

    def flip(self, item: int, feature: int) -> None:
        """Give an item a feature that it lacks, or take away one that it has. Both count from 0."""
        interventions.move_or_flip(self.chains, "flip", item, feature)

    def show_chain(self, index: int) -> None:
        """Choose the chain, from 0, that figures draw and that single decisions and interventions act on."""
        self.chains.shown = checked_integer("chain", index, 0, len(self.chains) - 1)

    def branch(self) -> "Run":
        """Return a new run that has the same past as this one, and goes on independently of it."""
        entry = project.entry_of(self.chains)
        return Run(entry.setup, entry.segments, entry.shown)

    def across(self, name: str, values: Iterable[Any]) -> list["Run"]:
        """Return a run for each value of a parameter, of "algorithm" or of "seed", which differs in that alone.

        Each has had its value from the start, and has gone as far as this run, with the same edits and changes of other
        parameters. Across algorithms, any part of the prior that one would learn and another could not is held for all.
        """
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"across needs a list of values for {name}, not '{values}'.")
        listed = [value.tolist() if isinstance(value, np.ndarray | np.generic) else value for value in values]
        runs = []
        for value in listed:
            follower = Follower(partial(varied, name=name, value=value, values=listed))
            follower.follow(self.chains)
            assert follower.chains is not None
            runs.append(Run(follower.chains.setup, follower.chains.segments, follower.chains.shown))
        return runs

    def set(self, **changes: Any) -> None:
        """Change parameters during the run.

        The chains keep their states, and summaries then use only the draws made after the change. The run restarts
        instead if one of the parameters cannot be changed live.
        """
        self.chains.change_parameters(changes)

    def edit(
        self,
        data: Any,
        *,
        inputs: Mapping[str, Any] | None = None,
        rows: Sequence[int] | None = None,
        keep_estimates: bool = False,
    ) -> None:
        """Give the run other stimuli, in any form that `cogsim.start` takes. The items that remain keep their state.

        Items are matched by their names, or else by position, unless `rows` gives the row from 0 that each had before,
        with -1 for one that is new. Summaries then use only the draws made after the edit. A learner that takes trials
        in order goes back to the first that changed. `inputs` replaces all the further tables, if it is given. With
        `keep_estimates`, a prior that was estimated from the stimuli is not estimated again, which is quicker.
        """
        model = self.setup.model
        tables = None if inputs is None else inputs_from(model, inputs)
        edits.edit_stimuli(self.chains, stimuli_from(model, data), tables, rows, keep_estimates)

    def summary(self, burn: int | None = None, *, chain: int | None = None) -> Summary:
        """Return the model's results by name, pooled over all the chains, or from one `chain` alone, counting from 0.

        They come from the sweeps since the last change, without the first `burn`, which by default is half of them.
        If the pooled chains disagree, it gives a `ConvergenceWarning`.
        """
        if chain is not None:
            return posterior.summary_of(self.chains, burn, checked_integer("chain", chain, 0, len(self.chains) - 1))
        summary = posterior.summary_of(self.chains, burn)
        if disagreement := convergence.convergence_of(self.chains, burn).describe_disagreement():
            advice = "Each run.until('settled') runs them further, and run.summary(chain=0) gives one chain's results."
            warnings.warn(f"{disagreement} {advice}", convergence.ConvergenceWarning, stacklevel=2)
        return summary

    def diagnostics(self, burn: int | None = None) -> dict[str, Any]:
        """Return how well the chains have mixed, as `cogsim run --json` reports it. A one-pass run gives {}."""
        return convergence.diagnostics_report(self.chains, burn)

    def figure(
        self,
        name: str | Sequence[str],
        burn: int | None = None,
        *,
        columns: int = 0,
        chain: int | Literal["all"] | None = None,
    ) -> Any:
        """Draw one of the model's figures as the run now stands, or several as lettered panels.

        `burn` is the number of sweeps to discard, as in `summary`. `columns` is how many panels stand side by side, and
        0 leaves that to cogsim. `chain`, from 0, draws that chain alone, and 'all' pools even those that disagree.
        """
        views = list(map(str, name)) if isinstance(name, Iterable) and not isinstance(name, str) else [str(name)]
        moment = RunMoment(self.chains, None if burn is None else checked_integer("burn", burn))
        columns = checked_integer("columns", columns)
        if chain is None:
            return exported(composition_of_views(moment, views, columns))
        alone = None if chain == "all" else checked_integer("chain", chain, 0, len(self.chains) - 1)
        return exported(Composition(tuple(FigurePanel((Shown(moment, view, chain=alone),)) for view in views), columns))

    def save(self, path: AnyPath) -> None:
        """Write a project file, which `cogsim.load` resumes exactly, even in the middle of a sweep."""
        project.write(path, project.Project([project.entry_of(self.chains)]))

    def __repr__(self) -> str:
        return f"<{self.setup.model.name} on {self.setup.data.source}, {scenes.describe_position(self.chains)}>"

    def _repr_png_(self) -> bytes:
        """Show the run in a notebook, by the first of its model's views."""
        return bytes(self.figure(self.setup.views[0].name)._repr_png_())

    @property
    def unchecked_summary(self) -> Summary:
        """The pooled results, with no check of the chains, for cogsim's own code that reports R-hat in its own way."""
        return posterior.summary_of(self.chains)

    @property
    def setup(self) -> Setup:
        return self.chains.setup

    @property
    def algorithm(self) -> Algorithm[Any]:
        return self.chains.algorithm

    @property
    def chain(self) -> Chain:
        """The chain that is shown: the one that figures draw and that single decisions act on."""
        return self.chains.shown_chain

    @property
    def position(self) -> Position:
        return self.chain.position

    @property
    def finished(self) -> bool:
        return self.chain.finished

    @property
    def decision(self) -> Decision | None:
        """The explanation of the step of inference that led to the present state."""
        return self.chain.decision
