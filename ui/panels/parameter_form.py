"""The form in which the user sets a model's parameters. It is generated from the parameters' declarations."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QProxyStyle, QScrollArea, QSlider, QStyle, QWidget

from cogsim.engine.params import ParameterSpec, Params, as_text
from cogsim.engine.setup import Setup
from cogsim.ui.widgets import (
    STRETCH,
    DropDown,
    ElidedLabel,
    column,
    label,
    restyle,
    row,
    set_text_or_hide,
    signals_blocked,
    small_button,
    tooltip,
)

NOTCHES = 240  # the number of steps along a slider
SLIDER_RANGE_FACTOR = 30.0  # a slider in the data's units runs from its value divided by this to its value times this
MAX_NUMBERS_LISTED = 3  # of a parameter that has one for each column
MAX_DIGITS = 10  # the most significant digits that a parameter's value is shown with
CHARACTERS_IN_BOX = 7  # how many fit in the text box of a number
MAX_WORDS_BESIDE_SLIDER = 2  # with more buttons, the slider would be too short to use
# The tool tips of the buttons that leave a parameter's value to the model.
KEYWORD_HELP = {
    "estimate": "Estimate it from the data before the run, and hold it",
    "auto": "Scale it to the data",
    "learn": "Learn it from the data",
    "same": "Keep it the same as the learning rate",
}


def rounded_to_fit(number: float) -> str:
    """Write a number with as many digits as its box has room for, but at least three, so that no exponent is hidden."""
    texts = [as_text(number, digits) for digits in range(MAX_DIGITS, 2, -1)]
    return next((text for text in texts if len(text) <= CHARACTERS_IN_BOX), texts[-1])


class JumpToClick(QProxyStyle):
    """A Qt style that makes a slider's handle jump straight to where the user clicks."""

    def styleHint(self, hint: QStyle.StyleHint, *details: Any) -> int:
        if hint == QStyle.StyleHint.SH_Slider_AbsoluteSetButtons:
            return Qt.MouseButton.LeftButton.value
        return super().styleHint(hint, *details)


class Slider(QSlider):
    """A horizontal slider that jumps to where it is clicked. It ignores the wheel, which scrolls the form instead."""

    def __init__(self, name: str, notches: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._style = JumpToClick("Fusion")
        self._style.setParent(self)
        self.setStyle(self._style)
        self.setRange(0, notches)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ParameterField(QWidget):
    """The controls for one parameter: a text box or a list, and perhaps a slider and buttons for "auto" and "learn".

    `changed` carries the parameter's name and its new value. What the user types is sent as text, because the model
    validates it and the form does not.
    """

    changed = Signal(str, object)

    def __init__(self, spec: ParameterSpec) -> None:
        super().__init__()
        self.spec = spec
        control = spec.control
        self.name = ElidedLabel()
        self.problem = label(role="problem", wrap=True)
        self._aside = label(role="muted", wrap=True)
        self.unused = label(role="muted", wrap=True)  # says why the controls are grey
        self.name.setText(f"{control.symbol}  {control.label}".strip())
        self.problem.hide()
        self.slider = Slider(control.label, NOTCHES) if control.slider else None
        self.words = {word: small_button(word, KEYWORD_HELP[word]) for word in spec.words if spec.kind != "choice"}
        self.choice = DropDown(control.label, 7) if spec.kind == "choice" or control.suggestions else None
        self.edit = QLineEdit() if spec.kind != "choice" else None
        self.across = small_button("◫", f"Show across several values of the {control.label}, side by side")
        self.across.setCheckable(True)
        self.across.setEnabled(control.purpose != "chooses likelihoods")  # compositions are compared instead
        self.across.setProperty("role", "")
        self.across.setStyleSheet("padding: 0; min-width: 0.9em; max-width: 0.9em")
        self.across.setAccessibleName(f"Show across {control.label}")
        self._number: Any = None  # the value that was given or, for "auto" and "learn", the value in force
        self._slider_range = control.slider if isinstance(control.slider, tuple) else None  # the slider's two ends
        if self.choice:
            self.choice.addItems(spec.words or control.suggestions)
            self.choice.textActivated.connect(self._send)
            self.choice.activated.connect(self.choice.clearFocus)  # so that Space and the arrows drive the run again
            if self.edit:
                self.choice.setLineEdit(self.edit)
                self.choice.setInsertPolicy(DropDown.InsertPolicy.NoInsert)
                self.choice.setCompleter(None)  # type: ignore[arg-type]
        elif self.edit and spec.kind != "text":
            self.edit.setStyleSheet("min-width: 4.4em; max-width: 4.4em")
            self.edit.setAlignment(Qt.AlignmentFlag.AlignRight)
        if self.edit:
            self.edit.setAccessibleName(control.label)
            self.edit.setAcceptDrops(False)  # files dropped here are for the window
            self.edit.editingFinished.connect(self._send_typed_text)
            self.edit.returnPressed.connect(self.edit.clearFocus)  # so that Space and the arrows drive the run again
        if self.slider:
            self.slider.valueChanged.connect(self._on_slider_moved)
            self.slider.sliderReleased.connect(self._return_slider_if_refused)
        for word, button in self.words.items():
            button.setCheckable(True)
            button.setAccessibleName(f"{control.label}: {word}")
            button.clicked.connect(lambda on, word=word: self._send(word if on else self._rounded(self._number)))
        self._lay_out()
        restart = "" if control.live else " Changing it restarts the run."
        self.setToolTip(tooltip(f"{spec.name}: {control.help}{restart}"))

    def _lay_out(self) -> None:
        entry = self.choice or self.edit
        words = self.words.values()
        if self.spec.kind == "text":
            lines = [row(self.name), row(entry)]
        elif self.slider and len(words) > MAX_WORDS_BESIDE_SLIDER:
            lines = [row(self.name, entry), row(self.slider), row(STRETCH, *words)]
        elif self.slider or words:
            lines = [row(self.name, entry), row(self.slider or STRETCH, *words)]
        else:
            lines = [row(self.name, entry)]
        lines[0].setStretch(0, 1)
        lines[0].setSpacing(2)
        lines[0].addWidget(self.across)
        self.setLayout(column(*lines, self._aside, self.unused, self.problem, spacing=1))
        self._aside.hide()

    def show_value(self, params: Params, resolved: Any) -> None:
        """Show the parameter's value. For "auto" or "learn", show the number in force, `resolved`, in italics."""
        value = getattr(params, self.spec.name)
        derived = value in self.words
        self._number = resolved if derived else value
        has_one_for_each_column = derived and isinstance(resolved, tuple | list)
        for word, button in self.words.items():
            button.setChecked(value == word)
        if self.edit is None:
            assert self.choice is not None
            self.choice.setCurrentText(as_text(value))
        elif not (self.edit.hasFocus() and self.edit.isModified()):
            if not derived:
                text = rounded_to_fit(value) if isinstance(value, float) else as_text(value, MAX_DIGITS)
            elif resolved is None or has_one_for_each_column:  # the box has no room for a list
                text = value
            else:
                text = as_text(resolved, 3)
            if text != self.edit.text():
                self.edit.setText(text)
                self.edit.setCursorPosition(0)
            restyle(self.edit, "derived", derived)
            is_rounded = not derived and text != as_text(value, MAX_DIGITS)
            self.edit.setToolTip(f"In full, it is {value}." if is_rounded else "")
        aside = ""
        if self.edit is None and value == "estimate" and resolved:
            aside = f"estimated: {resolved}"
        elif has_one_for_each_column:
            numbers = [as_text(number, 3) for number in resolved[:MAX_NUMBERS_LISTED]]
            aside = f"by column: {', '.join(numbers)}{', …' if len(resolved) > len(numbers) else ''}"
        elif self.spec.control.in_other_terms and isinstance(self._number, float):
            aside = self.spec.control.in_other_terms(self._number, params)
        set_text_or_hide(self._aside, aside)
        if self.slider:
            self.slider.setEnabled(
                self._slider_number() > 0 or (self._number is not None and not self.spec.control.log)
            )
            if not self.slider.isSliderDown() and self.slider.isEnabled():
                self._place_slider(self.slider, self._slider_number())

    def grey_unless_used(self, only_under: Sequence[str]) -> None:
        """Grey the controls if only these other algorithms use the parameter, and say so. With none, enable them."""
        self.setEnabled(not only_under)
        for control in filter(None, (self.slider, *self.words.values())):
            control.setVisible(not only_under)
        names = " or ".join(f"'{name}'" for name in only_under)
        set_text_or_hide(self.unused, f"Used only if the algorithm is {names}" if only_under else "")

    def _slider_number(self) -> float:
        """Return the number that the slider stands for, or 0 if there is none.

        For a list of numbers this is the first, and the slider scales them all by the same factor.
        """
        return 0.0 if self._number is None else float(np.ravel(self._number)[0])

    def _place_slider(self, slider: Slider, value: float) -> None:
        """Move the slider to `value` without emitting a change, re-centring its range if that is not fixed."""
        if self.spec.control.slider == "around" and not (
            self._slider_range and self._slider_range[0] < value < self._slider_range[1]
        ):
            self._slider_range = value / SLIDER_RANGE_FACTOR, value * SLIDER_RANGE_FACTOR
        assert self._slider_range is not None
        low, high = self._slider_range
        if self.spec.control.log:
            low, value, high = map(math.log, (low, value, high))
        fraction = (value - low) / (high - low)
        with signals_blocked(slider):
            slider.setValue(round(NOTCHES * min(max(fraction, 0), 1)))

    def _on_slider_moved(self, notch: int) -> None:
        """Work out the value at this notch of the slider, show it, and send it."""
        assert self._slider_range is not None and self.edit is not None
        spacing = np.geomspace if self.spec.control.log else np.linspace
        value = spacing(*self._slider_range, NOTCHES + 1)[notch]
        moved = np.multiply(self._number, value / self._slider_number()) if self._slider_number() else value
        self._number = self._rounded(moved.tolist())
        self.edit.setText(as_text(self._number))
        self._send(self._number)

    def _return_slider_if_refused(self) -> None:
        """Put the slider back at the value in force, if the model refused the one that it was dragged to."""
        if self.slider and not self.problem.isHidden():
            self._place_slider(self.slider, self._slider_number())

    def _rounded(self, number: Any) -> Any:
        """Round a number, or each number of a list, to three significant figures. None becomes 1."""
        if number is None:
            return 1.0
        return tuple(map(self._rounded, number)) if isinstance(number, tuple | list) else float(f"{number:.3g}")

    def _send_typed_text(self) -> None:
        """Send the text in the box, if the user has changed it."""
        if self.edit and self.edit.isModified():
            self.edit.setModified(False)
            self._send(self.edit.text().strip())

    def _send(self, value: Any) -> None:
        self.changed.emit(self.spec.name, value)


class ParameterForm(QScrollArea):
    """A scrolling list with a `ParameterField` for each parameter.

    Those that only another algorithm uses are greyed, and those that do not apply to the stimuli are hidden.
    """

    changed = Signal(str, object)
    across_clicked = Signal(str)  # the name of a parameter that is to be compared across, or no longer

    def __init__(self) -> None:
        super().__init__()
        self.fields: dict[str, ParameterField] = {}
        self._params: type[Params] | None = None
        self._shown: tuple[Setup, dict[str, Any]] | None = None
        self._refused: ParameterField | None = None
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_setup(self, setup: Setup, resolved: dict[str, Any]) -> None:
        """Show the setup's parameters. `resolved` has the numbers in force for those that are "auto" or "learn"."""
        if (setup, resolved) == self._shown:
            return
        if setup.model.params is not self._params:
            self._build(setup.model.params)
        elif self._shown and setup.data is not self._shown[0].data:
            self.clear_problem()
        # Learned values change in every frame, but which parameters apply changes only with the setup.
        if not self._shown or setup is not self._shown[0]:
            in_force, of_others = setup.params_in_effect(), setup.params_of_other_algorithms()
            for name, field in self.fields.items():
                has_one_choice = field.spec.kind == "choice" and len(field.spec.words) == 1
                field.setVisible((name in in_force or name in of_others) and not has_one_choice)
                field.grey_unless_used(of_others.get(name, ()))
        self._shown = setup, resolved
        for name, field in self.fields.items():
            # Text that was refused is left in its field, so that a long expression can be corrected.
            if field is not self._refused or field.spec.kind != "text":
                field.show_value(setup.params, resolved.get(name))

    def show_compared(self, names: Collection[str]) -> None:
        """Mark the parameters that the main panel is shown across."""
        for name, field in self.fields.items():
            field.across.setChecked(name in names)

    def refuse(self, name: str, message: str) -> None:
        """Show, under the parameter `name`, the message that says why its new value was refused."""
        self.clear_problem()
        if name in self.fields:
            self._refused = self.fields[name]
            set_text_or_hide(self._refused.problem, message)
            self.ensureWidgetVisible(self._refused)

    def clear_problem(self) -> None:
        """Hide the message about a refused value, and let the window's next update refresh every field."""
        if self._refused:
            self._refused.problem.hide()
        self._refused = self._shown = None

    def _build(self, params: type[Params]) -> None:
        self._params = params
        self._refused = None
        self.fields = {name: ParameterField(spec) for name, spec in params.specs().items()}
        for field in self.fields.values():
            field.changed.connect(self.changed)
            field.across.clicked.connect(lambda _, name=field.spec.name: self.across_clicked.emit(name))
        page = QWidget()
        page.setLayout(column(*self.fields.values(), STRETCH, spacing=7))
        page.layout().setContentsMargins(0, 0, 3, 0)  # type: ignore[union-attr]
        self.setWidget(page)
