"""What a pane can show, and the board that a model has until the user changes it."""

from itertools import cycle

from cogsim.board.panel import PARTICIPANT_PANEL, Board, Panel
from cogsim.engine.examples import examples
from cogsim.engine.setup import Setup
from cogsim.ui.editors import CELL_EDITOR_KEY, EDITORS, editor_key

DECISION, NOTES = "window:decision", "window:notes"
TEXT_PANELS = {DECISION: "This decision", NOTES: "Notes"}  # the window has one of each
WIDE_WINDOW = 1480  # pixels; a window this wide has room for a third column
# The relative widths of the columns. On a laptop's screen they give the main plot a third of the window.
NARROW_WIDTHS, WIDE_WIDTHS = (70, 30), (48, 27, 25)


def entries_for(setup: Setup) -> dict[str, str]:
    """Return the key and the title of everything that a pane can show: views, editors, the decision and the notes."""
    views = {view.name: view.title for view in setup.views}
    return views | {key: editor.title for key, editor in EDITORS.items() if editor.suits(setup)} | TEXT_PANELS


def usual_order(setup: Setup) -> list[str]:
    """Return the keys of the views and editors, beginning with the main plot and going on to the less important.

    The editor for this kind of stimuli comes early. If the stimuli are an example's, the views that it names are first.
    """
    entries = entries_for(setup)
    order = [key for key in entries if key not in TEXT_PANELS]

    def move(key: str, index: int) -> None:
        order.remove(key)
        order.insert(index, key)

    for example in examples(setup.model).values():
        if example.title == setup.data.source:
            order.sort(key=lambda key: [*example.views, key].index(key))
    if editor := EDITORS.get(editor_key(setup.kind)):
        # If that editor cannot show these stimuli, the table of cells takes its place.
        move(editor_key(setup.kind) if editor_key(setup.kind) in entries else CELL_EDITOR_KEY, editor.place)
    for key in map(editor_key, setup.model.background):
        if key in entries:
            move(key, EDITORS[key].place)
    return order


def default_board(setup: Setup, window_width: int) -> Board:
    """Return one large plot, with the decision and one more panel beside it, and more in a wide window."""
    main, *others = map(Panel, usual_order(setup))
    if setup.participant:
        main, others = PARTICIPANT_PANEL, [each for each in (main, *others) if each.view != PARTICIPANT_PANEL.view]
    if window_width >= WIDE_WINDOW and others:
        return Board(((main,), tuple(others[:2]), (Panel(DECISION), Panel(NOTES))), WIDE_WIDTHS)
    second = others[0] if others else Panel(NOTES)
    heights = (52, 48) if second.view in EDITORS else (60, 40)  # an editor needs room for its buttons
    return Board(((main,), (Panel(DECISION), second)), NARROW_WIDTHS, ((1,), heights))


def with_views_that_apply(board: Board, setup: Setup) -> Board:
    """Return the board with another view in each panel whose own does not apply, as under another algorithm."""
    entries = entries_for(setup)
    usual = usual_order(setup)
    spare = cycle([key for key in usual if key not in [panel.view for panel in board]] or usual)
    return board.with_each(lambda panel: panel if panel.view in entries or panel.pin else Panel(next(spare)))
