"""The user's own board, while that of a lesson's page is in its place."""

from typing import NamedTuple

from cogsim.board.panel import MAX_PANELS, Board


class LentBoard(NamedTuple):
    """A model's own board, and the page's that has replaced it. Either is None if it is the model's usual board."""

    own: Board | None
    of_page: Board | None

    def own_board_with_pins(self, on_screen: Board | None) -> Board | None:
        """Return the user's own board, with any panels that they have pinned on the page's.

        A pinned panel holds a run that may exist nowhere else, so it is kept, though other changes are not.
        """
        known = [panel.pin for board in (self.own, self.of_page) for panel in board or ()]
        pinned = [panel for panel in on_screen or () if panel.pin and panel.pin not in known]
        if self.own is None:
            return on_screen if pinned else None
        if not pinned:
            return self.own
        return Board((*self.own.columns, tuple(pinned))) if len(self.own) + len(pinned) <= MAX_PANELS else on_screen
