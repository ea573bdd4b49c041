"""Making a figure's or a project's results again, and saying whether they match."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cogsim import models, progress
from cogsim.data.io.report import parsing
from cogsim.data.released import stimuli_as_released
from cogsim.data.table import Table
from cogsim.engine import project, recipe
from cogsim.engine.archive import Json
from cogsim.engine.integrity import require
from cogsim.engine.lines import Action, actions_of
from cogsim.engine.run import Run
from cogsim.engine.setup import Setup, whole
from cogsim.errors import InputError, listed, validated
from cogsim.figures import Figure, carrying
from cogsim.figures.figure import Plate
from cogsim.figures.page import Page
from cogsim.files import AnyPath
from cogsim.studies import gallery, running
from cogsim.studies.declaration import Declaration
from cogsim.studies.gallery.replication import Findings
from cogsim.studies.left_out_data import Offered
from cogsim.studies.released import study_as_released
from cogsim.studies.results import Results
from cogsim.studies.study import Study

USUAL_SWEEPS = 1000  # where a change turns a one-pass run into a Markov chain
BY_HAND = ("step", "move", "flip")
VERBS: dict[str, Callable[..., Any]] = {  # all that a recipe can do
    "sweep": Run.sweep,
    "until": lambda run, event, sweep: run.until("sweep", sweep),
    "forward": lambda run, decisions: run.forward(whole("decisions", decisions)),
    "step": Run.step,
    "show_chain": Run.show_chain,
    "move": Run.move,
    "flip": Run.flip,
    "set": lambda run, changes: run.set(**changes),
}


@dataclass(frozen=True)
class Rebuilt:
    differing: Sequence[str]  # results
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
    def verdict(self) -> str:
        changed = (
            f"With {', '.join(f'{name}={value}' for name, value in self.changes.items())}, the"
            if self.changes
            else "The"
        )
        if not self.differing:
            return f"{changed} results match the original's."
        versions = f" It was made by cogsim {self.written_by}, and this is {version('cogsim')}."
        blame = versions * (not self.changes and self.written_by != version("cogsim"))
        return f"{changed} results differ from the original's in {listed(self.differing, 6)}.{blame}"


def recipe_of(path: Path) -> Json:
    if path.suffix.lower() == project.SUFFIX:
        saved = project.read(path, models.find)
        run = Run.from_file(saved.entries[saved.active], path)
        return recipe.contents_of(run.entry(), run.algorithm, run.summary_if_any(), project.table_to_json)
    with project.opening(path):
        if not carrying.is_figure(path):
            raise InputError("Only a project, or a PDF, SVG or PNG figure from cogsim, can be rebuilt.")
        path.open("rb").close()
        with parsing("It is damaged, and", "a figure"):
            packed = carrying.recipe_in(path)
        if not packed:
            raise InputError("It has no recipe. Use the file as cogsim exported it: other programs may drop that.")
        with parsing("Its recipe is damaged, and", "one"):
            return recipe.RECIPE.unpack(io.BytesIO(packed))


def rebuild(path: AnyPath, changes: Mapping[str, Any], offered: Offered | None = None) -> Rebuilt:
    """Any tables that were left out of the recipe are sought among those that are offered."""
    contents, notes = recipe_of(Path(path)), list[str]()
    table_of = partial(
        (offered or Offered()).table_of, format_version=contents.get("format_version", recipe.RECIPE.version)
    )
    with project.opening(path), parsing("Its recipe is damaged, and", "one"):
        recorded = {str(key): [float(number) for number in sums] for key, sums in contents["results"].items()}
        require(all(len(sums) == len(recipe.sketch(0)) for sums in recorded.values()), "results")
        facts: Json = {
            "written_by": str(contents.get("written_by", version("cogsim"))),
            "page": Page(**contents.get("page", {})),
        }
    with parsing(f"The recipe of {path} is damaged, and", "one"):
        if "run" in contents:
            made, found = from_run(contents, changes, table_of, notes)
        elif "study" in contents:
            tables = {key: table_of(each) for key, each in contents["tables"].items()}
            if contents["format_version"] == 1:
                study = study_as_released(contents["study"], tables).changed(changes)
            else:
                study = Study(validated(Declaration, contents["study"], "the recipe"), tables).changed(changes)
            results = running.run_study(study)
            views = [name for name in contents["layout"]["views"] if name in results.figures]
            figure = results.exported(views, whole("columns", contents["layout"]["columns"])) if views else None
            made = {"study": study, "results": results, "views": views, "figure": figure}
            found = running.sketches_of(results)
        else:
            if changes:
                raise InputError("A replication's parameters are its paper's. Open one of its runs to change them.")
            replication = gallery.find(contents["replication"])
            findings = replication.findings()
            made = {
                "replication": replication.name,
                "findings": findings,
                "figure": replication.exported(findings, contents["panel"]),
            }
            found = findings.sketches()
    return Rebuilt(recipe.differing(recorded, found), changes=changes, notes=notes, **facts, **made)


def from_run(
    contents: Json, changes: Mapping[str, Any], table_of: Callable[[Json], Table], notes: list[str]
) -> tuple[Json, Json]:
    given, model = contents["run"], models.find(contents["run"]["model"])
    data, inputs = table_of(given["data"]), {r: table_of(each) for r, each in given["inputs"].items()}
    if contents.get("format_version") == 1:
        data = stimuli_as_released(data, model.stimuli)
    original = Setup(model, data, model.params.parse(given["params"]), inputs, given["seed"], given["chains"])
    run = retraced(replace(original, burn=given["burn"]), contents["actions"], changes, notes)
    layout = contents.get("layout", {"views": [], "columns": 0, "near": 0})
    views = [name for name in layout["views"] if not changes or name in [view.name for view in run.setup.views]]
    figure = (
        run.exported(views, whole("columns", layout["columns"]), near=whole("near", layout["near"])) if views else None
    )
    made = {"run": run, "views": views, "figure": figure}
    return made, recipe.sketches_of(run.entry(), run.algorithm, run.summary_if_any())


def again_with(entry: project.Entry, changes: Mapping[str, Any]) -> Run:
    """A run from its start, as far as it had gone."""
    first = replace(entry.setup, params=entry.legs[0].params)
    return retraced(first, actions_of(entry, first.algorithm().one_pass), changes, [], as_it_was=False)


def retraced(
    first: Setup, actions: Sequence[Action], changes: Mapping[str, Any], notes: list[str], as_it_was: bool = True
) -> Run:
    run = Run(replace(first.changed(changes), burn=None))
    if changes or not as_it_was:
        actions = adapted(actions, changes, first.algorithm().one_pass, run, notes)
    for verb, *arguments in actions:
        progress.report("Making the run again")
        VERBS[verb](run, *arguments)
    run.setup = replace(run.setup, burn=first.burn)
    return run


def adapted(
    actions: Sequence[Action], changes: Mapping[str, Any], was_one_pass: bool, run: Run, notes: list[str]
) -> list[Action]:
    """The changed parameters hold throughout. What was done by hand was done to another state, so it is left out."""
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
