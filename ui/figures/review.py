"""The strip under the preview, with the figure's caption and what a journal would object to."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QWidget

from cogsim.ui.figures.link import FigureLink
from cogsim.ui.widgets import STRETCH, column, copy_text, label, row, small_button

NO_OBJECTION = "Nothing was found: no small text, thin line, low resolution, overlap or unsettled chain."


class ReviewStrip(QWidget):
    def __init__(self, link: FigureLink) -> None:
        super().__init__()
        self._link = link
        self.caption = QPlainTextEdit()
        self.caption.setAccessibleName("Caption")
        self.caption.setTabChangesFocus(True)
        self.caption.installEventFilter(self)
        self._caption_heading = label(role="heading")
        self.redraft = small_button("Draft again", "Replace your caption with a new draft", lambda: self._keep(None))
        self.copy = small_button("Copy", "Copy the caption", lambda: copy_text(self.caption.toPlainText()))
        self._objections_heading = label(role="heading")
        self._objections_heading.setMinimumHeight(self.copy.sizeHint().height())
        self.objections = QListWidget()
        self.objections.setAccessibleName("What a journal would object to")
        self.objections.setWordWrap(True)
        self.objections.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.objections.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.objections.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        left = column(row(self._caption_heading, STRETCH, self.redraft, self.copy), self.caption, spacing=2)
        layout = row(left, column(self._objections_heading, self.objections, spacing=2), spacing=8)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        link.changed.connect(self._show_figure)

    def _show_figure(self) -> None:
        shown = self._link.shown
        self.setEnabled(shown is not None)
        own = shown.composition.caption if shown else None
        text = "" if shown is None else shown.drafted_caption if own is None else own
        if not self.caption.document().isModified() and text != self.caption.toPlainText():
            self.caption.setPlainText(text)
        self._caption_heading.setText("A DRAFT OF THE CAPTION" if own is None else "YOUR CAPTION")
        self.redraft.setVisible(own is not None)
        found = shown.preview.objections if shown else ()
        self._objections_heading.setText(f"A JOURNAL WOULD OBJECT TO ({len(found)})" if found else "BEFORE YOU SAVE")
        self.objections.clear()
        self.objections.addItems([f"⚠ {each}" for each in found] or ([NO_OBJECTION] if shown else []))

    def commit(self) -> None:
        """Keep the caption, if the user has changed it."""
        if self.caption.document().isModified():
            self._keep(self.caption.toPlainText())

    def _keep(self, caption: str | None) -> None:
        self.caption.document().setModified(False)
        self._link.edit("rewrite the caption", lambda figure: replace(figure, caption=caption))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.commit()
        return False
