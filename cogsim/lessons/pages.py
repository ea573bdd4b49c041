"""Making a lesson's page from the board, and the board from a page.

A run goes into a page as it goes into a figure: as a recipe, which leaves out private data unless asked to keep them.
"""

import io
from base64 import b64decode, b64encode
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cogsim.board.panel import BRANCH, Board, Panel, Pin
from cogsim.board.storage import board_from_json, board_to_json
from cogsim.data.io.report import translating_parse_errors
from cogsim.engine.storage.archive import Json
from cogsim.engine.storage.project import ProjectEntry, entry_of, naming_file_in_errors
from cogsim.engine.storage.recipe import RECIPE_ARCHIVE, recipe_of_run
from cogsim.figures.page import PageSettings
from cogsim.lessons.lesson import Page
from cogsim.studies.rebuilding.rebuild import rebuild_run
from cogsim.studies.rebuilding.saved_recipe import SavedRecipe
from cogsim.studies.rebuilding.withheld_data import OfferedData

WITHOUT_BRANCHES = "A page has one run, so it does not show the other branches."


class PageBoard(NamedTuple):
    """What a page puts in the window. With no board of its own, it has the model's usual one."""

    entry: ProjectEntry
    board: Board | None


def page_of_board(
    words: dict[str, str], entry: ProjectEntry, board: Board, with_data: bool | None
) -> tuple[Page, list[str]]:
    """Return a page with these words (its title, text and task) that shows a run on a board, and any warnings."""
    warnings = [WITHOUT_BRANCHES] if any(factor.name == BRANCH for panel in board for factor in panel.across) else []

    def packed(run: ProjectEntry, layout: Json) -> str:
        recipe, warning = recipe_of_run(run, layout).packed(PageSettings(data=with_data))
        warnings.append(warning)
        return b64encode(recipe).decode()

    pinned = tuple(packed(panel.pin.entry, {"panel": index}) for index, panel in enumerate(board) if panel.pin)
    plain = board.with_each(lambda panel: replace(panel.without_factor(BRANCH), pin=None))
    page = Page.model_validate({**words, "recipe": packed(entry, {"board": board_to_json(plain)}), "pinned": pinned})
    return page, list(filter(None, dict.fromkeys(warnings)))


def board_of_page(page: Page, path: Path, offered: OfferedData) -> PageBoard:
    """Make a page's run and its board. `path` is the lesson's file, and `offered` is where to seek withheld data."""
    if not page.recipe:
        run = page.run()
        return PageBoard(entry_of(run.chains), board_of_panels(page.panels(run.setup)))

    def unpacked(recipe: str) -> tuple[ProjectEntry, Json]:
        with naming_file_in_errors(path), translating_parse_errors("This page is damaged, and", "one"):
            contents = RECIPE_ARCHIVE.unpack(io.BytesIO(b64decode(recipe)))
        saved = SavedRecipe.of_contents(contents, path, offered)
        run = rebuild_run(saved, {}, [], None).run
        assert run is not None
        return entry_of(run.chains), saved.contents["layout"]

    with translating_parse_errors(f"This page of {path} is damaged, and", "one"):
        entry, layout = unpacked(page.recipe)
        board = board_from_json(layout["board"])
        for pinned_entry, layout in map(unpacked, page.pinned):
            board = board.with_panel(layout["panel"], replace(board[layout["panel"]], pin=Pin(pinned_entry)))
    return PageBoard(entry, board)


def board_of_panels(panels: list[Panel]) -> Board | None:
    """Lay out the panels that a page lists: the first is large, and the others are one above another beside it."""
    columns = tuple(filter(None, (tuple(panels[:1]), tuple(panels[1:]))))
    return Board(columns) if panels else None
