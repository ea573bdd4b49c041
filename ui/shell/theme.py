"""The window's colours and font sizes. The colours are light or dark, as the system's are, unless the user chooses."""

from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from cogsim.figures.palette import DARK, LIGHT, Palette
from cogsim.ui.shell.settings import settings

COLOUR_CHOICES = ("System", "Light", "Dark")
SMALL_FONT_SCALE = 0.89  # small type, as a fraction of the system's font size, which differs from one system to another
# The colours of the window's own widgets, by whether the theme is dark. Figures have their own palette.
WIDGET_COLOURS = {
    False: {
        "window": "#f2f3f6",
        "button": "#fbfbfc",
        "tint": "#dfe6f7",
        "problem": "#a61b1b",
        "alarm": "#fdeaea",
        "gap": "#fcf1cf",
    },
    True: {
        "window": "#252a34",
        "button": "#323946",
        "tint": "#39456a",
        "problem": "#ff9c94",
        "alarm": "#4a2a2e",
        "gap": "#4a4226",
    },
}
STYLE = """
QLabel[role="heading"] {{ color: {muted}; font-weight: bold; }}
QLabel[role="muted"] {{ color: {muted}; }}
QLabel[role="subject"] {{ font-weight: bold; }}
QLabel[role="run"] {{ font-weight: bold; }}
QFrame[role="selected run"] {{ background: {tint}; border: 1px solid {accent}; border-radius: 3px; }}
QLabel[role="title"] {{ color: {accent}; font-weight: bold; }}
QListWidget[role="links"] {{ background: transparent; border: none; }}
QListWidget[role="links"]::item:hover {{ background: {tint}; }}
QLabel[role="problem"] {{ color: {problem}; }}
QLineEdit[derived="true"] {{ color: {muted}; font-style: italic; }}
QFrame[role="card"] {{ background: {paper}; border: 1px solid {faint}; border-radius: 5px; }}
QFrame[role="notice"] {{ background: {tint}; border-radius: 5px; }}
QFrame[role="alarm"] {{ background: {alarm}; border-radius: 5px; }}
QToolBar {{ border: none; spacing: 0; padding: 3px 6px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 3px 4px; }}
QToolButton[role="chip"] {{ border-color: {faint}; padding: 1px 2px; }}
QFrame[role="notice"] QToolButton, QFrame[role="alarm"] QToolButton {{ background: {button}; border-color: {muted}; }}
QToolButton:hover {{ background: {tint}; }}
QToolButton:focus {{ border: 1px dashed {ink}; }}
QToolButton:checked, QToolButton:pressed {{ background: {tint}; border-color: {accent}; }}
QCheckBox::indicator:unchecked, QTableView::indicator:unchecked {{
    width: 12px; height: 12px; background: {paper}; border: 1px solid {muted};
}}
QTableView {{ gridline-color: {faint}; }}
QSplitter::handle {{ background: transparent; }}
"""
# The font size of each role of label, as a multiple of the system's.
FONT_SCALES = {"heading": SMALL_FONT_SCALE, "muted": SMALL_FONT_SCALE, "subject": 1.22, "title": 2.4}


class Theme(QObject):
    """The current colours and magnification. `changed` is emitted whenever widgets must be restyled.

    `palette` has the colours of figures, `colours` has every colour by name, and `sheet` is the Qt style sheet.
    """

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.choice = str(settings().value("colours", COLOUR_CHOICES[0]))
        self.dark = False
        self.palette: Palette = LIGHT
        self.colours: dict[str, str] = {}
        self.style_sheet = ""
        self.zoom = 1.0  # the magnification of type and of figures' marks, which is above 1 while presenting
        QApplication.setStyle("Fusion")
        use_bundled_font()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.apply)
        self.apply()

    def choose(self, choice: str) -> None:
        """Switch to "System", "Light" or "Dark" colours, and remember the choice for the next start."""
        self.choice = choice
        settings().setValue("colours", choice)
        self.apply()

    def magnify(self, zoom: float) -> None:
        """Enlarge text, and the points and lines of figures, by this factor, as for a projector."""
        self.zoom = zoom
        self.apply()

    @property
    def magnified_style_sheet(self) -> str:
        """The style sheet that enlarges type while presenting. It is not for dialogs, which would no longer fit."""
        return "" if self.zoom == 1 else f"* {{ font-size: {font_size(self.zoom)}; }}{font_size_rules(self.zoom)}"

    def apply(self) -> None:
        """Work out the colours and the style sheet from the current choice, apply them, and emit `changed`."""
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = self.choice == "Dark" or (self.choice == "System" and system_dark)
        self.dark = dark
        self.palette = DARK if dark else LIGHT
        colours = self.palette.named | WIDGET_COLOURS[dark]
        self.colours = colours
        role = QPalette.ColorRole
        widgets = QPalette(QColor(colours["button"]), QColor(colours["window"]))
        for name, roles in {
            "ink": (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
            "paper": (role.Base, role.ToolTipBase),
            "muted": (role.PlaceholderText,),
            "accent": (role.Link, role.Accent),
        }.items():
            for each in roles:
                widgets.setColor(each, QColor(colours[name]))
        widgets.setColor(role.Highlight, QColor("#4c5f99" if dark else "#b4c4ee"))
        for each in (role.WindowText, role.Text, role.ButtonText):
            widgets.setColor(QPalette.ColorGroup.Disabled, each, QColor("#6b7382" if dark else "#a4aab5"))
        QApplication.setPalette(widgets)
        self.style_sheet = STYLE.format(**colours) + font_size_rules(1)
        self.changed.emit()


def font_size(scale: float) -> str:
    """Return `scale` times the application's font size, as a style sheet writes it, such as "11pt"."""
    return f"{scale * QApplication.font().pointSizeF():.0f}pt"


def font_size_rules(zoom: float) -> str:
    """Return style sheet rules that set the font size of each style of label, such as headings, magnified by `zoom`."""
    return "".join(
        f'QLabel[role="{role}"] {{ font-size: {font_size(zoom * size)}; }}' for role, size in FONT_SCALES.items()
    )


def use_bundled_font() -> None:
    """Load matplotlib's DejaVu Sans as a fallback for the system's fonts.

    Qt comes with no fonts of its own, and this one has every symbol that the window uses.
    """
    had_fonts = bool(QFontDatabase.families())
    spec = find_spec("matplotlib")
    if "DejaVu Sans" not in QFontDatabase.families() and spec and spec.origin:
        for face in ("", "-Bold", "-Oblique"):
            QFontDatabase.addApplicationFont(str(Path(spec.origin).parent / f"mpl-data/fonts/ttf/DejaVuSans{face}.ttf"))
    if not had_fonts:
        QApplication.setFont(QFont("DejaVu Sans", 9))
