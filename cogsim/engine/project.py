"""The project file: a zip of `project.json` and `.npy` arrays. docs/formats.md describes it."""

import json
import math
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np

from cogsim.data.account import parsing
from cogsim.data.arrays import npy_header
from cogsim.data.limits import check_bytes
from cogsim.data.table import Column, Table
from cogsim.engine.history import Checkpoint, History, Leg, Place
from cogsim.engine.integrity import check_run, require
from cogsim.engine.protocol import Model
from cogsim.engine.series import Block, Series, joined
from cogsim.engine.setup import Setup
from cogsim.errors import InputError
from cogsim.files import AnyPath, replacing

FORMAT_VERSION = 1
SUFFIX = ".cogsim"
MANIFEST = "project.json"
ARRAY = "$array"
MOST_BYTES, MOST_MANIFEST_BYTES = 4000 * 10**6, 200 * 10**6  # unpacked
PIECE = 2**20  # bytes written at a time

Json = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """A run or, with no legs, stimuli and settings that no run has been started on."""

    setup: Setup
    legs: Sequence[Leg] = ()
    shown: int = 0


@dataclass(frozen=True)
class Project:
    entries: Sequence[Entry]
    active: int = 0


def write(path: AnyPath, project: Project) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        stored: dict[int, tuple[np.ndarray, Json]] = {}  # holding each array keeps its id from being used again

        def store(array: np.ndarray) -> Json:
            if id(array) not in stored:
                name = f"arrays/{len(stored)}.npy"
                with archive.open(name, "w", force_zip64=True) as member:
                    write_npy(member, array)
                stored[id(array)] = array, {ARRAY: name}
            return stored[id(array)][1]

        manifest = {
            "format": "cogsim",
            "format_version": FORMAT_VERSION,
            "written_by": version("cogsim"),
            "active": project.active,
            "runs": [entry_to_json(entry) for entry in project.entries],
        }
        archive.writestr(MANIFEST, json.dumps(manifest, default=store))
        check_size(archive, f"Cannot save {path}: unpacked, it", "Restart a run, or use fewer chains.")


def write_npy(member: IO[bytes], array: np.ndarray) -> None:
    """NumPy's own writer copies large pieces while it holds the GIL, which stalls the window during an autosave."""
    ordered = np.asarray(array, order="C")
    np.lib.format.write_array_header_1_0(member, np.lib.format.header_data_from_array_1_0(ordered))
    flat = ordered.reshape(-1).view(np.uint8)
    for start in range(0, len(flat), PIECE):
        member.write(flat[start : start + PIECE].data)


def read(path: AnyPath, find_model: Callable[[str], Model]) -> Project:
    with opening(path), Path(path).open("rb") as file, distrusted(), zipfile.ZipFile(file) as archive:
        check_size(archive, "Unpacked, it", "cogsim writes none so large; ask for the project to be saved again.")

        @cache
        def array(name: str) -> np.ndarray:
            with archive.open(name) as member:
                shape, kind = npy_header(member)
                require(math.prod(shape) * kind.itemsize == archive.getinfo(name).file_size - member.tell(), name)
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        text = archive.read(MANIFEST)
        if (found := json.loads(text)["format_version"]) > FORMAT_VERSION:
            raise InputError(f"It is in format {found}, from a newer cogsim; this one reads {FORMAT_VERSION}. Upgrade.")
        manifest = json.loads(text, object_hook=lambda value: array(value[ARRAY]) if ARRAY in value else value)
        entries = [entry_from_json(run, find_model) for run in manifest["runs"]]
        for entry in entries:
            check_run(entry.setup, entry.legs, entry.shown)
        return Project(entries, range(len(entries)).index(manifest["active"]))


def check_size(archive: zipfile.ZipFile, subject: str, way_out: str) -> None:
    check_bytes(subject, sum(member.file_size for member in archive.infolist()), MOST_BYTES, way_out)
    check_bytes(f"{subject}s description", archive.getinfo(MANIFEST).file_size, MOST_MANIFEST_BYTES, way_out)


@contextmanager
def opening(path: AnyPath) -> Iterator[None]:
    """Puts the file's name on whatever goes wrong."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot open {path}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror or error}.") from error


def distrusted() -> AbstractContextManager[None]:
    return parsing("It is damaged, and", "a cogsim project")


def entry_to_json(entry: Entry) -> Json:
    setup = entry.setup
    return {
        "model": setup.model.name,
        "data": table_to_json(setup.data),
        "inputs": {role: table_to_json(table) for role, table in setup.inputs.items()},
        "params": dict(setup.params),
        "seed": setup.seed,
        "chains": setup.chains,
        "burn": setup.burn,
        "shown": entry.shown,
        "legs": [{"params": dict(leg.params), "chains": list(map(history_to_json, leg.chains))} for leg in entry.legs],
    }


def entry_from_json(run: Json, find_model: Callable[[str], Model]) -> Entry:
    model = find_model(run["model"])
    inputs = {role: table_from_json(table) for role, table in run["inputs"].items()}
    data, params = table_from_json(run["data"]), model.params.parse(run["params"])
    legs = [Leg(model.params.parse(leg["params"]), tuple(map(history_from_json, leg["chains"]))) for leg in run["legs"]]
    return Entry(Setup(model, data, params, inputs, run["seed"], run["chains"], run["burn"]), legs, run["shown"])


def table_to_json(table: Table) -> Json:
    return {
        "values": table.values,
        "columns": [asdict(column) for column in table.columns],
        "names": table.names,
        "image_shape": table.image_shape,
        "source": table.source,
        "reading": table.reading,
    }


def table_from_json(table: Json) -> Table:
    columns = [
        Column(c["name"], c["discrete"], c["purpose"], tuple(c["levels"]), c["span"] and tuple(c["span"]))
        for c in table["columns"]
    ]
    shape = table["image_shape"] and tuple(table["image_shape"])
    return Table(table["values"], tuple(columns), tuple(table["names"]), shape, table["source"], table["reading"])


def history_to_json(history: History) -> Json:
    return {
        "checkpoints": [checkpoint_to_json(checkpoint) for checkpoint in history.checkpoints],
        "end": history.end._asdict(),
        "traces": series_to_json(history.traces),
        "draws": series_to_json(history.draws),
        "forced": history.forced,
        "saved": history.saved and checkpoint_to_json(history.saved),
    }


def history_from_json(history: Json) -> History:
    return History(
        tuple(map(checkpoint_from_json, history["checkpoints"])),
        Place(**history["end"]),
        series_from_json(history["traces"]),
        series_from_json(history["draws"]),
        history["forced"],
        history["saved"] and checkpoint_from_json(history["saved"]),
    )


def checkpoint_to_json(checkpoint: Checkpoint) -> Json:
    return {
        "place": checkpoint.place._asdict(),
        "core": checkpoint.core,
        "generator": checkpoint.generator,
        "anchor": checkpoint.anchor,
    }


def checkpoint_from_json(checkpoint: Json) -> Checkpoint:
    return Checkpoint(Place(**checkpoint["place"]), checkpoint["core"], checkpoint["generator"], checkpoint["anchor"])


def series_to_json(series: Series) -> Json:
    return {"capacity": series.capacity, **joined(series.blocks)._asdict()}


def series_from_json(series: Json) -> Series:
    blocks = (Block(series["numbers"], series["arrays"]),) if len(series["numbers"]) else ()
    return Series(series["capacity"], blocks)
