"""Every example can be opened, stepped, played, drawn, exported and reopened in the window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from cogsim.engine.examples import examples
from cogsim.figures import Figure
from cogsim.models import REGISTRY
from tests.harness.cases import long_except

EXAMPLES = {f"{model.name}-{name}": each for model in REGISTRY.values() for name, each in examples(model).items()}
QUICK = ("mixture-three-clouds", "features-shapes", "kalman-blocking", "gp-wave")


@pytest.mark.parametrize("example", long_except(EXAMPLES, *QUICK))
def test_it_opens_steps_goes_back_plays_is_drawn_exports_and_reopens(user, example, tmp_path):
    window = user.window
    window.theme.choose(("Dark", "Light")[list(EXAMPLES.values()).index(example) % 2])
    user.choose_model(example.model.name)
    user.choose(window.sidebar.examples, example.title)
    user.wait(lambda: user.data.source == example.title and user.snapshot.run)
    user.press("Restart")
    user.press("Step")
    first = user.snapshot.run.decision
    user.press("Back")
    assert user.snapshot.run.at_start
    user.press("Step")
    assert str(user.snapshot.run.decision) == str(first)

    if not user.snapshot.run.finished:
        user.play_until(lambda: user.snapshot.run.timeline.now > 1)
    if user.snapshot.run.timeline.end and not user.snapshot.run.finished:
        user.press("Sweep")
    user.key(Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    assert isinstance(user.snapshot.item_history or "", Figure | str)
    pane = user.side_pane
    for view in user.snapshot.views:
        user.choose(pane.choice, view.title)
        assert pane.figure is not None
        picture = pane.canvas.grab().toImage()
        assert picture.pixelColor(picture.width() - 1, 0).name() == window.theme.colours["paper"]
        assert len(set(np.frombuffer(picture.constBits(), np.uint32))) > 3

    where, path = user.snapshot.run.whereabouts, tmp_path / "figure.pdf"
    user.export(user.snapshot.views[0].title, path)
    user.press("Restart")
    window.open_paths([path])
    user.wait(window.banner.isVisible)
    assert "The results match the original's" in window.banner.text.text()
    user.wait(lambda: user.snapshot.run and user.snapshot.run.whereabouts == where)
