"""The table of the main window's actions: for each, its menu, its text, its keys, its help and what it does.

The menus (`menus.py`), the keys, the tool tips of the buttons that share an action, and the table of keys in
docs/window.md all come from `ACTIONS`. After changing it, run `python -m tests.generated keys`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from cogsim.ui.board.panel_menus import add_panels_to_add
from cogsim.ui.editors import CELL_EDITOR_KEY
from cogsim.ui.editors.points import DRAWING_KEYS
from cogsim.ui.shell import menu_builders
from cogsim.ui.shell.window_interface import WindowInterface

MenuBuilder = Callable[[WindowInterface, QMenu], None]  # adds entries to a menu


@dataclass(frozen=True)
class ActionRow:
    """An entry in the table of actions, for one thing that the user can do with a menu, a key or a button."""

    name: str  # the key under which the window keeps its QAction
    text: str  # the text of the menu entry; & marks the letter that chooses it while the menu is open
    key: str  # the shortcut as Qt spells it, or "" for none; Ctrl means ⌘ on a Mac
    help: str  # shown in tool tips and in the manual
    do: Callable[[WindowInterface], object]
    button_text: str = ""  # the text on its button, if that differs from the menu's
    checkable: bool = False
    enabled: bool = True  # whether it is enabled when the window opens
    mac_role: QAction.MenuRole = QAction.MenuRole.NoRole  # any other role moves it to macOS's application menu
    when: str = ""  # for a key that is in no menu, the only situation in which it works


@dataclass(frozen=True)
class SuppliedActionRow:
    """An entry in the table of actions whose QAction comes from another object, such as the undo history."""

    text: str
    keys: tuple[str, ...]  # given to the action, unless it comes with keys of its own
    help: str
    make: Callable[[WindowInterface, str], QAction]  # returns the action, given the text


@dataclass(frozen=True)
class SubmenuRow:
    """An entry in the table of actions, for a submenu that `builder` fills at run time.

    `built` says when the builder is called. A submenu that disables itself must be built when its parent menu opens.
    One that a button can also open must be built when it opens itself.
    """

    name: str  # the key under which the window keeps its QMenu
    text: str
    help: str
    builder: MenuBuilder
    built: Literal["once", "when its parent opens", "when it opens"] = "when its parent opens"


@dataclass(frozen=True)
class GroupRow:
    """An entry in the table of actions, for several menu items that `builder` adds together when the window is made."""

    text: str  # the group's name in the manual
    keys: tuple[str, ...]  # the keys that its entries come with, listed here for the manual
    help: str
    builder: MenuBuilder


SEPARATOR = None
NO_MENU = ""
MenuRow = ActionRow | SuppliedActionRow | SubmenuRow | GroupRow | None

# The title of each menu, with its rows from top to bottom. An action's first line has its name, its text and its key.
# fmt: off
ACTIONS: dict[str, list[MenuRow]] = {
    "&File": [
        ActionRow("start page", "S&tart page", "Ctrl+K",
                  "All the models, with pictures and a search",
                  lambda window: window.show_start_page()),
        ActionRow("new drawing", "&New drawing", "Ctrl+N",
                  "Put these stimuli on the shelf, and start from a blank canvas",
                  lambda window: window.start_drawing()),
        ActionRow("open", "&Open…", "Ctrl+O",
                  "Open stimuli, a project, a figure or a study, as dropping a file on the window does",
                  lambda window: window.choose_files(), button_text="Open a file"),
        SubmenuRow("recent projects", "Open a recent pro&ject",
                   "The projects that were last saved or opened",
                   menu_builders.add_recent_projects),
        ActionRow("import", "&Import with options…", "Ctrl+I",
                  "Open a file in the import dialog, to say how it is read",
                  lambda window: window.opener.choose_files()),
        ActionRow("open folder", "Open a folder of i&mages or tables…", "",
                  "Open a folder of images, or one with a table for each participant",
                  lambda window: window.opener.choose_folder()),
        ActionRow("read again", "&Read the last file another way…", "",
                  "Show the last file in the import dialog",
                  lambda window: window.opener.read_again()),
        ActionRow("compatible models", "Models that fit these stimu&li…", "",
                  "List the models that can take the current stimuli",
                  lambda window: window.opener.list_compatible_models()),
        SubmenuRow("examples", "Open an e&xample",
                   "The examples of the current model",
                   menu_builders.add_examples),
        SubmenuRow("these stimuli", "These stimuli",
                   "Duplicate, rename or remove the stimuli that are open",
                   lambda window, menu: window.shelf.add_entries(menu), built="when it opens"),
        SubmenuRow("further inputs", "&Further input",
                   "Open, export or drop a table that the model takes besides its stimuli",
                   menu_builders.add_further_inputs),
        SubmenuRow("generators", "&Generate stimuli",
                   "Make artificial stimuli",
                   menu_builders.add_generators, built="once"),
        SEPARATOR,
        ActionRow("save", "&Save project", "Ctrl+S",
                  "Save all the stimuli, runs and boards",
                  lambda window: window.project_file.save()),
        ActionRow("save as", "Save project &as…", "Ctrl+Shift+S",
                  "Save the project under another name",
                  lambda window: window.project_file.save(ask=True)),
        SEPARATOR,
        ActionRow("export figure", "&Export figure…", "Ctrl+E",
                  "Begin a figure with this panel, to edit, save, copy or animate",
                  lambda window: window.figures.begin(), button_text="Export"),
        ActionRow("add to figure", "Add this panel to the figure", "Ctrl+Shift+E",
                  "Add this panel, as it now stands, to the figure that is open in the editor",
                  lambda window: window.figures.add()),
        ActionRow("figures", "This project's figures…", "Ctrl+Shift+F",
                  "Return to the figure editor",
                  lambda window: window.figures.editor.bring_up()),
        SubmenuRow("example figures", "Open an example figure",
                   "Figures that make the points of the chapter's and the lecture's",
                   menu_builders.add_example_figures, built="once"),
        ActionRow("export stimuli", "Export stim&uli as CSV…", "",
                  "Write the stimuli to a CSV file",
                  lambda window: window.project_file.export_stimuli()),
        ActionRow("export summaries", "Export summaries as &CSV…", "",
                  "Write the run's results to CSV files in a folder",
                  lambda window: window.project_file.export_summaries()),
        ActionRow("export draws", "Export &draws as NetCDF…", "",
                  "Write the run's draws to a NetCDF file",
                  lambda window: window.project_file.export_draws()),
        ActionRow("copy as python", "Copy as &Python", "Ctrl+Shift+C",
                  "Copy a script that makes this run again",
                  lambda window: window.methods_and_scripts.copy_as_python()),
        ActionRow("methods", "Met&hods…", "",
                  "Draft a paragraph that describes this run for a paper",
                  lambda window: window.methods_and_scripts.show_methods()),
        SEPARATOR,
        ActionRow("quit", "&Quit", "Ctrl+Q",
                  "Close the window, after asking about unsaved work",
                  lambda window: window.close(), mac_role=QAction.MenuRole.QuitRole),
    ],
    "&Edit": [
        SuppliedActionRow("&Undo", ("Ctrl+Z",),
                          "Undo the last change to this model's stimuli or run",
                          menu_builders.make_undo_action),
        SuppliedActionRow("&Redo", ("Ctrl+Shift+Z", "Ctrl+Y"),
                          "Make the change that was undone again",
                          menu_builders.make_redo_action),
        SEPARATOR,
        ActionRow("paste", "&Paste cells as new stimuli", "Ctrl+V",
                  "Open cells that were copied from a spreadsheet",
                  lambda window: window.opener.paste()),
        SEPARATOR,
        GroupRow("The drawing tools", DRAWING_KEYS,
                 "Add, Spray, Move, Erase, Curve, Range, and the next label for new points",
                 menu_builders.add_drawing_tools),
        ActionRow("edit cells", "Edit &cells", "Ctrl+5",
                  "Show the stimuli as a table to type in",
                  lambda window: window.board.go_to(CELL_EDITOR_KEY)),
        SEPARATOR,
        ActionRow("next item", "Select the &next item", "Alt+Down",
                  "Mark the next item in every view, and show its history",
                  lambda window: window.interventions.select_next(1)),
        ActionRow("previous item", "Select the pre&vious item", "Alt+Up",
                  "Mark the previous item in every view, and show its history",
                  lambda window: window.interventions.select_next(-1)),
    ],
    "&Run": [
        ActionRow("restart", "Restart", "Ctrl+R",
                  "Start again with the present parameters",
                  lambda window: window.transport.restart()),
        ActionRow("back", "Back", "Left",
                  "Take back one decision",
                  lambda window: window.transport.back()),
        ActionRow("step", "Step", "Right",
                  "Make one decision",
                  lambda window: window.transport.step()),
        ActionRow("next change", "Next change", "Alt+Right",
                  "Go on to the next decision that changes the state",
                  lambda window: window.interventions.run_to_next_change()),
        ActionRow("sweep", "Sweep", "Shift+Right",
                  "Finish this pass through the data",
                  lambda window: window.transport.sweep()),
        ActionRow("play", "Play", "Space",
                  "Play or pause",
                  lambda window: window.transport.play(not window.transport.playing)),
        ActionRow("settle", "Se&ttle", "Shift+Space",
                  "Play until R-hat is at most 1.01 and ESS at least 400, or give up after a set number of sweeps",
                  lambda window: window.transport.play(True, until_settled=True)),
        ActionRow("go to", "&Go to…", "Ctrl+J",
                  "Go to a sweep or observation that the run has been to, by its number",
                  lambda window: window.ask_where_to_go()),
        ActionRow("name moment", "&Name this moment…", "Ctrl+D",
                  "Keep the run as it now stands under a name, to return to",
                  lambda window: window.moments.ask_for_name()),
        SubmenuRow("moments", "M&oments",
                   "Name this moment, or return to one, export it or delete it",
                   lambda window, menu: window.moments.add_entries(menu), built="when it opens"),
        ActionRow("faster", "Faster", "]",
                  "Raise the speed of playing",
                  lambda window: window.transport.change_speed(1)),
        ActionRow("slower", "Slower", "[",
                  "Lower the speed of playing",
                  lambda window: window.transport.change_speed(-1)),
        SEPARATOR,
        SubmenuRow("run until", "Run &until",
                   "Run until something happens",
                   lambda window, menu: window.interventions.add_events(menu), built="when it opens"),
        SubmenuRow("force", "&Force the last decision",
                   "Make the last decision again, with another option",
                   lambda window, menu: window.interventions.add_options(menu), built="when it opens"),
        SubmenuRow("selected item", "The selected &item",
                   "Move it, flip a feature, or run to its turn",
                   lambda window, menu: window.interventions.add_item_actions(menu), built="when it opens"),
        ActionRow("branch", "&Branch here", "Ctrl+B",
                  "Keep the run as it is, and go on in a new branch",
                  lambda window: window.interventions.branch()),
        ActionRow("branches", "B&ranches", "Ctrl+Shift+B",
                  "Show the run's branches side by side in the main panel, or stop doing so",
                  lambda window: window.board.comparisons.show_branches()),
        ActionRow("studies", "&Studies…", "Ctrl+T",
                  "Sweep parameters, simulate, fit and compare",
                  lambda window: window.open_studies()),
        ActionRow("rerun figure", "Run the opened figure &again and compare", "",
                  "Repeat the figure's run with the present parameters, and show the two side by side",
                  lambda window: window.figure_reopener.rerun_and_compare(), enabled=False),
        ActionRow("compare models", "&Compare models on these stimuli…", "",
                  "Run this model and the others of its family on these stimuli, in Studies",
                  lambda window: window.compare_models()),
        SEPARATOR,
        ActionRow("compose", "Compose the model from parts", "",
                  "Choose its prior, each column's likelihood and its algorithm, or go back to its parameters",
                  lambda window: window.sidebar.compose.toggle()),
        SuppliedActionRow("&Model", (),
                          "Choose the model",
                          menu_builders.make_model_menu_action),
    ],
    "&View": [
        ActionRow("present", "&Present", "F5",
                  "The whole screen, large type and only the views",
                  lambda window: window.presenter.apply_mode(), checkable=True),
        ActionRow("replications", "&Replications…", "Ctrl+G",
                  "Each model beside its published result",
                  lambda window: window.open_replications()),
        SubmenuRow("views", "&Show",
                   "Show a view in one of the panels",
                   menu_builders.add_views),
        SubmenuRow("across", "Show a&cross",
                   "Show the main panel for several runs that differ in one thing",
                   lambda window, menu: window.board.add_factors(menu)),
        SubmenuRow("add panel", "&Add a panel",
                   "Put a view or an editor in a new panel",
                   lambda window, menu: add_panels_to_add(menu, window.board)),
        ActionRow("reset board", "Reset the &board", "",
                  "Give this model its usual panels again",
                  lambda window: window.board.reset()),
        ActionRow("enlarge", "&Enlarge the first panel, or show all", "Ctrl+L",
                  "Switch between one large panel and all the panels",
                  lambda window: window.board.toggle_enlarged()),
        SEPARATOR,
        GroupRow("Colours", (),
                 "Light colours, dark colours, or those of the system",
                 menu_builders.add_colour_choices),
    ],
    "&Help": [
        SubmenuRow("lessons", "&Lessons",
                   "Take a lesson, or make one from the board",
                   lambda window, menu: window.lesson_maker.add_entries(menu), built="when it opens"),
        ActionRow("next page", "The lesson's ne&xt page", "Ctrl+PgDown",
                  "Set up the next page of the open lesson",
                  lambda window: window.lessons.turn(1)),
        ActionRow("previous page", "The lesson's &previous page", "Ctrl+PgUp",
                  "Set up the page before",
                  lambda window: window.lessons.turn(-1)),
        SEPARATOR,
        ActionRow("notes", "&Notes on this model, and things to try", "F1",
                  "Open the model's notes in a window of their own",
                  lambda window: window.open_notes()),
        ActionRow("about", "&About cogsim", "",
                  "Show the version",
                  lambda window: window.show_about(), mac_role=QAction.MenuRole.AboutRole),
    ],
    # The status bar and the presenter's bar attach these keys to their own widgets, so that each works only while its
    # widget is visible. Those two bars are never visible together. A lecturer's clicker sends the page keys.
    NO_MENU: [
        ActionRow("cancel", "Cancel", "Esc",
                  "Stop this work",
                  lambda window: window.worker.cancel(), when="While work shows its progress"),
        ActionRow("leave presenting", "Leave", "Esc",
                  "Stop presenting",
                  lambda window: window.presenter.cancel_or_leave(), when="While presenting"),
        ActionRow("clicker step", "Step", "PgDown",
                  "Make one decision",
                  lambda window: window.transport.moves["Step"].trigger(), when="While presenting"),
        ActionRow("clicker back", "Back", "PgUp",
                  "Take back one decision",
                  lambda window: window.transport.moves["Back"].trigger(), when="While presenting"),
    ],
}
# fmt: on
