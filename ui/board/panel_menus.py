"""The entries of a pane's two menus: what its panel can be shown across, and its options."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, Protocol

from PySide6.QtWidgets import QMenu

from cogsim.board.panel import BRANCH, CHAIN, COMPOSITION, FITTED_MODEL, MAX_PANELS, MODEL, Board, Panel
from cogsim.engine.variations import SEED
from cogsim.figures import Figure
from cogsim.figures.view_options import ViewOptions
from cogsim.session.snapshot import Snapshot
from cogsim.ui.board.default_board import TEXT_PANELS
from cogsim.ui.board.limits_dialog import LimitsDialog, has_scale
from cogsim.ui.board.pane import Pane
from cogsim.ui.widgets import add_action, escape_ampersands

DIRECTIONS: tuple[Literal["left", "right", "up", "down"], ...] = ("left", "right", "up", "down")
MAX_CHOICES = 40  # in one submenu


class ChangeableBoard(Protocol):
    """What these menus need of the board on screen."""

    board: Board
    entries: Mapping[str, str]

    def change(self, board: Board) -> None: ...

    def add_panel(self, panel: Panel) -> None: ...


def add_checked(menu: QMenu, text: str, is_checked: bool, do: Callable[[], object]) -> None:
    action = add_action(menu, escape_ampersands(text), do)
    action.setCheckable(True)
    action.setChecked(is_checked)


def add_factors(menu: QMenu, panel: Panel, snapshot: Snapshot, toggle: Callable[[str], None]) -> None:
    """Add an entry for each thing that runs could differ in. Those that the panel is across are ticked."""
    setup, run = snapshot.setup, snapshot.run
    specs = setup.params.specs()
    algorithm = setup.params.spec_for("chooses algorithm")
    titles = {algorithm.name: "Algorithms"} if algorithm and len(algorithm.words) > 1 else {}
    titles[MODEL] = "Models of this family"
    if setup.participant:
        titles[FITTED_MODEL] = "Fitted models"
    if len(snapshot.named_models) > 1:
        titles[COMPOSITION] = "Compositions"
    if run is None or run.random:
        titles[SEED] = "Seeds"
    if run and run.chains > 1:
        titles[CHAIN] = "Chains"
    if run and run.name:
        titles[BRANCH] = "Branches"
    parameters = {
        name: f"{specs[name].control.label.capitalize()}  {specs[name].control.symbol}".strip()
        for name in setup.params_in_effect()
        if specs[name].control.purpose not in ("chooses algorithm", "chooses likelihoods")
        and not (specs[name].kind == "choice" and len(specs[name].words) == 1)
    }
    across = [factor.name for factor in panel.across]
    for group in (titles, parameters):
        for name, title in group.items():
            add_checked(menu, title, name in across, partial(toggle, name))
        menu.addSeparator()


def add_view_options(menu: QMenu, pane: Pane, figure: Figure) -> None:
    """Add the view's own choices, such as the columns on its axes, and then its layers and its limits."""
    options = pane.panel.options

    def use(changed: ViewOptions) -> None:
        pane.changed.emit(replace(pane.panel, options=changed))

    def ask_for_limits() -> None:
        dialog = LimitsDialog(figure, pane)
        dialog.accepted.connect(lambda: use(replace(options, x_limits=dialog.limits[0], y_limits=dialog.limits[1])))
        dialog.finished.connect(dialog.deleteLater)
        dialog.show()

    for title, offered in figure.choices.items():
        submenu = menu.addMenu(escape_ampersands(title))
        for choice in offered[:MAX_CHOICES]:
            is_chosen = choice == options.chosen(title, offered)
            add_checked(submenu, choice, is_chosen, partial(use, options.with_choice(title, choice)))
    if pane.drawn.layers:
        submenu = menu.addMenu("Layers")
        for layer in pane.drawn.layers[:MAX_CHOICES]:
            add_checked(submenu, layer, layer not in options.hidden, partial(use, options.with_layer_toggled(layer)))
    if has_scale(figure.x) or has_scale(figure.y):
        add_action(menu, "Limits of the axes…", ask_for_limits)
    if options != ViewOptions():
        add_action(menu, "Reset this view", partial(use, ViewOptions()))
    menu.addSeparator()


def add_panels_to_add(menu: QMenu, view: ChangeableBoard) -> None:
    """Add an entry that puts each view or editor in a new panel."""
    shown = [panel.view for panel in view.board]
    for key, title in view.entries.items():
        action = add_action(menu, escape_ampersands(title), partial(view.add_panel, Panel(key)))
        action.setEnabled(len(shown) < MAX_PANELS and not (key in TEXT_PANELS and key in shown))


def add_layout_actions(menu: QMenu, view: ChangeableBoard, index: int) -> None:
    """Add the entries that add a panel, and that copy, move or close the one at `index`."""
    board = view.board
    panel = board[index]
    add_panels_to_add(menu.addMenu("Add a panel"), view)
    copy = add_action(menu, "Put a copy beside it", lambda: view.change(board.with_added(panel, index, "beside")))
    copy.setEnabled(len(board) < MAX_PANELS and panel.view not in TEXT_PANELS)
    moving = menu.addMenu("Move it")
    add_action(moving, "To the first place", partial(view.change, board.swapped(index, 0))).setEnabled(index > 0)
    for direction in DIRECTIONS:
        moved = board.moved(index, direction)
        add_action(moving, direction.capitalize(), partial(view.change, moved)).setEnabled(
            moved.columns != board.columns
        )
    add_action(menu, "Close it", lambda: view.change(board.without(index))).setEnabled(len(board) > 1)
