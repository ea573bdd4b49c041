"""Making a figure's or a project's results again, and saying whether they match."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cogsim import models, progress
from cogsim.data.io.report import parsing
from cogsim.data.released import stimuli_as_released
from cogsim.engine.posterior import summary_if_any
from cogsim.engine.replay import Action, actions_of
from cogsim.engine.run import Run
from cogsim.engine.scenes import exported_figure
from cogsim.engine.setup import Setup, whole
from cogsim.engine.storage import project
from cogsim.engine.storage.agreement import Agreement, agreement
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import entry_of
from cogsim.engine.storage.result_sums import Sketches, sketches_of
from cogsim.errors import InputError, listed, validated
from cogsim.figures import Figure
from cogsim.figures.figure import Plate
from cogsim.figures.page import Page
from cogsim.files import AnyPath
from cogsim.studies import replications, running
from cogsim.studies.declaration import Declaration
from cogsim.studies.rebuilding.left_out_data import Offered
from cogsim.studies.rebuilding.released import study_as_released
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe
from cogsim.studies.replications.replication import Findings
from cogsim.studies.results import OutputNames, Results
from cogsim.studies.study import Study

BeforeWork = Callable[[Run | OutputNames], object]
USUAL_SWEEPS = 1000  # where a change turns a one-pass run into a Markov chain
OTHER_SEEDS = "Trying other seeds, to gauge the Monte Carlo error"
MATCHES = {
    "exact": "",
    "rounding": ", apart from rounding on another processor",
    "Monte Carlo error": " within Monte Carlo error, but not draw for draw, as happens on another processor",
}
BY_HAND = ("step", "move", "flip")
VERBS: dict[str, Callable[..., Any]] = {  # all that a recipe can do
    "sweep": Run.sweep,
    "until": lambda run, event, sweep: run.until("sweep", sweep),
    "forward": lambda run, decisions: run.chains.forward(whole("decisions", decisions)),
    "step": Run.step,
    "show_chain": Run.show_chain,
    "move": Run.move,
    "flip": Run.flip,
    "set": lambda run, changes: run.set(**changes),
}


@dataclass(frozen=True)
class Rebuilt:
    agreement: Agreement
    written_by: str
    changes: Mapping[str, Any]
    figure: Figure | Plate | None = None
    page: Page = field(default_factory=Page)
    run: Run | None = None
    views: Sequence[str] = ()
    study: Study | None = None
    results: Results | None = None
    replication: str = ""
    findings: Findings | None = None
    notes: Sequence[str] = ()

    @property
    def differing(self) -> list[str]:
        return self.agreement.differing

    @property
    def verdict(self) -> str:
        changes = ", ".join(f"{name}={value}" for name, value in self.changes.items())
        results = f"With {changes}, the results" if changes else "The results"
        if not self.differing:
            return f"{results} match the original's{MATCHES[self.agreement.kind]}."
        verdict = f"{results} differ from the original's in {listed(self.differing, 6)}."
        if not changes and self.written_by != version("cogsim"):
            verdict += f" It was made by cogsim {self.written_by}, and this is {version('cogsim')}."
        return verdict


class Remade(NamedTuple):
    parts: Json  # of a Rebuilt
    results: Sketches
    with_other_seeds: Iterable[Sketches] = ()
    in_any_order: Collection[str] = ()


def rebuild(path: AnyPath, changes: Mapping[str, Any], offered: Offered | None = None) -> Rebuilt:
    return made_again(SavedRecipe.open(Path(path), offered or Offered()), changes)


def made_again(saved: SavedRecipe, changes: Mapping[str, Any], before_work: BeforeWork | None = None) -> Rebuilt:
    """`before_work` is shown the run at its start, or the names of a study's results, and may refuse."""
    notes = list(saved.notes)
    with parsing(f"The recipe of {saved.path} is damaged, and", "one"):
        if "run" in saved.contents:
            remade = from_run(saved, changes, notes, before_work)
        elif "study" in saved.contents:
            remade = from_study(saved, changes, before_work)
        else:
            remade = from_replication(saved, changes)
        other_seeds = () if changes else remade.with_other_seeds
        agreed = agreement(saved.results, remade.results, saved.is_same_arithmetic, other_seeds, remade.in_any_order)
    return Rebuilt(agreed, str(saved.contents["written_by"]), changes, page=saved.page, notes=notes, **remade.parts)


def from_run(
    saved: SavedRecipe, changes: Mapping[str, Any], notes: list[str], before_work: BeforeWork | None
) -> Remade:
    given, model = saved.contents["run"], models.find(saved.contents["run"]["model"])
    data, inputs = saved.table(given["data"]), {role: saved.table(each) for role, each in given["inputs"].items()}
    if saved.is_released:
        data = stimuli_as_released(data, model.stimuli)
    original = Setup(model, data, model.params.parse(given["params"]), inputs, given["seed"], given["chains"])
    run = Run(original.changed(changes), as_saved=saved.is_released and not changes)
    if before_work:
        before_work(run)
    actions = saved.contents["actions"]
    retrace(run, adapted(actions, changes, original, run, notes) if changes else actions, given["burn"])
    layout = saved.contents.get("layout", {"views": [], "columns": 0, "near": 0})
    views = [name for name in layout["views"] if not changes or name in [view.name for view in run.setup.views]]
    figure = (
        exported_figure(run.chains, views, whole("columns", layout["columns"]), near=whole("near", layout["near"]))
        if views
        else None
    )

    def with_other_seeds() -> Iterator[Sketches]:
        for seed in count(original.seed + 1) if run.algorithm.random else ():
            progress.report(OTHER_SEEDS)
            other = Run(replace(original, seed=seed))
            retrace(other, adapted(actions, {}, original, other, []), given["burn"])
            yield sketches_of(entry_of(other.chains), other.algorithm, summary_if_any(other.chains))

    summary, parts = summary_if_any(run.chains), {"run": run, "views": views, "figure": figure}
    in_any_order = [key for key, result in summary.results.items() if result.in_any_order] if summary else []
    return Remade(parts, sketches_of(entry_of(run.chains), run.algorithm, summary), with_other_seeds(), in_any_order)


def from_study(saved: SavedRecipe, changes: Mapping[str, Any], before_work: BeforeWork | None) -> Remade:
    fields, layout = saved.contents["study"], saved.contents["layout"]
    tables = {key: saved.table(each) for key, each in saved.contents["tables"].items()}
    if saved.is_released:
        study = study_as_released(fields, tables).changed(changes)
    else:
        study = Study(validated(Declaration, fields, "the recipe"), tables).changed(changes)
    results = running.run_study(study, before_work=before_work)
    views = [name for name in layout["views"] if name in results.figures]
    figure = results.exported(views, whole("columns", layout["columns"])) if views else None

    def with_other_seeds() -> Iterator[Sketches]:
        for seed in (seed for seed in count(1) if seed != study.declared.seed):
            progress.report(OTHER_SEEDS)
            other = replace(study, declared=study.declared.model_copy(update={"seed": seed}))
            yield running.sketches_of(running.run_study(other))

    parts = {"study": study, "results": results, "views": views, "figure": figure}
    return Remade(parts, running.sketches_of(results), with_other_seeds())


def from_replication(saved: SavedRecipe, changes: Mapping[str, Any]) -> Remade:
    if changes:
        raise InputError("A replication's parameters are its paper's. Open one of its runs to change them.")
    replication = replications.find(saved.contents["replication"])
    findings = replication.findings()
    figure = replication.exported(findings, saved.contents["panel"])
    return Remade({"replication": replication.name, "findings": findings, "figure": figure}, findings.sketches())


def again_with(entry: project.Entry, changes: Mapping[str, Any]) -> Run:
    """A run from its start, as far as it had gone."""
    first = replace(entry.setup, params=entry.legs[0].params, burn=None)
    run, actions = Run(first.changed(changes)), actions_of(entry, first.algorithm().one_pass)
    retrace(run, adapted(actions, changes, first, run, []), entry.setup.burn)
    return run


def retrace(run: Run, actions: Sequence[Action], burn: int | None) -> None:
    for verb, *arguments in actions:
        progress.report("Making the run again")
        VERBS[verb](run, *arguments)
    run.chains.setup = replace(run.setup, burn=burn)


def adapted(
    actions: Sequence[Action], changes: Mapping[str, Any], original: Setup, run: Run, notes: list[str]
) -> list[Action]:
    """The changed parameters hold throughout. What was done by hand was done to another state, so it is left out."""
    was_one_pass = original.algorithm().one_pass
    notes += ["Forced choices, moves and flips were left out."] * any(verb in BY_HAND for verb, *_ in actions)
    if was_one_pass != run.algorithm.one_pass:
        notes += [f"The new algorithm is a Markov chain, and was run for {USUAL_SWEEPS:,} sweeps."] * was_one_pass
        later = {name: value for verb, *rest in actions if verb == "set" for name, value in rest[0].items()}
        actions = [("set", later), ("sweep", USUAL_SWEEPS)]
    kept = list[Action]()
    for verb, *arguments in actions:
        if verb == "set":
            kept.append((verb, {name: value for name, value in arguments[0].items() if name not in changes}))
        elif verb not in BY_HAND:
            kept.append((verb, *arguments))
        elif verb == "step":
            kept.append(("forward", 1))
    return kept
