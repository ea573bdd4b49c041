"""The composer's lists of priors, likelihoods and algorithms, in which what cannot be combined is grey."""

import textwrap

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QPalette, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QFrame, QScrollArea, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from cogsim.errors import plural
from cogsim.session.composing import Choice, Offer
from cogsim.ui.widgets import STRETCH, DropDown, ElidedLabel, column, label, set_text_or_hide

REASON_WIDTH = 80  # how many letters each line of a reason has, in a list


class OptionDelegate(QStyledItemDelegate):
    """Draws an option on as many lines as it has. One that cannot be chosen is grey, but dark enough to be read."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        palette = option.palette  # type: ignore[attr-defined]
        readable = palette.color(QPalette.ColorGroup.Active, QPalette.ColorRole.PlaceholderText)
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text, readable)
        option.palette = palette  # type: ignore[attr-defined]

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return super().sizeHint(option, index) + QSize(0, 8)


class ChoiceField(QWidget):
    """A heading over a drop-down list. An option that cannot be chosen is grey, and is followed by the reason."""

    chosen = Signal(object)  # the changes to the model's parameters

    def __init__(self, name: str) -> None:
        super().__init__()
        self.choice = Choice(name, [])
        self.title = ElidedLabel()
        self.options = DropDown(name)
        self.hint = label(role="muted", wrap=True)
        self._entries = QStandardItemModel(self)
        self.options.setModel(self._entries)
        self.options.setItemDelegate(OptionDelegate(self.options))
        self.options.activated.connect(self._send)
        self.setLayout(column(self.title, self.options, self.hint, spacing=1))

    def show_choice(self, choice: Choice) -> None:
        if choice != self.choice:
            self.choice = choice
            self._entries.clear()
            for option in choice.options:
                reason = textwrap.wrap(option.reason_against, REASON_WIDTH)
                entry = QStandardItem("\n    ".join([option.title, *reason]))
                entry.setEnabled(not reason)
                self._entries.appendRow(entry)
        self.title.setText(choice.title)
        self.options.setAccessibleName(choice.title)
        self.options.setCurrentIndex(next((at for at, each in enumerate(choice.options) if each.is_chosen), -1))
        set_text_or_hide(self.hint, choice.hint)

    def _send(self, index: int) -> None:
        self.options.clearFocus()  # so that Space and the arrows drive the run again
        if not self.choice.options[index].is_chosen:
            self.chosen.emit(dict(self.choice.options[index].changes))


class PartChoices(QScrollArea):
    """The lists of all of a model's parts: its prior, its algorithm, and the likelihood of each column."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.prior, self.algorithm = ChoiceField("Prior"), ChoiceField("Algorithm")
        self.columns: list[ChoiceField] = []  # spare ones are hidden and kept
        self._heading = label("LIKELIHOOD OF EACH COLUMN", "heading")
        self._left_out = label(role="muted", wrap=True)
        self._column_layout = column(spacing=5)
        for field in (self.prior, self.algorithm):
            field.chosen.connect(self.chosen)
        page = QWidget()
        layout = column(
            self.prior, self.algorithm, self._heading, self._column_layout, self._left_out, STRETCH, spacing=7
        )
        layout.setContentsMargins(0, 0, 3, 0)
        page.setLayout(layout)
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_offer(self, offer: Offer) -> None:
        self.prior.show_choice(offer.prior._replace(title="Prior over partitions"))
        self.algorithm.setVisible(offer.algorithm is not None)
        if offer.algorithm:
            self.algorithm.show_choice(offer.algorithm)
        while len(self.columns) < len(offer.columns):
            self.columns.append(ChoiceField("Likelihood"))
            self.columns[-1].chosen.connect(self.chosen)
            self._column_layout.addWidget(self.columns[-1])
        for index, field in enumerate(self.columns):
            field.setVisible(index < len(offer.columns))
            if index < len(offer.columns):
                field.show_choice(offer.columns[index])
        self._heading.setVisible(bool(offer.columns))
        more = f"For the other {plural(offer.columns_left_out, 'column')}, set their kinds in the table of cells."
        set_text_or_hide(self._left_out, more if offer.columns_left_out else "")
