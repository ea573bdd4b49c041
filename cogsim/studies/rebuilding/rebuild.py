"""Computing a saved figure's or project's results again, and saying whether they match the original's.

They are computed from its *recipe*, which is the record in its file of how it was made.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cogsim import models, progress
from cogsim.board.exporting import exported_panels
from cogsim.board.panel import Panel
from cogsim.board.runs import BoardRuns, MainRun
from cogsim.board.storage import panel_from_json
from cogsim.data.io.report import translating_parse_errors
from cogsim.data.legacy_roles import upgrade_stimuli
from cogsim.engine.edits import edit_stimuli
from cogsim.engine.following import DEFAULT_SWEEPS
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.replay import Action, RecordedEdit, actions_of, edits_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import exported_figure
from cogsim.engine.setup import Setup, checked_integer
from cogsim.engine.storage import project
from cogsim.engine.storage.agreement import Agreement, agreement
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import entry_of
from cogsim.engine.storage.result_sums import ResultSums, result_sums_of
from cogsim.errors import InputError, quoted_list, validated
from cogsim.figures import Figure
from cogsim.figures.figure import MultiPanelFigure
from cogsim.figures.page import PageSettings
from cogsim.files import AnyPath
from cogsim.studies import replications, running
from cogsim.studies.declaration import Declaration
from cogsim.studies.rebuilding.format_1 import study_from_format_1
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe
from cogsim.studies.rebuilding.withheld_data import OfferedData
from cogsim.studies.replications.replication import Findings
from cogsim.studies.results import OutputNames, Results
from cogsim.studies.study import Study

BeforeWork = Callable[[Run | OutputNames], object]
OTHER_SEEDS_LABEL = "Trying other seeds, to gauge the Monte Carlo error"
# What the verdict adds to "The results match the original's", for each kind of agreement.
AGREEMENT_PHRASES = {
    "exact": "",
    "rounding": ", apart from rounding on another processor",
    "Monte Carlo error": " within Monte Carlo error, but not draw for draw, as happens on another processor",
}
MANUAL_ACTIONS = ("step", "move", "flip")  # the actions in which the user forced a choice or edited the state
RECIPE_ACTIONS: dict[str, Callable[..., Any]] = {  # the only actions that a recipe can perform on a run
    "sweep": Run.sweep,
    "until": lambda run, event, sweep: run.until("sweep", sweep),
    "forward": lambda run, decisions: run.chains.forward(checked_integer("decisions", decisions)),
    "step": Run.step,
    "show_chain": Run.show_chain,
    "move": Run.move,
    "flip": Run.flip,
    "set": lambda run, changes: run.set(**changes),
    "edit": lambda run, edit: edit_stimuli(run.chains, *edit),
}


@dataclass(frozen=True)
class RebuildResult:
    """The results of computing a saved figure or project again, and how well they agree with the original's.

    Depending on what was saved, it has a `run`, or a `study` with its `results`, or a `replication` with its
    `findings`.
    """

    agreement: Agreement
    written_by: str  # the version of cogsim that wrote the recipe
    changes: Mapping[str, Any]  # the parameters that were changed from the original's
    figure: Figure | MultiPanelFigure | None = None
    page: PageSettings = field(default_factory=PageSettings)
    run: Run | None = None
    views: Sequence[str] = ()
    panels: Sequence[Panel] = ()  # a run's views, with what each was shown across and its options
    study: Study | None = None
    results: Results | None = None
    replication: str = ""
    findings: Findings | None = None
    notes: Sequence[str] = ()

    @property
    def differing(self) -> list[str]:
        """The names of the results that differ from the original's."""
        return self.agreement.differing

    @property
    def verdict(self) -> str:
        """A sentence or two for the user, on whether the results match the original's."""
        changes = ", ".join(f"{name}={value}" for name, value in self.changes.items())
        results = f"With {changes}, the results" if changes else "The results"
        if not self.differing:
            return f"{results} match the original's{AGREEMENT_PHRASES[self.agreement.kind]}."
        verdict = f"{results} differ from the original's in {quoted_list(self.differing, 6)}."
        if not changes and self.written_by != version("cogsim"):
            verdict += f" It was made by cogsim {self.written_by}, and this is {version('cogsim')}."
        return verdict


class RecipeOutput(NamedTuple):
    """The results of computing a saved figure or project again, before they are compared with the original's."""

    parts: Json  # keyword arguments for `RebuildResult`
    results: ResultSums  # a few sums of each result, which are what is compared
    with_other_seeds: Iterable[ResultSums] = ()  # the same under other seeds, computed on demand for Monte Carlo error
    arbitrarily_numbered: Collection[str] = ()  # the names of the results whose parts have no fixed numbering


def rebuild(path: AnyPath, changes: Mapping[str, Any], offered: OfferedData | None = None) -> RebuildResult:
    """Compute again the results of the figure or project at `path`, with any `changes` to its parameters.

    `offered` says where to look for data that were withheld from the figure's file.
    """
    return rebuild_recipe(SavedRecipe.open(Path(path), offered or OfferedData()), changes)


def rebuild_recipe(
    saved: SavedRecipe, changes: Mapping[str, Any], before_work: BeforeWork | None = None
) -> RebuildResult:
    """Compute a saved figure or project again, with any `changes` to its parameters, and compare it with the original.

    `before_work` is called with the run at its start, or with the names of a study's outputs, and may raise to stop it.
    """
    notes = list(saved.notes)
    with translating_parse_errors(f"The recipe of {saved.path} is damaged, and", "one"):
        if "run" in saved.contents:
            remade = rebuild_run(saved, changes, notes, before_work)
        elif "study" in saved.contents:
            remade = rebuild_study(saved, changes, before_work)
        else:
            remade = rebuild_replication(saved, changes)
        other_seeds = () if changes else remade.with_other_seeds
        agreed = agreement(
            saved.results, remade.results, saved.is_same_arithmetic, other_seeds, remade.arbitrarily_numbered
        )
    return RebuildResult(
        agreed, str(saved.contents["written_by"]), changes, page=saved.page, notes=notes, **remade.parts
    )


def rebuild_run(
    saved: SavedRecipe, changes: Mapping[str, Any], notes: list[str], before_work: BeforeWork | None
) -> RecipeOutput:
    """Make a saved run again by repeating its recorded calls, and draw its figure. Any remarks are added to `notes`."""
    recorded = saved.contents["run"]
    model = models.find(recorded["model"])
    data = saved.table(recorded["data"])
    inputs = {role: saved.table(each) for role, each in recorded["inputs"].items()}
    params = recorded["params"]
    if saved.is_format_1:
        data = upgrade_stimuli(data, model.stimuli)
        params = model.params.as_in_first_release(params, data)
    original = Setup(model, data, model.params.parse(params), inputs, recorded["seed"], recorded["chains"])
    run = Run(original.changed(changes), as_saved=saved.is_format_1 and not changes)
    if before_work:
        before_work(run)
    actions = with_edits(saved.contents["actions"], saved.edits())
    replay_actions(run, adapt_actions(actions, changes, original, run, notes) if changes else actions, recorded["burn"])
    layout = saved.contents.get("layout", {"views": [], "columns": 0, "near": 0})
    views = [name for name in layout["views"] if not changes or name in [view.name for view in run.setup.views]]
    panels = [replace(panel_from_json(each), pin=None) for each in layout.get("panels", ())]
    panels = [panel for panel in panels if panel.view in views]
    columns, near = checked_integer("columns", layout["columns"]), checked_integer("near", layout["near"])
    figure = None
    if panels:
        figure = exported_panels(panels, MainRun(run.chains), BoardRuns(), columns, near)
    elif views:
        by_chain = None if changes else bool(layout.get("by_chain"))
        figure = exported_figure(run.chains, views, columns, row_in_view=near, by_chain=by_chain)

    def with_other_seeds() -> Iterator[ResultSums]:
        if not run.algorithm.random:
            return
        for seed in count(original.seed + 1):
            progress.report(OTHER_SEEDS_LABEL)
            other = Run(replace(original, seed=seed))
            replay_actions(other, adapt_actions(actions, {}, original, other, []), recorded["burn"])
            yield result_sums_of(entry_of(other.chains), other.algorithm, summary_if_any(other.chains))

    summary = summary_if_any(run.chains)
    parts = {"run": run, "views": views, "panels": panels or list(map(Panel, views)), "figure": figure}
    arbitrarily_numbered = (
        [key for key, result in summary.results.items() if result.arbitrarily_numbered] if summary else []
    )
    return RecipeOutput(
        parts, result_sums_of(entry_of(run.chains), run.algorithm, summary), with_other_seeds(), arbitrarily_numbered
    )


def rebuild_study(saved: SavedRecipe, changes: Mapping[str, Any], before_work: BeforeWork | None) -> RecipeOutput:
    """Make a study's saved figure again, by running the whole study and laying out the same panels."""
    fields, layout = saved.contents["study"], saved.contents["layout"]
    tables = {key: saved.table(each) for key, each in saved.contents["tables"].items()}
    if saved.is_format_1:
        study = study_from_format_1(fields, tables).changed(changes)
    else:
        declared = validated(Declaration, fields, "the recipe")
        is_old = bool(saved.contents.get("first_release_defaults"))
        study = Study(declared, tables, first_release_defaults=is_old).changed(changes)
    results = running.run_study(study, before_work=before_work)
    views = [name for name in layout["views"] if name in results.figures]
    figure = results.exported(views, checked_integer("columns", layout["columns"])) if views else None

    def with_other_seeds() -> Iterator[ResultSums]:
        for seed in (seed for seed in count(1) if seed != study.declared.seed):
            progress.report(OTHER_SEEDS_LABEL)
            other = replace(study, declared=study.declared.model_copy(update={"seed": seed}))
            yield running.study_result_sums(running.run_study(other))

    parts = {"study": study, "results": results, "views": views, "figure": figure}
    return RecipeOutput(parts, running.study_result_sums(results), with_other_seeds())


def rebuild_replication(saved: SavedRecipe, changes: Mapping[str, Any]) -> RecipeOutput:
    """Make a replication's saved figure again, by running the replication that it names. It allows no changes."""
    if changes:
        raise InputError("A replication's parameters are its paper's. Open one of its runs to change them.")
    replication = replications.find(saved.contents["replication"])
    findings = replication.findings()
    figure = replication.exported(findings, saved.contents["panel"])
    return RecipeOutput(
        {"replication": replication.name, "findings": findings, "figure": figure}, findings.result_sums()
    )


def rerun_with_changes(entry: project.ProjectEntry, changes: Mapping[str, Any]) -> Run:
    """Repeat a saved run from its start with some parameters changed, take it as far as it had gone, and return it."""
    first = replace(entry.first_setup, seed=entry.setup.seed, burn=None)
    run = Run(first.changed(changes))
    actions = with_edits(actions_of(entry, first.algorithm().one_pass), edits_of(entry))
    replay_actions(run, adapt_actions(actions, changes, first, run, []), entry.setup.burn)
    return run


def with_edits(actions: Sequence[Action], edits: Sequence[RecordedEdit]) -> list[Action]:
    """Return the recorded calls with each edit itself in place of its number."""
    return [(verb, edits[arguments[0]]) if verb == "edit" else (verb, *arguments) for verb, *arguments in actions]


def replay_actions(run: Run, actions: Sequence[Action], burn: int | None) -> None:
    """Make the recorded calls, such as ("sweep", 100), on a run in order, and then set its burn-in to `burn` sweeps."""
    for verb, *arguments in actions:
        progress.report("Making the run again")
        RECIPE_ACTIONS[verb](run, *arguments)
    run.chains.setup = replace(run.setup, burn=burn)


def adapt_actions(
    actions: Sequence[Action], changes: Mapping[str, Any], original: Setup, run: Run, notes: list[str]
) -> list[Action]:
    """Adapt the recorded calls that repeat the `original` run, for a `run` with other parameters or another seed.

    The `changes` hold throughout, so later settings of those parameters are dropped. So are forced choices and edits by
    hand, which were made to a different state. Remarks for the user are added to `notes`.
    """
    was_one_pass = original.algorithm().one_pass
    if any(verb in MANUAL_ACTIONS for verb, *_ in actions):
        notes.append("Forced choices, moves and flips were left out.")
    if was_one_pass != run.algorithm.one_pass:
        if was_one_pass:
            notes.append(f"The new algorithm is a Markov chain, and was run for {DEFAULT_SWEEPS:,} sweeps.")
        later = {name: value for verb, *rest in actions if verb == "set" for name, value in rest[0].items()}
        last_edit = [action for action in actions if action[0] == "edit"][-1:]
        edited = [("edit", edit._replace(rows=None)) for _, edit in last_edit]
        actions = [("set", later), *edited, ("sweep", DEFAULT_SWEEPS)]
    kept = list[Action]()
    for verb, *arguments in actions:
        if verb == "set":
            kept.append((verb, {name: value for name, value in arguments[0].items() if name not in changes}))
        elif verb not in MANUAL_ACTIONS:
            kept.append((verb, *arguments))
        elif verb == "step":
            kept.append(("forward", 1))
    return kept
