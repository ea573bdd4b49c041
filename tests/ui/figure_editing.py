"""What a user does in the figure editor, with real clicks and keys."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu


class FigureUser:
    """Drives the editor for a `User` of the main window."""

    def __init__(self, user):
        self.user, self.editor = user, user.figures

    @property
    def shown(self):
        return self.editor.link.shown

    def tab(self, form):
        """Click the tab of this form, and return the form."""
        tabs = self.editor.tabs
        index = next(index for index in range(tabs.count()) if tabs.widget(index).isAncestorOf(form))
        self.user.click(tabs.tabBar(), tabs.tabBar().tabRect(index).center())
        return form

    def select(self, panel):
        self.user.choose(self.editor.panels, self.editor.panels.itemText(panel))

    def add(self, *texts):
        self.user.click(self.editor.add)
        self.user.pick(self.editor.adding, *texts)
        self.user.focus_figures()

    def type(self, edit, text):
        """Type over a field's text. A character that no key has is put in as an input method would put it."""
        self.user.click(edit)
        edit.selectAll()
        self.user.qtbot.keyClick(edit, Qt.Key.Key_Delete)
        palette = self.editor.page_view.words.symbols.buttons if edit is self.editor.page_view.words.edit else {}
        for character in text:
            if character.isascii():
                self.user.qtbot.keyClicks(edit, character)
            elif character in palette:
                self.user.qtbot.mouseClick(palette[character], Qt.MouseButton.LeftButton)
            else:
                edit.insert(character)
        self.user.qtbot.keyClick(edit, Qt.Key.Key_Return)
        self.user.wait()

    def position_of(self, panel, role, key=""):
        target = next(each for each in self.shown.preview.targets if each[1:] == (panel, role, key))
        return self.editor.page_view.rect_of(target.box).center().toPoint()

    def position_in(self, panel, x, y):
        """Return where a point of a panel, given in its axes' units, lies in the preview."""
        box, figure = (
            self.editor.page_view.rect_of(self.shown.preview.axes[panel]),
            self.shown.preview.plots[panel].figure,
        )
        return (
            box.bottomLeft() + QPointF(box.width() * figure.x.share_along(x), -box.height() * figure.y.share_along(y))
        ).toPoint()

    def rewrite(self, panel, role, text, key=""):
        """Click a text on the page, and type another."""
        self.user.click(self.editor.page_view, self.position_of(panel, role, key))
        self.type(self.editor.page_view.words.edit, text)

    def annotate(self, kind, panel, *points, text=""):
        self.user.click(self.editor.tools[kind])
        self.user.drag(self.editor.page_view, *(self.position_in(panel, *point) for point in points))
        self.type(self.editor.page_view.words.edit, text)

    def tick(self, box):
        self.user.click(box, QPoint(8, box.height() // 2))

    def layer(self, name, toggle=False):
        """Select one of the selected panel's layers or, with `toggle`, click its check box. Return their form."""
        form = self.tab(self.editor.layers_form)
        (item,) = form.layers.findItems(name, Qt.MatchFlag.MatchExactly)
        form.layers.scrollToItem(item)
        area = form.layers.visualItemRect(item)
        self.user.click(
            form.layers.viewport(), QPoint(area.left() + 10, area.center().y()) if toggle else area.center()
        )
        return form

    def colour(self, layer, colour):
        form = self.layer(layer)
        self.user.click(form.colour)
        self.user.pick(form.findChild(QMenu), colour)
        self.user.focus_figures()

    def page_number(self, name, value):
        self.type(self.tab(self.editor.page_form).numbers[name].lineEdit(), str(value))
