"""Reading and writing project files, which are zips of `project.json` and `.npy` arrays.

docs/saved-files.md describes the format. In the file, segments are under the key "legs", a position is under "place",
and a latent state is under "core".
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cogsim.data.columns import Column
from cogsim.data.io.report import translating_parse_errors
from cogsim.data.legacy_roles import legacy_column_fields, upgrade_stimuli
from cogsim.data.origin import EXAMPLE, Origin
from cogsim.data.table import Table
from cogsim.engine.chain_set import ChainSet
from cogsim.engine.examples import is_bundled
from cogsim.engine.history import Checkpoint, Edit, HeatedReplicas, History, Intervention, Position, Segment
from cogsim.engine.participant import Participant
from cogsim.engine.protocol import Model
from cogsim.engine.series import Arrays, RecordBlock, Series, join_blocks
from cogsim.engine.setup import Setup
from cogsim.engine.storage.archive import ArchiveFormat, Json
from cogsim.engine.storage.integrity import all_instances_of, check_run, require
from cogsim.engine.storage.table_changes import stimuli_as_changes, stimuli_with_changes_applied
from cogsim.errors import InputError
from cogsim.files import AnyPath, replacing

PROJECT_ARCHIVE = ArchiveFormat("cogsim", "project.json", version=3)


class RunLineage(NamedTuple):
    """A run's name among the runs of its model, with the run that it branched from and the position of the branch."""

    name: str = "run 1"
    parent: str = ""
    position: Position = Position()
    is_moment: bool = False  # whether it is a moment of its parent that the user named, and not a branch


@dataclass(frozen=True)
class ProjectEntry:
    """One run as a project file keeps it: its set-up and its history (`segments`), which is empty until it begins."""

    setup: Setup
    segments: Sequence[Segment] = ()
    shown: int = 0  # the index of the chain that is shown
    lineage: RunLineage = field(default_factory=RunLineage)
    future: Sequence[Segment] = ()  # if the run has been taken back, its whole history as it was before that
    stimuli_name: str = ""  # the name of its stimuli on the project's shelf, if they are on it

    @property
    def first_setup(self) -> Setup:
        """The set-up that the run began with, and its present burn-in."""
        return replace(self.segments[0].setup, burn=self.setup.burn) if self.segments else self.setup

    @property
    def tables(self) -> list[Table]:
        """Every table that the run has used, including the stimuli as they were before each edit."""
        setups = [self.setup, *(segment.setup for segment in (*self.segments, *self.future))]
        return list(dict.fromkeys(table for setup in setups for table in setup.tables))


@dataclass(frozen=True)
class Project:
    """The contents of a project file: its runs, the index of the one that was on screen, its boards and its figures."""

    entries: Sequence[ProjectEntry]
    active: int = 0
    boards: Mapping[str, Json] = field(default_factory=dict)  # by the model's name; cogsim/board/storage.py reads them
    figures: Json = field(default_factory=dict)  # cogsim/studies/rebuilding/project_figures.py reads them
    compositions: Mapping[str, Json] = field(default_factory=dict)  # by the model's name; see engine/named_models.py


def entry_of(chains: ChainSet) -> ProjectEntry:
    """Return a run as a project keeps it, with each chain's current state."""
    *earlier, last = chains.segments
    with_states = replace(last, chains=tuple(chain.history_to_save() for chain in chains))
    return ProjectEntry(chains.setup, (*earlier, with_states), chains.shown)


def write(path: AnyPath, project: Project) -> None:
    contents: Json = {"active": project.active, "runs": [entry_to_json(entry) for entry in project.entries]}
    if project.boards:
        contents["boards"] = project.boards
    if project.figures:
        contents["figures"] = project.figures
    if project.compositions:
        contents["compositions"] = project.compositions
    with replacing(path) as file:
        PROJECT_ARCHIVE.pack(file, contents, f"Cannot save {path}: unpacked, it")


def read(path: AnyPath, find_model: Callable[[str], Model]) -> Project:
    """Read and check a project file of any format so far. `find_model` looks up a model by its name."""
    with naming_file_in_errors(path), Path(path).open("rb") as file, treating_errors_as_damage():
        manifest = PROJECT_ARCHIVE.unpack(file)
        if manifest["format_version"] < 2:
            upgrade_format_1(manifest)
        if manifest["format_version"] < 3:
            upgrade_format_2(manifest, find_model)
        entries = [entry_from_json(run, find_model) for run in manifest["runs"]]
        for entry in entries:
            check_run(entry.setup, entry.segments, entry.shown)
            if entry.future:
                check_run(entry.setup, entry.future, entry.shown)
        active = range(len(entries)).index(manifest["active"])  # raises unless it is a valid index
        return Project(entries, active, *(dict(manifest.get(key, {})) for key in ("boards", "figures", "compositions")))


def upgrade_format_1(manifest: Json) -> None:
    """Upgrade a project's JSON in place from format 1, which had no branches, and no moves or flips by hand."""
    for run in manifest["runs"]:
        run["lineage"] = lineage_to_json(RunLineage())
        for segment in run["legs"]:
            for history in segment["chains"]:
                at = history["checkpoints"][0]["place"]["decisions"]
                option = history["forced"]
                forced = [] if option is None else [Intervention(at, "choose", (option,), "forced a choice")]
                history["interventions"] = [each._asdict() for each in forced]


def upgrade_format_2(manifest: Json, find_model: Callable[[str], Model]) -> None:
    """Upgrade a project's JSON in place from format 2, with the reading and the settings that it was made with."""
    for run in manifest["runs"]:
        model = find_model(run["model"])
        data = upgrade_stimuli(table_from_format_2(run["data"], find_model), model.stimuli)
        for part in (run, *run["legs"]):
            part["params"] = model.params.as_in_first_release(part["params"], data)
        run["data"] = table_to_json(data)
        run["inputs"] = {
            role: table_to_json(table_from_format_2(table, find_model)) for role, table in run["inputs"].items()
        }


def table_from_format_2(saved: Json, find_model: Callable[[str], Model]) -> Table:
    """Read a table as older releases saved it, in projects of format 2 and in figures' recipes of format 1.

    Such a table does not record where it came from. Its columns have `discrete` and `purpose` in place of a kind (such
    as categorical) and a role (such as label).
    """
    columns = [column | legacy_column_fields(column["discrete"], column["purpose"]) for column in saved["columns"]]
    table = table_from_json(saved | {"columns": columns, "origin": Origin().to_json()})
    return replace(table, origin=EXAMPLE) if is_bundled(table, find_model) else table


@contextmanager
def naming_file_in_errors(path: AnyPath) -> Iterator[None]:
    """Turn an InputError or OSError in the block into an InputError that begins 'Cannot open' and the path."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot open {path}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror or error}.") from error


def treating_errors_as_damage() -> AbstractContextManager[None]:
    """Return a context in which an unexpected error is reported to the user as a damaged project file."""
    return translating_parse_errors("It is damaged, and", "a cogsim project")


def entry_to_json(entry: ProjectEntry) -> Json:
    return {
        **setup_to_json(replace(entry.first_setup, params=entry.setup.params)),
        "shown": entry.shown,
        "lineage": lineage_to_json(entry.lineage),
        "legs": segments_to_json(entry.segments, entry.first_setup),
        **({"future": future_to_json(entry)} if entry.future else {}),
        **({"stimuli_name": entry.stimuli_name} if entry.stimuli_name else {}),
    }


def entry_from_json(run: Json, find_model: Callable[[str], Model]) -> ProjectEntry:
    setup = setup_from_json(run, find_model)
    segments = segments_from_json(run["legs"], setup)
    if segments:
        setup = segments[-1].setup
    future = []
    if "future" in run:
        shared = segments[:-1]
        future = [*shared, *segments_from_json(run["future"], shared[-1].setup if shared else segments[0].setup)]
    saved = run["lineage"]
    lineage = RunLineage(saved["name"], saved["parent"], Position(**saved["place"]), bool(saved.get("moment")))
    require(
        all_instances_of(str, (lineage.name, lineage.parent)) and all_instances_of(int, lineage.position), "branches"
    )
    return ProjectEntry(setup, segments, run["shown"], lineage, future, str(run.get("stimuli_name", "")))


def future_to_json(entry: ProjectEntry) -> list[Json]:
    """Return the history that a run had before it was taken back, from the segment that it is now in."""
    shared = len(entry.segments) - 1
    return segments_to_json(entry.future[shared:], entry.segments[max(shared - 1, 0)].setup)


def segments_to_json(segments: Sequence[Segment], before: Setup) -> list[Json]:
    """Return a history that follows the set-up `before`. Edited stimuli are written as changes to the earlier ones."""
    saved = []
    stimuli = stimuli_to_json(before)
    for segment in segments:
        saved.append({"params": dict(segment.params), "chains": list(map(history_to_json, segment.chains))})
        if segment.edit:
            earlier_stimuli, stimuli = stimuli, stimuli_to_json(segment.setup)
            saved[-1]["edit"] = {
                **stimuli_as_changes(stimuli, earlier_stimuli),
                "rows": segment.edit.earlier_rows,
                "keep_estimates": segment.setup.estimated_from is not None,
                "said": segment.edit.said,
            }
    return saved


def segments_from_json(saved: Sequence[Json], before: Setup) -> list[Segment]:
    segments = []
    setup, stimuli = before, stimuli_to_json(before)
    for segment in saved:
        edit = None
        if written := segment.get("edit"):
            stimuli = stimuli_with_changes_applied(written, stimuli)
            estimated_from = (setup.estimated_from or setup.data) if written["keep_estimates"] else None
            inputs = {role: table_from_json(table) for role, table in stimuli["inputs"].items()}
            setup = replace(setup, data=table_from_json(stimuli["data"]), inputs=inputs, estimated_from=estimated_from)
            edit = Edit(written["rows"], written["said"])
        setup = replace(setup, params=setup.params.parse(segment["params"]))
        segments.append(Segment(setup, tuple(map(history_from_json, segment["chains"])), edit))
    return segments


def lineage_to_json(lineage: RunLineage) -> Json:
    saved = {"name": lineage.name, "parent": lineage.parent, "place": lineage.position._asdict()}
    return {**saved, "moment": True} if lineage.is_moment else saved


def setup_to_json(setup: Setup) -> Json:
    participant = {"participant": setup.participant.to_json(table_to_json)} if setup.participant else {}
    return {
        "model": setup.model.name,
        **stimuli_to_json(setup),
        "params": dict(setup.params),
        "seed": setup.seed,
        "chains": setup.chains,
        "burn": setup.burn,
        **participant,
    }


def stimuli_to_json(setup: Setup) -> Json:
    inputs = {role: table_to_json(table) for role, table in setup.inputs.items()}
    return {"data": table_to_json(setup.data), "inputs": inputs}


def setup_from_json(run: Json, find_model: Callable[[str], Model]) -> Setup:
    model = find_model(run["model"])
    inputs = {role: table_from_json(table) for role, table in run["inputs"].items()}
    data = table_from_json(run["data"])
    params = model.params.parse(run["params"])
    setup = Setup(model, data, params, inputs, run["seed"], run["chains"], run["burn"])
    return with_saved_participant(setup, run, table_from_json)


def with_saved_participant(setup: Setup, run: Json, read_table: Callable[[Json], Table]) -> Setup:
    """Return the set-up with the participant that the JSON of its run has, if it has one."""
    return (
        setup.with_participant(Participant.from_json(run["participant"], read_table)) if "participant" in run else setup
    )


def table_to_json(table: Table) -> Json:
    return {
        "values": table.values,
        "columns": [asdict(column) for column in table.columns],
        "names": table.names,
        "image_shape": table.image_shape,
        "source": table.source,
        "reading": table.reading,
        "origin": table.origin.to_json(),
    }


def table_from_json(table: Json) -> Table:
    columns = tuple(map(column_from_json, table["columns"]))
    shape = table["image_shape"] and tuple(table["image_shape"])
    names = tuple(table["names"])
    origin = Origin.from_json(table["origin"])
    return Table(table["values"], columns, names, shape, table["source"], table["reading"], origin)


def column_from_json(column: Json) -> Column:
    levels = tuple(column["levels"])
    span = column["span"] and tuple(column["span"])
    return Column(column["name"], column["kind"], column["role"], levels, span, column["kind_is_declared"])


def history_to_json(history: History) -> Json:
    return {
        "checkpoints": [checkpoint_to_json(checkpoint) for checkpoint in history.checkpoints],
        "end": history.end._asdict(),
        "traces": series_to_json(history.traces),
        "draws": series_to_json(history.draws),
        "interventions": [each._asdict() for each in history.interventions],
        "saved": history.final_state and checkpoint_to_json(history.final_state),
    }


def history_from_json(history: Json) -> History:
    return History(
        tuple(map(checkpoint_from_json, history["checkpoints"])),
        Position(**history["end"]),
        series_from_json(history["traces"]),
        series_from_json(history["draws"]),
        tuple(Intervention(**each | {"arguments": tuple(each["arguments"])}) for each in history["interventions"]),
        history["saved"] and checkpoint_from_json(history["saved"]),
    )


def checkpoint_to_json(checkpoint: Checkpoint) -> Json:
    return {
        "place": checkpoint.position._asdict(),
        "core": checkpoint.latent_state,
        "generator": checkpoint.rng_state,
        "anchor": checkpoint.is_anchor,
        **({"replicas": replicas_to_json(checkpoint.replicas)} if checkpoint.replicas else {}),
    }


def checkpoint_from_json(checkpoint: Json) -> Checkpoint:
    replicas = replicas_from_json(checkpoint["replicas"]) if "replicas" in checkpoint else None
    position = Position(**checkpoint["place"])
    return Checkpoint(position, checkpoint["core"], checkpoint["generator"], checkpoint["anchor"], replicas)


def replicas_to_json(replicas: HeatedReplicas) -> Json:
    """Return heated replicas with their arrays of each name laid end to end, as many small files are slow to write."""
    states = replicas.latent_states
    return {
        "steps": replicas.steps,
        "exchanges": replicas.exchanges,
        "shapes": [{name: array.shape for name, array in state.items()} for state in states],
        "arrays": {name: np.concatenate([state[name].ravel() for state in states]) for name in states[0]},
    }


def replicas_from_json(replicas: Json) -> HeatedReplicas:
    states: list[Arrays] = [{} for _ in replicas["shapes"]]
    for name, joined in replicas["arrays"].items():
        shapes = [each[name] for each in replicas["shapes"]]
        pieces = np.split(joined, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        for state, piece, shape in zip(states, pieces, shapes, strict=True):
            state[name] = piece.reshape(shape)
    return HeatedReplicas(tuple(states), replicas["steps"], replicas["exchanges"])


def series_to_json(series: Series) -> Json:
    return {"capacity": series.capacity, **join_blocks(series.blocks)._asdict()}


def series_from_json(series: Json) -> Series:
    blocks = (RecordBlock(series["numbers"], series["arrays"]),) if len(series["numbers"]) else ()
    return Series(series["capacity"], blocks)
