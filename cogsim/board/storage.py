"""Boards and panels as JSON, for project files and figures' recipes. docs/saved-files.md describes the fields."""

from dataclasses import asdict
from typing import Any, get_args

from cogsim import models
from cogsim.board.panel import MAX_FACTORS, MAX_PANELS, Board, Factor, Panel, Pin
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.integrity import all_instances_of, check_run, require
from cogsim.engine.storage.project import entry_from_json, entry_to_json
from cogsim.figures.arranging import Arrangement
from cogsim.figures.view_options import ViewOptions


def board_to_json(board: Board) -> Json:
    columns = [list(map(panel_to_json, column)) for column in board.columns]
    return {"columns": columns, "widths": board.widths, "heights": board.heights}


def board_from_json(saved: Json) -> Board:
    """Return the board that the JSON describes. Raises an error, such as ValueError, if it is damaged."""
    columns = tuple(tuple(map(panel_from_json, column)) for column in saved["columns"])
    board = Board(columns, tuple(map(int, saved["widths"])), tuple(tuple(map(int, each)) for each in saved["heights"]))
    require(0 < len(board) <= MAX_PANELS and all(columns), "board")
    return board


def panel_to_json(panel: Panel) -> Json:
    return {
        "view": panel.view,
        "across": [factor._asdict() for factor in panel.across],
        "arrangement": panel.arrangement,
        "pinned": panel.pin and entry_to_json(panel.pin.entry),
        "options": asdict(panel.options),
    }


def panel_from_json(saved: Json) -> Panel:
    across = tuple(Factor(str(each["name"]), as_tuples(each["values"])) for each in saved["across"])
    pin = None
    if saved["pinned"]:
        pin = Pin(entry_from_json(saved["pinned"], models.find))
        check_run(pin.entry.setup, pin.entry.segments, pin.entry.shown)
    require(len(across) <= MAX_FACTORS and saved["arrangement"] in get_args(Arrangement), "panels")
    return Panel(str(saved["view"]), across, saved["arrangement"], pin, ViewOptions.from_json(saved["options"]))


def as_tuples(values: Any) -> Any:
    """Return a factor's values with each list as a tuple, so that a panel can be hashed."""
    if isinstance(values, list | tuple):
        return tuple(map(as_tuples, values))
    require(all_instances_of(str | int | float, [values]), "panels")
    return values
