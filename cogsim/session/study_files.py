"""Writing a study's declaration to a TOML file, and starting a declaration from what is open in the window.

Here a declaration is a plain nested dict, `fields`, with the same keys as the file.
"""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from platformdirs import user_state_path

from cogsim.data.io.formats.inline_tables import to_inline_table
from cogsim.engine.named_models import NamedModel
from cogsim.engine.protocol import Model
from cogsim.engine.reporting.run_report import as_plain_json
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.files import ensure_folder, replacing
from cogsim.session.shelf import unused_name

NUMBER_LIST = re.compile(r"\[\n((?: *[-+.\w]+,\n)+) *\]")  # a list of numbers, which tomli-w writes one to a line


def write_study(fields: Mapping[str, Any], path: Path) -> None:
    """Write a study as TOML, with the paths of its tables relative to that file, and each list of numbers on a line."""
    text = tomli_w.dumps(map_tables(fields, partial(relative_to, path.parent)))
    text = NUMBER_LIST.sub(lambda found: f"[{' '.join(found[1].split()).removesuffix(',')}]", text)
    with replacing(path) as file:
        file.write_text(text, "utf-8")


def last_study_file() -> Path:
    """Return the path of the file that keeps the last study that was run from the window."""
    return user_state_path("cogsim", appauthor=False) / "last-study.toml"


def save_as_last_study(fields: Mapping[str, Any]) -> None:
    """Save a study as the last one, so that it can be resumed or run again after the window is closed or killed."""
    with suppress(InputError):  # failing to save this copy must not stop the study from running
        ensure_folder(last_study_file().parent)
        write_study(fields, last_study_file())


def map_tables(fields: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """Return a copy of a study in which `change` has been applied to each value that gives a table, such as a path.

    Those values are the `data` and the `inputs` of every condition, and of the responses.
    """

    def changed(section: Mapping[str, Any]) -> dict[str, Any]:
        copy = dict(section)
        if "inputs" in section:
            copy["inputs"] = {role: change(table) for role, table in section["inputs"].items()}
        if "data" in section:
            copy["data"] = change(section["data"])
        return copy

    study = dict(fields)
    if fields.get("conditions"):
        study["conditions"] = {name: changed(condition) for name, condition in fields["conditions"].items()}
    if fields.get("responses"):
        study["responses"] = changed(fields["responses"])
    return study


def relative_to(folder: Path, file: Any) -> Any:
    """Return a path as text, relative to `folder` unless it is on another drive. Other values pass unchanged."""
    if not isinstance(file, Path):
        return file
    return Path(os.path.relpath(file, folder)).as_posix() if file.drive == folder.drive else file.as_posix()


def condition_of(setup: Setup) -> dict[str, Any]:
    """Return a run's stimuli, and other input tables such as test rows, as one condition of a study's file."""
    condition: dict[str, Any] = {"data": to_inline_table(setup.data, float("nan"))}
    if setup.inputs:
        condition["inputs"] = {role: to_inline_table(table, float("nan")) for role, table in setup.inputs.items()}
    return condition


def study_of(setup: Setup) -> dict[str, Any]:
    """Return a draft of a study's file, as a dict with a run's model, non-default parameters and any stimuli."""
    learner = {"model": setup.model.name, "params": as_plain_json(setup.params.differences(setup.model.params()))}
    conditions = {setup.data.source: condition_of(setup)} if len(setup.data) else {}
    return {"models": {setup.model.name: learner}, "conditions": conditions}


def learners_of(compositions: Mapping[Model, Sequence[NamedModel]]) -> dict[str, dict[str, Any]]:
    """Return the user's named compositions as the `models` section of a study."""
    learners: dict[str, dict[str, Any]] = {}
    for model, of_model in compositions.items():
        for name, settings in of_model:
            learners[unused_name(name, learners)] = {"model": model.name, "params": as_plain_json(dict(settings))}
    return learners
