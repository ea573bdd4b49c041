"""The dialog in which a lecturer writes the words of a lesson's page."""

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from cogsim.lessons.lesson import Page
from cogsim.ui.widgets import column, label, set_text_or_hide

ABOUT_DATA = (
    "If this is ticked, anyone who has the lesson can read your data. If it is not, readers need their own copy of "
    "your data file to see this page."
)


class PageDialog(QDialog):
    """Asks for a page's title, text and task and, if its run has private data, whether they go into the lesson."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setModal(True)
        self.title, self.text, self.task = QLineEdit(), QPlainTextEdit(), QLineEdit()
        self.text.setTabChangesFocus(True)
        self.text.setPlaceholderText("A few sentences on what the board shows")
        self.task.setPlaceholderText("Such as: Press Play, and drag α")
        self.with_data = QCheckBox("Put my data in the lesson")
        self._about_data = label(role="muted", wrap=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        form = QFormLayout()
        for name, field in (("Title", self.title), ("Text", self.text), ("Something to do", self.task)):
            field.setAccessibleName(name)
            form.addRow(name, field)
        self.setLayout(column(form, self.with_data, self._about_data, self.buttons, margin=12, spacing=8))
        self.resize(560, 280)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def ask(self, heading: str, page: Page | None, title: str, has_private_data: bool) -> bool:
        """Show the dialog with a page's words or else with only a suggested title, and return whether OK was chosen."""
        self.setWindowTitle(heading)
        self.title.setText(page.title if page else title)
        self.text.setPlainText(page.text if page else "")
        self.task.setText(page.task if page else "")
        self.with_data.setChecked(False)
        self.with_data.setVisible(has_private_data)
        set_text_or_hide(self._about_data, ABOUT_DATA if has_private_data else "")
        self.title.selectAll()
        self.title.setFocus()
        return bool(self.exec())

    @property
    def words(self) -> dict[str, str]:
        return {"title": self.title.text(), "text": self.text.toPlainText().strip(), "task": self.task.text().strip()}
