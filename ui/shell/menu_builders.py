"""Functions that make the menu entries that are not known until the program runs. The table of actions names them."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from cogsim.data.generators.catalogue import GENERATORS
from cogsim.engine.examples import examples
from cogsim.resources import EXAMPLE_FIGURES, FOLDER
from cogsim.ui.shell.opening import input_name
from cogsim.ui.shell.settings import recent_paths
from cogsim.ui.shell.theme import COLOUR_CHOICES
from cogsim.ui.shell.window_interface import WindowInterface
from cogsim.ui.widgets import add_action, escape_ampersands


def add_recent_projects(window: WindowInterface, menu: QMenu) -> None:
    """Add an entry that opens each recent project, and disable the menu if there are none."""
    for path in recent_paths():
        add_action(menu, escape_ampersands(path.name), partial(window.project_file.open, path))
    menu.setEnabled(not menu.isEmpty())


def add_example_figures(window: WindowInterface, menu: QMenu) -> None:
    def open_example(name: str) -> None:
        window.figure_reopener.open_figure(FOLDER / "figures" / f"{name}.pdf")

    for name, title in EXAMPLE_FIGURES.items():
        add_action(menu, title, partial(open_example, name))


def add_examples(window: WindowInterface, menu: QMenu) -> None:
    """Add an entry that opens each example of the current model."""
    for example in examples(window.model).values():
        add_action(menu, escape_ampersands(example.title), partial(window.opener.open_example, example))


def add_further_inputs(window: WindowInterface, menu: QMenu) -> None:
    """Add entries for the tables that the current model takes besides its stimuli, such as test rows.

    There is one entry to open each kind of table, and entries to export and to drop each table that is already open.
    """
    model = window.model
    opener = window.opener
    for role, purpose in model.inputs.items():
        verb = "Add a" if role in model.repeatable else "Open the"
        action = add_action(menu, f"{verb} {input_name(role)}…", partial(opener.choose_input, role))
        action.setToolTip(purpose)
    if window.snapshot:
        for key in window.snapshot.setup.inputs:
            menu.addSeparator()
            add_action(menu, f"Export the {input_name(key)} as CSV…", partial(window.project_file.export_stimuli, key))
            add_action(menu, f"Drop the {input_name(key)}", partial(opener.drop_input, key))
    menu.setToolTipsVisible(True)
    menu.setEnabled(bool(model.inputs))


def add_generators(window: WindowInterface, menu: QMenu) -> None:
    """Add an entry that opens the dialog of each generator of stimuli."""
    for name, generator in GENERATORS.items():
        add_action(menu, f"{generator.title}…", partial(window.opener.ask_to_generate, name))


def add_views(window: WindowInterface, menu: QMenu) -> None:
    """Add an entry for each view that applies to the current run. Choosing it shows the view in a pane."""
    if window.snapshot:
        for view in window.snapshot.views:
            add_action(menu, escape_ampersands(view.title), partial(window.board.go_to, view.name))


def add_drawing_tools(window: WindowInterface, menu: QMenu) -> None:
    """Add the point editor's tools, whose texts and keys are declared in `ui/editors/points.py`."""
    menu.addActions([*window.tools.actions(), window.tools.noise, window.tools.label])


def add_colour_choices(window: WindowInterface, menu: QMenu) -> None:
    """Add an entry for each colour scheme, with the one in use checked."""
    group = QActionGroup(menu)
    for choice in COLOUR_CHOICES:
        action = add_action(menu, f"{choice} colours", partial(window.theme.choose, choice))
        action.setCheckable(True)
        action.setChecked(choice == window.theme.choice)
        group.addAction(action)


def make_undo_action(window: WindowInterface, text: str) -> QAction:
    """Return Qt's Undo action, which appends the name of the last change to `text` and has the system's undo keys."""
    history = window.stimuli.history
    action = history.createUndoAction(history, text)
    action.setShortcuts(QKeySequence.StandardKey.Undo)
    return action


def make_redo_action(window: WindowInterface, text: str) -> QAction:
    """Return Qt's Redo action, which appends the name of the change that was last undone to `text`."""
    history = window.stimuli.history
    return history.createRedoAction(history, text)


def make_model_menu_action(window: WindowInterface, text: str) -> QAction:
    """Return the entry, labelled `text`, that opens the menu of all models. The sidebar opens the same menu."""
    window.model_menu.setTitle(text)
    return window.model_menu.menuAction()
