"""A study whose tables have been read, and the cells (combinations of condition, model and parameters) in it."""

import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

from cogsim import models
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.used_columns import used_input, used_stimuli, with_only_columns
from cogsim.data.io.report import translating_parse_errors
from cogsim.data.origin import MADE_IN_COGSIM
from cogsim.data.reading import as_table
from cogsim.data.table import Table, empty_table
from cogsim.engine.examples import Example, examples
from cogsim.engine.params import ParameterSpec
from cogsim.engine.reporting.run_report import as_plain_json
from cogsim.engine.setup import Setup
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import naming_file_in_errors
from cogsim.errors import InputError, unknown_name_error, validated
from cogsim.figures.sources import TableWriter
from cogsim.files import AnyPath
from cogsim.fitting.response_columns import NAMED_ROLES, read_responses, task_of
from cogsim.resources import FOLDER
from cogsim.studies.declaration import Condition, Declaration, ParameterGrid
from cogsim.studies.unused_keys import check_keys

MAX_CELLS = 100_000


@dataclass(frozen=True)
class Cell:
    """One combination of a condition, a model and values of the varied parameters."""

    labels: Mapping[str, Any]  # what identifies it in a table: its condition, its model and the varied values
    base: Setup  # the set-up before anything is varied
    changes: Mapping[str, Any]  # the varied values, not yet checked, so that a bad one spoils only its own cell

    @property
    def setup(self) -> Setup:
        """The set-up with the varied values applied. Raises InputError if the model does not allow one of them."""
        return self.base.changed(self.changes) if self.changes else self.base

    @cached_property
    def leaves_nothing_to_chance(self) -> bool:
        """Whether every seed gives the same results. That is not said of a set-up that the model refuses."""
        try:
            return not self.setup.algorithm().random
        except InputError:
            return False


@dataclass(frozen=True)
class Study:
    """The settings in a study's file, together with its data tables. That is all that is needed to run it anywhere."""

    declared: Declaration  # in which each table has been replaced by its key in `tables`
    tables: Mapping[str, Table]
    file: Path | None = None
    first_release_defaults: bool = False  # whether parameters that it does not give are as they were in cogsim 0.1.0

    @classmethod
    def load(cls, fields: Mapping[str, Any], folder: Path) -> "Study":
        """Check the fields of a study's file, and read the tables that they name. Paths are relative to `folder`."""
        declared = validated(Declaration, fields, "the study")
        check_keys(declared)
        study_models = [models.find(each.model) for each in declared.models.values()]
        wants_text = any(model.takes_text for model in study_models)
        tables: dict[str, Table] = {}

        def locate(source: Any) -> Any:
            return folder / source if isinstance(source, str | Path) else source

        def store(table: Table) -> str:
            key = f"table {len(tables) + 1}"
            tables[key] = table
            return key

        def read_tables(condition: Condition) -> Condition:
            inputs = {role: store(as_table(locate(each), {}, wants_text)) for role, each in condition.inputs.items()}
            data = None
            if condition.data is not None:
                data = store(as_table(locate(condition.data), condition.read, wants_text))
            return condition.model_copy(update={"data": data, "read": {}, "inputs": inputs})

        conditions = {name: read_tables(condition) for name, condition in declared.conditions.items()}
        responses = declared.responses
        if responses.data is not None:
            table = read_responses(locate(responses.data), responses, task_of(study_models, own_trials=not conditions))
            # The table now records its columns' roles, so the keys that gave them are cleared.
            cleared: dict[str, Any] = {"read": {}, "stimuli": []} | dict.fromkeys(NAMED_ROLES, "")
            responses = responses.model_copy(update={"data": store(table), **cleared})
        return cls(declared.model_copy(update={"conditions": conditions, "responses": responses}), tables)

    @classmethod
    def from_file(cls, path: AnyPath) -> "Study":
        """Load a study from its TOML file. A table that is written out in the file records the file as its origin."""
        study = cls.load(read_study_fields(path), Path(path).parent)
        file = Path(path).absolute()
        written_out = {
            key: replace(table, origin=replace(table.origin, paths=(file,)))
            for key, table in study.tables.items()
            if not table.origin.paths
        }
        return replace(study, tables={**study.tables, **written_out}, file=file)

    @property
    def files(self) -> list[Path]:
        """All the files that the study was read from: its own, and those of its tables."""
        return [*filter(None, [self.file]), *(file for each in self.tables.values() for file in each.origin.files)]

    def to_json(self, write_table: TableWriter) -> Json:
        """Return the study as it is embedded in a saved figure. `write_table` decides how much of a table is kept."""
        tables = {key: write_table(table, partial(self._used_part, key)) for key, table in self.tables.items()}
        contents = {"study": as_plain_json(self.declared.model_dump()), "tables": tables}
        return contents | {"first_release_defaults": True} if self.first_release_defaults else contents

    def _may_use_time(self, condition: Condition) -> bool:
        """Return whether any of the models reads a column of time in this condition, or has its prior varied."""
        for name, declared_model in self.declared.models.items():
            model = models.find(declared_model.model)
            varied = {*params_for_model(model.name, self.declared.vary), *declared_model.vary}
            prior = model.params.spec_for("chooses prior")
            if model.uses_time and (
                (prior and prior.name in varied) or model.uses_time(self.setup(name, condition).params)
            ):
                return True
        return False

    def _used_part(self, key: str) -> Table:
        """Return the table that has this key, with only the columns that the study's models use."""
        table = self.tables[key]
        study_models = [models.find(each.model) for each in self.declared.models.values()]
        for condition in self.declared.conditions.values():
            if key == condition.data:
                kinds = {model.kind_of(table) for model in study_models}
                learns_functions = any(model.training_range for model in study_models)
                return used_stimuli(table, kinds, learns_functions, self._may_use_time(condition))
            for role, input_key in condition.inputs.items():
                if input_key == key:
                    first_model = next(iter(self.declared.models))
                    return used_input(table, role, self.setup(first_model, condition).data)
        # This is the table of responses, whose other columns were dropped in reading.
        return with_only_columns(table, table.column_names)

    def changed(self, changes: Mapping[str, Any]) -> "Study":
        """Return the study with these parameters fixed in every model that has them, and no longer varied or fitted."""
        fields = self.declared.model_dump()
        self.check_names(changes)
        for part in (fields, *fields["models"].values(), *fields["conditions"].values()):
            for key in part.keys() & {"vary", "fit", "priors", "params"}:
                part[key] = {name: value for name, value in part[key].items() if name not in changes}
        for learner in fields["models"].values():
            learner["params"] |= params_for_model(learner["model"], changes)
        return replace(self, declared=validated(Declaration, fields, "the study"))

    def check_names(self, params: Mapping[str, Any]) -> None:
        """Raise InputError if one of these parameters belongs to none of the study's models."""
        known = {name: 0 for each in self.declared.models.values() for name in models.find(each.model).params.specs()}
        if unknown_names := params.keys() - known.keys():
            raise unknown_name_error("parameter of this study's models", next(iter(unknown_names)), known)

    def setup(self, name: str, condition: Condition) -> Setup:
        """Return the set-up of the model that the study calls `name`, in one condition, before anything is varied.

        The model gets only those of the condition's parameters and extra tables (such as test items) that it can use.
        """
        declared_model = self.declared.models[name]
        model = models.find(declared_model.model)
        if sum(map(bool, (condition.data, condition.example, condition.text))) > 1:
            raise InputError("A condition takes only one of data, example and text.")
        data = self.tables[condition.data] if condition.data else empty_table()
        inputs: dict[str, Table] = {}
        example_params: dict[str, Any] = {}
        if condition.example:
            example = self._example(condition.example, declared_model.model)
            example_setup = example.setup()
            data, inputs = example_setup.data, dict(example_setup.inputs)
            if example.model.params is model.params:
                example_params = dict(example.params)
                if self.first_release_defaults:
                    example_params |= example.first_release_params
        elif condition.text:
            typed_kinds = [kind for kind in (model.stimuli, *model.other_stimuli) if kind in NOTATIONS]
            if not typed_kinds:
                raise InputError(f"{model.name} does not take typed text. Give the condition data, or an example.")
            data = replace(NOTATIONS[typed_kinds[0]].parse(condition.text), origin=MADE_IN_COGSIM)
        self.check_names(condition.params)
        roles = {role for each in self.declared.models.values() for role in models.find(each.model).inputs}
        if unknown_roles := {model.role_of(key) for key in condition.inputs} - roles:
            raise unknown_name_error("further input to this study's models", next(iter(unknown_roles)), roles)
        inputs |= {role: self.tables[key] for role, key in condition.inputs.items()}
        given = example_params | declared_model.params | params_for_model(model.name, condition.params)
        params = model.params.parse(
            model.params.as_in_first_release(given, data) if self.first_release_defaults else given
        )
        accepted_inputs = {role: table for role, table in inputs.items() if model.role_of(role) in model.inputs}
        return Setup(model, data, params, accepted_inputs, chains=self.declared.chains)

    def _example(self, name: str, own_model: str) -> Example:
        """Return the example of this name from the first model that has one, so that all meet the same stimuli."""
        names = [*(each.model for each in self.declared.models.values()), own_model]
        known = {key: each for model in reversed(names) for key, each in examples(models.find(model)).items()}
        if name not in known:
            raise unknown_name_error("example of this study's models", name, known)
        return known[name]

    def cells(self) -> list[Cell]:
        """Return every combination of a condition, a model and the values of that model's varied parameters."""
        self.check_names(self.declared.vary)
        cells = []
        for cell in self._cells():
            cells.append(cell)
            if len(cells) > MAX_CELLS:
                raise InputError(f"That is over {MAX_CELLS:,} combinations. Vary fewer parameters, or in fewer steps.")
        return cells

    def _cells(self) -> Iterator[Cell]:
        conditions = self.declared.conditions or {"": Condition()}
        for (condition_name, condition), model_name in product(conditions.items(), self.declared.models):
            declared_model = self.declared.models[model_name]
            setup = self.setup(model_name, condition)
            if setup.model.stimuli != "none" and not len(setup.data):
                raise InputError("The study has no stimuli. Give data, an example or text.")
            specs = setup.params.specs()
            varied = params_for_model(declared_model.model, self.declared.vary) | declared_model.vary
            if unknown_names := varied.keys() - specs.keys():
                raise unknown_name_error(f"parameter of {declared_model.model}", next(iter(unknown_names)), specs)
            for values in product(*(varied_values(specs[name], given) for name, given in varied.items())):
                changes = dict(zip(varied, values, strict=True))
                yield Cell({"condition": condition_name, "model": model_name, **changes}, setup, changes)


def varied_values(spec: ParameterSpec, given: Any) -> list[Any]:
    """Return the values that a parameter is varied over. `given` is a list of them, or the fields of a grid."""
    if isinstance(given, list):
        return given
    return validated(ParameterGrid, given, f"vary.{spec.name}").values(spec.kind == "integer")


def params_for_model(model: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of `params` that are parameters of the model with this name."""
    return {name: value for name, value in params.items() if name in models.find(model).params.specs()}


def read_study_fields(path: AnyPath) -> dict[str, Any]:
    """Read a study's TOML file into a dict, without checking its keys."""
    with naming_file_in_errors(path):
        content = Path(path).read_bytes()
        encoding = "utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"  # as Windows saves
        with translating_parse_errors("It", "TOML in UTF-8, with / in any path"):
            return tomllib.loads(content.decode(encoding))


def example_studies() -> dict[str, Path]:
    """Return the files of the studies that come with cogsim, by name."""
    return {path.stem: path for path in sorted((FOLDER / "studies").glob("*.toml"))}


def find_study(name: str) -> Path:
    """Return the file of the example study with this name."""
    if name not in example_studies():
        raise unknown_name_error("example of a study", name, example_studies())
    return example_studies()[name]
