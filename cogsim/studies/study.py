"""A declaration with its tables read in: all that is needed to carry it out, anywhere."""

import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from cogsim import models
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.used_columns import used_input, used_stimuli, with_only
from cogsim.data.io.report import parsing
from cogsim.data.origin import MADE_IN_COGSIM
from cogsim.data.reading import as_table
from cogsim.data.table import Table, nothing
from cogsim.engine.examples import examples
from cogsim.engine.params import Spec
from cogsim.engine.reporting.run_report import plain
from cogsim.engine.setup import Setup
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import opening
from cogsim.engine.storage.recipe import TableWriter
from cogsim.errors import InputError, unknown, validated
from cogsim.files import AnyPath
from cogsim.fitting.response_columns import NAMED_ROLES, read_responses, task_of
from cogsim.resources import FOLDER
from cogsim.studies.declaration import Condition, Declaration, Grid
from cogsim.studies.unused_keys import check_keys

MOST_CELLS = 100_000


@dataclass(frozen=True)
class Cell:
    """One combination of condition, model and parameters."""

    labels: Mapping[str, Any]
    base: Setup
    changes: Mapping[str, Any]  # not yet checked, so that a value that is out of bounds spoils only its own cell

    @property
    def setup(self) -> Setup:
        return self.base.changed(self.changes) if self.changes else self.base


@dataclass(frozen=True)
class Study:
    declared: Declaration  # with each of its tables replaced by a key to the next
    tables: Mapping[str, Table]
    file: Path | None = None

    @classmethod
    def load(cls, fields: Mapping[str, Any], folder: Path) -> "Study":
        """Files are sought from the folder."""
        declared, tables = validated(Declaration, fields, "the study"), dict[str, Table]()
        check_keys(declared)
        learners = [models.find(each.model) for each in declared.models.values()]
        wants_text = any(model.takes_text for model in learners)

        def located(given: Any) -> Any:
            return folder / given if isinstance(given, str | Path) else given

        def key_of(table: Table) -> str:
            tables[key := f"table {len(tables) + 1}"] = table
            return key

        def keyed(condition: Condition) -> Condition:
            inputs = {role: key_of(as_table(located(each), {}, wants_text)) for role, each in condition.inputs.items()}
            data = (
                None
                if condition.data is None
                else key_of(as_table(located(condition.data), condition.read, wants_text))
            )
            return condition.model_copy(update={"data": data, "read": {}, "inputs": inputs})

        conditions, responses = {name: keyed(each) for name, each in declared.conditions.items()}, declared.responses
        if responses.data is not None:  # what is said of its columns is from now on in the table itself
            table = read_responses(located(responses.data), responses, task_of(learners, own_trials=not conditions))
            taken_in = {"data": key_of(table), "read": {}, "stimuli": []} | dict.fromkeys(NAMED_ROLES, "")
            responses = responses.model_copy(update=taken_in)
        return cls(declared.model_copy(update={"conditions": conditions, "responses": responses}), tables)

    @classmethod
    def from_file(cls, path: AnyPath) -> "Study":
        study, file = cls.load(fields_in(path), Path(path).parent), Path(path).absolute()
        written_out = {
            key: replace(table, origin=replace(table.origin, paths=(file,)))
            for key, table in study.tables.items()
            if not table.origin.paths
        }
        return replace(study, tables={**study.tables, **written_out}, file=file)

    @property
    def files(self) -> list[Path]:
        """All that it was read from."""
        return [*filter(None, [self.file]), *(file for each in self.tables.values() for file in each.origin.files)]

    def to_json(self, written: TableWriter) -> Json:
        tables = {key: written(table, partial(self._used_part, key)) for key, table in self.tables.items()}
        return {"study": plain(self.declared.model_dump()), "tables": tables}

    def _used_part(self, key: str) -> Table:
        table, learners = self.tables[key], [models.find(each.model) for each in self.declared.models.values()]
        for condition in self.declared.conditions.values():
            if key == condition.data:
                kinds = {model.kind_of(table) for model in learners}
                return used_stimuli(table, kinds, any(model.training_range for model in learners))
            for role in [role for role, own in condition.inputs.items() if own == key]:
                return used_input(table, role, self.setup(next(iter(self.declared.models)), condition).data)
        return with_only(table, table.column_names)  # the responses, whose other columns were dropped in reading

    def changed(self, changes: Mapping[str, Any]) -> "Study":
        """With these parameters held in every model that has them."""
        fields = self.declared.model_dump()
        self.check_names(changes)
        for part in (fields, *fields["models"].values(), *fields["conditions"].values()):
            for key in part.keys() & {"vary", "fit", "params"}:
                part[key] = {name: value for name, value in part[key].items() if name not in changes}
        for learner in fields["models"].values():
            learner["params"] |= for_model(learner["model"], changes)
        return replace(self, declared=validated(Declaration, fields, "the study"))

    def check_names(self, params: Mapping[str, Any]) -> None:
        known = {name: 0 for each in self.declared.models.values() for name in models.find(each.model).params.specs()}
        for name in params.keys() - known.keys():
            raise unknown("parameter of this study's models", name, known)

    def setup(self, name: str, condition: Condition) -> Setup:
        """A condition's parameters and inputs go to the models that have them."""
        learner = self.declared.models[name]
        model, usual = models.find(learner.model), dict[str, Any]()
        if sum(map(bool, (condition.data, condition.example, condition.text))) > 1:
            raise InputError("A condition takes only one of data, example and text.")
        data, inputs = self.tables[condition.data] if condition.data else nothing(), dict[str, Table]()
        if condition.example:
            example = self._example(condition.example, learner.model)
            data, inputs = example.data, dict(example.inputs)
            usual = dict(example.params) if example.model.params is model.params else {}
        elif condition.text:
            if not (typed := [kind for kind in (model.stimuli, *model.other_stimuli) if kind in NOTATIONS]):
                raise InputError(f"{model.name} does not take typed text. Give the condition data, or an example.")
            data = replace(NOTATIONS[typed[0]].parse(condition.text), origin=MADE_IN_COGSIM)
        self.check_names(condition.params)
        roles = {role for each in self.declared.models.values() for role in models.find(each.model).inputs}
        for role in {model.role_of(key) for key in condition.inputs} - roles:
            raise unknown("further input to this study's models", role, roles)
        inputs |= {role: self.tables[key] for role, key in condition.inputs.items()}
        params = model.params.parse(usual | learner.params | for_model(model.name, condition.params))
        own = {role: table for role, table in inputs.items() if model.role_of(role) in model.inputs}
        return Setup(model, data, params, own, chains=self.declared.chains)

    def _example(self, name: str, own: str) -> Setup:
        """The first model's that has one by that name, so that all meet the same stimuli."""
        names = [*(each.model for each in self.declared.models.values()), own]
        known = {key: each for model in reversed(names) for key, each in examples(models.find(model)).items()}
        if name not in known:
            raise unknown("example of this study's models", name, known)
        return known[name].setup()

    def cells(self) -> list[Cell]:
        self.check_names(self.declared.vary)
        cells = []
        for cell in self._cells():
            cells.append(cell)
            if len(cells) > MOST_CELLS:
                raise InputError(f"That is over {MOST_CELLS:,} combinations. Vary fewer parameters, or in fewer steps.")
        return cells

    def _cells(self) -> Iterator[Cell]:
        conditions = self.declared.conditions or {"": Condition()}
        for (called, condition), (name, learner) in product(conditions.items(), self.declared.models.items()):
            setup = self.setup(name, condition)
            if setup.model.stimuli != "none" and not len(setup.data):
                raise InputError("The study has no stimuli. Give data, an example or text.")
            varied = for_model(learner.model, self.declared.vary) | learner.vary
            for each in varied.keys() - setup.params.specs().keys():
                raise unknown(f"parameter of {learner.model}", each, setup.params.specs())
            for values in product(*(values_of(setup.params.specs()[n], given) for n, given in varied.items())):
                changes = dict(zip(varied, values, strict=True))
                yield Cell({"condition": called, "model": name, **changes}, setup, changes)


def values_of(spec: Spec, given: Any) -> list[Any]:
    return (
        given if isinstance(given, list) else validated(Grid, given, f"vary.{spec.name}").values(spec.kind == "integer")
    )


def for_model(model: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in params.items() if name in models.find(model).params.specs()}


def fields_in(path: AnyPath) -> dict[str, Any]:
    with opening(path):
        content = Path(path).read_bytes()
        encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"  # as Windows saves
        with parsing("It", "TOML in UTF-8, with / in any path"):
            return tomllib.loads(content.decode(encoding))


def example_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((FOLDER / "studies").glob("*.toml"))}


def find_study(name: str) -> Path:
    if name not in example_studies():
        raise unknown("example of a study", name, example_studies())
    return example_studies()[name]
