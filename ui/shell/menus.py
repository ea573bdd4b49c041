"""Making Qt's actions and menus from the table in `actions.py`."""

from functools import partial

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from cogsim.ui.shell.actions import ACTIONS, NO_MENU, ActionRow, GroupRow, MenuRow, SubmenuRow, SuppliedActionRow
from cogsim.ui.shell.window_interface import WindowInterface
from cogsim.ui.widgets import empty_menu


class WindowMenus:
    """The main window's QActions and submenus, each under its name in the table of actions.

    It is made before the window's panels, so that their buttons can share its actions. Once the panels exist,
    `fill_menu_bar` makes the menus. `owner` is the Qt window that holds them, and `window` is what they act on.
    """

    def __init__(self, owner: QMainWindow, window: WindowInterface) -> None:
        self._owner = owner
        self._window = window
        rows = [row for rows_of_menu in ACTIONS.values() for row in rows_of_menu]
        self.actions = {row.name: self._make_action(row) for row in rows if isinstance(row, ActionRow)}
        self.submenus = {row.name: self._make_submenu(row) for row in rows if isinstance(row, SubmenuRow)}

    def fill_menu_bar(self) -> None:
        for title, rows in ACTIONS.items():
            if title == NO_MENU:
                continue
            menu = self._owner.menuBar().addMenu(title)
            for row in rows:
                self._add_row(menu, row)
            self._owner.addActions(menu.actions())  # so that their keys still work when presenting hides the menu bar

    def _make_action(self, row: ActionRow) -> QAction:
        action = QAction(row.text, self._owner)
        action.setShortcut(QKeySequence(row.key))
        action.setIconText(row.button_text or row.text.replace("&", "").removesuffix("…"))
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{row.help} ({key})" if key else row.help)
        action.setCheckable(row.checkable)
        action.setEnabled(row.enabled)
        action.setMenuRole(row.mac_role)
        action.triggered.connect(lambda: row.do(self._window))
        return action

    def _make_submenu(self, row: SubmenuRow) -> QMenu:
        submenu = QMenu(row.text, self._owner)
        submenu.menuAction().setToolTip(row.help)
        return submenu

    def _add_row(self, menu: QMenu, row: MenuRow) -> None:
        if isinstance(row, ActionRow):
            menu.addAction(self.actions[row.name])
        elif isinstance(row, SuppliedActionRow):
            action = row.make(self._window, row.text)
            if not action.shortcuts():
                action.setShortcuts([QKeySequence(key) for key in row.keys])
            menu.addAction(action)
        elif isinstance(row, SubmenuRow):
            self._add_submenu(menu, row)
        elif isinstance(row, GroupRow):
            row.builder(self._window, menu)
        else:
            menu.addSeparator()

    def _add_submenu(self, parent: QMenu, row: SubmenuRow) -> None:
        submenu = self.submenus[row.name]
        parent.addMenu(submenu)
        if row.built == "once":
            self._rebuild(row)
        elif row.built == "when its parent opens":
            parent.aboutToShow.connect(partial(self._rebuild, row))
        else:
            submenu.aboutToShow.connect(partial(self._rebuild, row))

    def _rebuild(self, row: SubmenuRow) -> None:
        submenu = self.submenus[row.name]
        empty_menu(submenu)
        row.builder(self._window, submenu)
