"""A run as it was at one moment, from which the panels of an exported figure are drawn."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cogsim.analysis import draws_used
from cogsim.analysis.blas import on_one_thread
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.convergence import SETTLED_ESS, SETTLED_RHAT, Convergence, convergence_of, format_rhat
from cogsim.engine.params import changes_in_words
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.scenes import figure_with_caveat, scene_of
from cogsim.engine.storage import recipe
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import ProjectEntry, entry_of
from cogsim.engine.summary import Summary
from cogsim.errors import InputError, plural
from cogsim.figures import Figure
from cogsim.figures.comparing import with_items_renumbered
from cogsim.figures.sources import Drawing, Source, TableWriter
from cogsim.figures.view_options import ViewOptions

MAX_DRAWINGS_KEPT = 32
MAX_DRAWS_IN_A_FRAME = 256  # from each chain, for the summary in each frame of an animation


def identity_of(chains: ChainSet) -> tuple[object, ...]:
    """Return the objects that a run replaces whenever it moves or is changed."""
    return chains.setup, *(chain.history for chain in chains)


class RunMoment(Source):
    """A run at one moment, whatever the run does next. `burn` overrides its burn-in.

    While the run itself is still there, its results are used. Once it has moved, a copy is resumed from the history.
    """

    def __init__(self, run: ChainSet | ProjectEntry, burn: int | None = None) -> None:
        entry = run if isinstance(run, ProjectEntry) else entry_of(run)
        self.entry = entry if burn is None else replace(entry, setup=replace(entry.setup, burn=burn))
        self.title = entry.setup.model.title
        self.tables = entry.tables
        self.has_edits = any(segment.edit for segment in entry.segments)
        self._chains = None if isinstance(run, ProjectEntry) else run
        self._identity = identity_of(self._chains) if self._chains else (entry,)  # kept, so that no id is used again
        self._where_chains_were = self._identity
        self._key = (*map(id, self._identity), entry.shown, self.entry.setup.burn)
        self._drawings: dict[Hashable, Drawing] = {}
        self._frame_settings: tuple[int | None, bool] = None, False  # the most draws, and whether to mark the decision

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunMoment) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def chains(self) -> ChainSet:
        """The chains at this moment. They must not be moved."""
        if (
            self._chains is None
            or self._chains.shown != self.entry.shown
            or list(map(id, identity_of(self._chains))) != list(map(id, self._where_chains_were))
        ):
            self._chains = ChainSet(self.entry.setup, self.entry.segments, self.entry.shown)
            self._where_chains_were = identity_of(self._chains)
        return self._chains

    @property
    def views(self) -> Mapping[str, str]:
        return {view.name: view.title for view in self.entry.setup.views}

    def _convergence(self) -> Convergence:
        return convergence_of(self.chains, self.entry.setup.burn)

    def draw(self, view: str, options: ViewOptions, chain: int | None, row_in_view: int) -> Drawing:
        key = view, options, chain, row_in_view
        if key not in self._drawings:
            if len(self._drawings) >= MAX_DRAWINGS_KEPT:
                del self._drawings[next(iter(self._drawings))]
            self._drawings[key] = self._draw(view, options, chain, row_in_view)
        return self._drawings[key]

    @on_one_thread()
    def _draw(self, view: str, options: ViewOptions, chain: int | None, row_in_view: int) -> Drawing:
        chains, (max_draws, with_decision) = self.chains, self._frame_settings
        if chain is not None and chain not in range(len(chains)):
            raise InputError(f"The run has {plural(len(chains), 'chain')}, so there is no chain {chain + 1}.")
        scene = scene_of(chains, max_draws, with_decision, self.entry.setup.burn, chain)
        row_in_view = next(iter(scene.items.tolist()), min(row_in_view, max(len(chains.algorithm.data) - 1, 0)))
        scene = replace(scene, options=options, row_in_view=row_in_view)
        caveat = (lambda: "") if max_draws else (lambda: self._convergence().caveat)
        with draws_used.collecting() as counts:
            figure, summary = figure_with_caveat(chains.setup.view(view), scene, caveat)
        if summary is None or chains.algorithm.one_pass or max_draws:
            return Drawing(figure, self._about)
        return Drawing(figure, self._about, min([draw_count(summary), *counts]), doubt_about(self._convergence()))

    @property
    def _about(self) -> str:
        """A sentence on the model, its data and the parameters that are not at their defaults. It names no file."""
        setup = self.entry.setup
        data = "" if setup.data.origin.is_private else f" ({setup.data.source})"
        on_data = f", on {plural(len(setup.data), 'item')}{data}" if setup.data.values.size else ""
        changes = changes_in_words(setup.params, setup.model.params())
        return f"Model: {self.title}{on_data}{f', with {changes}' if changes else ''}"

    def chains_to_show(self, view: str) -> Sequence[int | None]:
        is_pooled = self.entry.setup.view(view).pools_chains and self.draw(view, ViewOptions(), None, 0).draws > 0
        return range(len(self.chains)) if is_pooled and self._convergence().forbids_pooling else [None]

    def in_stimulus_order(self, figure: Figure) -> Figure:
        rows = np.argsort(self.chains.algorithm.stimulus_rows, kind="stable").argsort()
        return figure if np.array_equal(rows, np.arange(len(rows))) else with_items_renumbered(figure, rows)

    def recipe_contents(self, write_table: TableWriter) -> Json:
        summary = summary_if_any(self.chains, self.entry.setup.burn)
        return recipe.contents_of(self.entry, self.chains.algorithm, summary, write_table)

    def _counts_decisions(self, by_decision: bool) -> bool:
        return by_decision or self.chains.algorithm.one_pass or self.chains.position.sweep == 0

    def frame_count(self, by_decision: bool) -> int:
        position = self.chains.position
        return 1 + (position.decisions if self._counts_decisions(by_decision) else position.sweep)

    def frames(self, count: int, by_decision: bool) -> Iterator[Source]:
        """The frames come from last to first, since going back retraces any changes that were made during the run."""
        end = self.frame_count(by_decision) - 1
        positions = np.arange(end + 1 - count, end + 1).clip(0) if by_decision else np.linspace(0, end, count).round()
        chains = ChainSet(self.entry.setup, self.entry.segments, self.entry.shown)
        earlier = positions.astype(int).tolist()
        if not by_decision:  # the last frame is the figure itself, with all its draws
            earlier.pop()
            yield self
        for position in reversed(earlier):
            if self._counts_decisions(by_decision):
                chains.rewind(decisions=min(position, chains.position.decisions))
            else:
                chains.go_back_to(position)
            frame = RunMoment(chains)
            frame._frame_settings = MAX_DRAWS_IN_A_FRAME, by_decision
            yield frame


def draw_count(summary: Summary) -> int:
    return len(summary.sample.sweeps) * len(summary.sample.draw_series)


def doubt_about(convergence: Convergence) -> str:
    """Return a sentence that says that the chains have not settled, or '' if they have."""
    if convergence.is_settled:
        return ""
    found = ""
    if convergence.rhat and convergence.ess:
        found = f": R-hat is {format_rhat(convergence.rhat)} and the effective sample size is {convergence.ess:,.0f}"
        found += f", against {SETTLED_RHAT} and {SETTLED_ESS}"
    return f"The chains have not settled{found}. Settle the run, and take the panel again."
