"""A study's fields, to its file and from the workbench. No Qt."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from platformdirs import user_state_path

from cogsim.data.io.formats.inline_tables import written_out
from cogsim.engine.reporting.run_report import plain
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.files import made_folder, replacing

NUMBERS = re.compile(r"\[\n((?: *[-+.\w]+,\n)+) *\]")  # a list that tomli-w spreads over a line for each


def write_study(fields: Mapping[str, Any], path: Path) -> None:
    text = tomli_w.dumps(with_paths(fields, partial(relative_to, path.parent)))
    with replacing(path) as file:
        file.write_text(NUMBERS.sub(lambda found: f"[{' '.join(found[1].split())[:-1]}]", text), "utf-8")


def last_study() -> Path:
    return user_state_path("cogsim", appauthor=False) / "last-study.toml"


def remember(fields: Mapping[str, Any]) -> None:
    """So that it can be resumed, or run again, after the window is closed or killed."""
    with suppress(InputError):  # the study matters more
        made_folder(last_study().parent)
        write_study(fields, last_study())


def with_paths(fields: Mapping[str, Any], change: Any) -> dict[str, Any]:
    """With `change` applied to whatever gives a table."""

    def changed(part: Mapping[str, Any]) -> dict[str, Any]:
        inputs = {"inputs": {role: change(each) for role, each in part["inputs"].items()}} if "inputs" in part else {}
        return {**part, **({"data": change(part["data"])} if "data" in part else {}), **inputs}

    parts = {"conditions": {name: changed(each) for name, each in fields.get("conditions", {}).items()}}
    return {
        **fields,
        **{key: part for key, part in (parts | {"responses": changed(fields.get("responses", {}))}).items() if part},
    }


def relative_to(folder: Path, file: Any) -> Any:
    if not isinstance(file, Path):
        return file
    return Path(os.path.relpath(file, folder)).as_posix() if file.drive == folder.drive else file.as_posix()


def condition_of(setup: Setup) -> dict[str, Any]:
    inputs = {role: written_out(table, float("nan")) for role, table in setup.inputs.items()}
    return {"data": written_out(setup.data, float("nan"))} | ({"inputs": inputs} if inputs else {})


def study_of(setup: Setup) -> dict[str, Any]:
    """The workbench's model, parameters and stimuli."""
    learner = {"model": setup.model.name, "params": plain(setup.params.differences(setup.model.params()))}
    conditions = {setup.data.source: condition_of(setup)} if len(setup.data) else {}
    return {"models": {setup.model.name: learner}, "conditions": conditions}


def unused(name: str, names: list[str]) -> str:
    return next(each for each in (name, *(f"{name} {n}" for n in range(2, len(names) + 2))) if each not in names)
