"""Computing a saved figure's or project's results again, and saying whether they match the original's.

They are computed from its *recipe*, which is the record in its file of how it was made.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cogsim import models, progress
from cogsim.data.io.report import translating_parse_errors
from cogsim.data.legacy_roles import upgrade_stimuli
from cogsim.engine.edits import edit_stimuli
from cogsim.engine.following import DEFAULT_SWEEPS
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.replay import Action, RecordedEdit, actions_of, edits_of
from cogsim.engine.run import Run
from cogsim.engine.run_moment import RunMoment
from cogsim.engine.setup import Setup, checked_integer
from cogsim.engine.storage import project
from cogsim.engine.storage.agreement import Agreement, agreement
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import entry_of
from cogsim.engine.storage.result_sums import ResultSums, result_sums_of
from cogsim.errors import InputError, quoted_list, unknown_name_error
from cogsim.figures.composition import Composition
from cogsim.figures.sources import Source
from cogsim.files import AnyPath
from cogsim.studies import replications, running
from cogsim.studies.rebuilding.saved_figures import saved_composition
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe
from cogsim.studies.rebuilding.saved_study import saved_study
from cogsim.studies.rebuilding.withheld_data import OfferedData
from cogsim.studies.replications.replication import Findings
from cogsim.studies.results import OutputNames, Results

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


class Remade(NamedTuple):
    """One run, study or replication of a saved figure, computed again but not yet compared with the original."""

    source: Source
    sums: ResultSums  # a few sums of each result, which are what is compared
    with_other_seeds: Iterable[ResultSums] = ()  # the same under other seeds, computed on demand for Monte Carlo error
    arbitrarily_numbered: Collection[str] = ()  # the names of the results whose parts have no fixed numbering
    run: Run | None = None
    results: Results | None = None  # of a study
    findings: Findings | None = None  # of a replication


@dataclass(frozen=True)
class RebuildResult:
    """The results of computing a saved figure or project again, and how well they agree with the original's."""

    agreement: Agreement
    written_by: str  # the version of cogsim that wrote the recipe
    changes: Mapping[str, Any]  # the parameters that were changed from the original's
    parts: Sequence[Remade]
    composition: Composition | None  # None for a project, and if the changes have left none of its views
    notes: Sequence[str] = ()

    @property
    def runs(self) -> list[Run]:
        return [part.run for part in self.parts if part.run]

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
        parts = saved.parts
        originals = [part.results for part in parts]
        changes_of_parts = changes_for_each(parts, changes)
        before_work = None if parts[1:] else before_work
        remade = [rebuild_part(*each, notes, before_work) for each in zip(parts, changes_of_parts, strict=True)]
        agreements = [
            agreement(
                sums,
                new.sums,
                saved.is_same_arithmetic,
                () if changes else new.with_other_seeds,
                new.arbitrarily_numbered,
            )
            for sums, new in zip(originals, remade, strict=True)
        ]
        composition = saved_composition(saved, [each.source for each in remade], bool(changes), notes)
    return RebuildResult(
        overall(agreements), str(saved.contents["written_by"]), changes, remade, composition, list(dict.fromkeys(notes))
    )


def changes_for_each(parts: Sequence[SavedRecipe], changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Share changes of parameters among a figure's runs and studies. Each gets those that its models have."""
    if len(parts) == 1:
        return [changes]
    known = [parameter_names(part.contents) for part in parts]
    if unknown := [name for name in changes if not any(name in names for names in known)]:
        raise unknown_name_error("parameter of this figure's models", unknown[0], sorted(set().union(*known)))
    runs = [part.contents["run"] for part in parts if "run" in part.contents]
    for name in changes:
        values = {(run["model"], str(run["params"].get(name))) for run in runs}
        if len(values) > len({model for model, _ in values}):
            raise InputError(
                f"The figure compares runs that differ in {name}, so they cannot all have one value of it."
            )
    return [{name: value for name, value in changes.items() if name in names} for names in known]


def parameter_names(contents: Json) -> set[str]:
    learners = [contents["run"]] if "run" in contents else contents.get("study", {}).get("models", {}).values()
    return {name for learner in learners for name in models.find(learner["model"]).params.specs()}


def overall(agreements: Sequence[Agreement]) -> Agreement:
    """Return the least agreement of a figure's parts, with each differing result named after its part's number."""
    if len(agreements) == 1:
        return agreements[0]
    kind = max((each.kind for each in agreements), key=[*AGREEMENT_PHRASES, "none"].index)
    return Agreement(
        kind, [f"{key} (part {number})" for number, each in enumerate(agreements, 1) for key in each.differing]
    )


def rebuild_part(
    saved: SavedRecipe, changes: Mapping[str, Any], notes: list[str], before_work: BeforeWork | None
) -> Remade:
    if "run" in saved.contents:
        return rebuild_run(saved, changes, notes, before_work)
    if "study" in saved.contents:
        return rebuild_study(saved, changes, before_work)
    return rebuild_replication(saved, changes)


def rebuild_run(
    saved: SavedRecipe, changes: Mapping[str, Any], notes: list[str], before_work: BeforeWork | None
) -> Remade:
    """Make a saved run again by repeating its recorded calls. Any remarks are added to `notes`."""
    recorded = saved.contents["run"]
    model = models.find(recorded["model"])
    data = saved.table(recorded["data"])
    inputs = {role: saved.table(each) for role, each in recorded["inputs"].items()}
    params = recorded["params"]
    if saved.is_format_1:
        data = upgrade_stimuli(data, model.stimuli)
        params = model.params.as_in_first_release(params, data)
    original = Setup(model, data, model.params.parse(params), inputs, recorded["seed"], recorded["chains"])
    original = project.with_saved_participant(original, recorded, saved.table)
    run = Run(original.changed(changes), as_saved=saved.is_format_1 and not changes)
    if before_work:
        before_work(run)
    actions = with_edits(saved.contents["actions"], saved.edits())
    replay_actions(run, adapt_actions(actions, changes, original, run, notes) if changes else actions, recorded["burn"])

    def with_other_seeds() -> Iterator[ResultSums]:
        if not run.algorithm.random:
            return
        for seed in count(original.seed + 1):
            progress.report(OTHER_SEEDS_LABEL)
            other = Run(replace(original, seed=seed))
            replay_actions(other, adapt_actions(actions, {}, original, other, []), recorded["burn"])
            yield result_sums_of(entry_of(other.chains), other.algorithm, summary_if_any(other.chains))

    summary = summary_if_any(run.chains)
    arbitrarily_numbered = (
        [key for key, result in summary.results.items() if result.arbitrarily_numbered] if summary else []
    )
    sums = result_sums_of(entry_of(run.chains), run.algorithm, summary)
    return Remade(RunMoment(run.chains), sums, with_other_seeds(), arbitrarily_numbered, run=run)


def rebuild_study(saved: SavedRecipe, changes: Mapping[str, Any], before_work: BeforeWork | None) -> Remade:
    """Make a saved study's figures again, by running the whole study."""
    study = saved_study(saved.contents, saved.table, saved.is_format_1).changed(changes)
    results = running.run_study(study, before_work=before_work)

    def with_other_seeds() -> Iterator[ResultSums]:
        for seed in (seed for seed in count(1) if seed != study.declared.seed):
            progress.report(OTHER_SEEDS_LABEL)
            other = replace(study, declared=study.declared.model_copy(update={"seed": seed}))
            yield running.study_result_sums(running.run_study(other))

    return Remade(results.source, running.study_result_sums(results), with_other_seeds(), results=results)


def rebuild_replication(saved: SavedRecipe, changes: Mapping[str, Any]) -> Remade:
    """Make a replication's saved figure again, by running the replication that it names. It allows no changes."""
    if changes:
        raise InputError("A replication's parameters are its paper's. Open one of its runs to change them.")
    replication = replications.find(saved.contents["replication"])
    findings = replication.findings()
    sums = findings.result_sums()
    return Remade(replication.figure_source(findings.figures, sums), sums, findings=findings)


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
