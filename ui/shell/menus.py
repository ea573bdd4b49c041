"""The menu bar. Every action is in it."""

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMessageBox

from cogsim.data.generators.catalogue import GENERATORS
from cogsim.engine.examples import examples
from cogsim.ui.editors import CELLS
from cogsim.ui.shell.opening import input_name
from cogsim.ui.shell.settings import recent_projects
from cogsim.ui.shell.theme import CHOICES
from cogsim.ui.widgets import add_action, plain_entry

if TYPE_CHECKING:
    from cogsim.ui.shell.window import Window

Standard = QKeySequence.StandardKey


def build_menus(window: "Window") -> None:
    bar, documents, opener = window.menuBar(), window.documents, window.opener
    file = bar.addMenu("&File")
    file.addAction(window.show_start)
    add_action(file, "&New drawing", window.start_drawing, Standard.New)
    file.addAction(window.open)
    recent_menu = file.addMenu("Open a recen&t project")
    add_action(file, "&Import with options…", opener.choose_files, "Ctrl+I")
    add_action(file, "Open a folder of i&mages or tables…", opener.choose_folder)
    add_action(file, "&Read the last file another way…", opener.read_again)
    add_action(file, "Models that fit these stimu&li…", opener.list_fitting)
    example_menu, input_menu = file.addMenu("Open an e&xample"), file.addMenu("&Further input")
    generate = file.addMenu("&Generate stimuli")
    for name, generator in GENERATORS.items():
        add_action(generate, f"{generator.title}…", partial(opener.ask_to_generate, name))
    file.addSeparator()
    add_action(file, "&Save project", documents.save, Standard.Save)
    add_action(file, "Save project &as…", partial(documents.save, ask=True), "Ctrl+Shift+S")
    file.addSeparator()
    file.addAction(window.export)
    add_action(file, "Export s&timuli as CSV…", documents.export_stimuli)
    add_action(file, "Export summaries as &CSV…", documents.export_summaries)
    add_action(file, "Export &draws as NetCDF…", documents.export_draws)
    add_action(file, "Copy as &Python", window.sharing.copy_as_python, "Ctrl+Shift+C")
    add_action(file, "Met&hods…", window.sharing.show_methods)
    file.addSeparator()
    add_action(file, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    edit, history = bar.addMenu("&Edit"), window.stimuli.history
    undo, redo = history.createUndoAction(window, "&Undo"), history.createRedoAction(window, "&Redo")
    undo.setShortcuts(Standard.Undo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    edit.addActions([undo, redo])
    edit.addSeparator()
    add_action(edit, "&Paste cells as new stimuli", opener.paste, Standard.Paste)
    edit.addSeparator()
    edit.addActions([*window.tools.actions(), window.tools.noise, window.tools.label])
    add_action(edit, "Edit &cells", partial(window.panes.go_to, CELLS), "Ctrl+5")
    edit.addSeparator()
    add_action(edit, "Select the &next item", partial(window.debugger.select_next, 1), "Alt+Down")
    add_action(edit, "Select the pre&vious item", partial(window.debugger.select_next, -1), "Alt+Up")

    def go_back() -> None:
        if state := window.snapshot and window.snapshot.run:
            window.transport.ask_how_far_back(int(state.timeline.now), state.timeline.unit)

    run, speed = bar.addMenu("&Run"), window.transport.speed
    run.addActions(list(window.transport.moves.values()))
    add_action(run, "&Go back to…", go_back, "Ctrl+J")
    add_action(run, "Faster", lambda: speed.setValue(speed.value() + 1), "]")
    add_action(run, "Slower", lambda: speed.setValue(speed.value() - 1), "[")
    run.addSeparator()
    for menu in window.debugger.menus.values():
        run.addMenu(menu)
    add_action(run, "&Branch here", window.debugger.branch, "Ctrl+B")
    run.addActions([window.show_branches, window.show_studies, window.sharing.compare])
    add_action(run, "&Compare models on these stimuli…", lambda: window.studies.compare_family())
    run.addSeparator()
    run.addMenu(window.model_menu)

    view = bar.addMenu("&View")
    view.addActions([window.present, window.replications])
    view_menu = view.addMenu("&Show")
    add_action(view, "&Enlarge the first pane, or show all", window.panes.toggle_enlarged, "Ctrl+L")
    view.addSeparator()
    themes = QActionGroup(view)
    for choice in CHOICES:
        action = add_action(view, f"{choice} colours", partial(window.theme.choose, choice))
        action.setCheckable(True)
        action.setChecked(choice == window.theme.choice)
        themes.addAction(action)

    about = f"cogsim {version('cogsim')}\nA workbench for Bayesian models of cognition."
    help_menu = bar.addMenu("&Help")
    add_action(help_menu, "&Notes on this model", window.open_notes, "F1")
    about_action = add_action(help_menu, "&About cogsim", lambda: QMessageBox.about(window, "About cogsim", about))
    about_action.setMenuRole(QAction.MenuRole.AboutRole)
    for menu in (file, edit, run, view, help_menu):  # their keys must work while presenting hides the bar
        window.addActions(menu.actions())

    def list_for_the_model() -> None:
        for menu in (recent_menu, example_menu, input_menu, view_menu):
            menu.clear()
        for path in recent_projects():
            add_action(recent_menu, plain_entry(path.name), partial(documents.open, path))
        recent_menu.setEnabled(not recent_menu.isEmpty())
        for example in examples(window.model).values():
            add_action(example_menu, plain_entry(example.title), partial(opener.open_example, example))
        for role, purpose in window.model.inputs.items():
            verb = "Add a" if role in window.model.repeatable else "Open the"
            add_action(input_menu, f"{verb} {input_name(role)}…", partial(opener.choose_input, role)).setToolTip(
                purpose
            )
        for key in window.snapshot.setup.inputs if window.snapshot else ():
            input_menu.addSeparator()
            add_action(input_menu, f"Export the {input_name(key)} as CSV…", partial(documents.export_stimuli, key))
            add_action(input_menu, f"Drop the {input_name(key)}", partial(opener.drop_input, key))
        input_menu.setToolTipsVisible(True)
        input_menu.setEnabled(bool(window.model.inputs))
        for each in window.snapshot.views if window.snapshot else ():
            add_action(view_menu, plain_entry(each.title), partial(window.panes.go_to, each.name))

    file.aboutToShow.connect(list_for_the_model)
    view.aboutToShow.connect(list_for_the_model)
