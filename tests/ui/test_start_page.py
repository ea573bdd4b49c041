"""The start page: its tiles, its search, its recent projects, and its list of the models that fit a file."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from cogsim.data.reading import as_table
from cogsim.engine.examples import examples
from cogsim.models import REGISTRY
from cogsim.session.compatible_models import find_compatible_models
from cogsim.session.model_search import SearchHit, search
from cogsim.studies.replications import GALLERY
from cogsim.ui.panels.tile import thumbnail_path
from cogsim.ui.shell.settings import recent_paths

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier


def titles(page):
    return [tile.hit.title for tile in page.tile_grid.tiles]


def test_every_model_and_replication_has_its_thumbnails():
    pictured = [*map(SearchHit, REGISTRY.values()), *GALLERY.values()]
    assert all(thumbnail_path(each, dark).exists() for each in pictured for dark in (False, True))


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("coin", "A coin's bias"),
        ("Chinese REST", "The Chinese restaurant"),
        ("ibp", "Latent features (IBP)"),
        ("generalized context", "Exemplars (GCM)"),
        ("backward block", "Backward blocking"),
    ],
)
def test_search_finds_models_and_examples_by_the_starts_of_words(words, first):
    assert search(words)[0].title == first


def test_the_page_lists_every_model_and_works_by_keyboard(user):
    user.key(Key.Key_K, CTRL)
    page = user.window.start_page
    assert titles(page) == [model.title for model in REGISTRY.values()]
    assert not user.window.transport.isVisible()
    for key in (Key.Key_Down, Key.Key_Down, Key.Key_Down, Key.Key_Right):  # the first question takes two rows
        user.key(key)
    assert QApplication.focusWidget().hit.title == "Rectangles" and user.snapshot.run.at_start
    user.key(Key.Key_Return)
    assert user.snapshot.setup.model.name == "rectangle" and user.window.transport.isVisible()

    user.key(Key.Key_K, CTRL)
    user.qtbot.keyClicks(page.search, "no such thing")
    assert not titles(page) and "Nothing was found" in next(iter(page.tile_grid.headings))
    user.key(Key.Key_Escape)
    user.qtbot.keyClicks(page.search, "backward blocking")
    user.key(Key.Key_Return)
    user.wait(lambda: user.data.source == "Backward blocking")
    assert not page.isVisible()


def test_a_saved_project_is_listed_and_one_that_is_gone_is_dropped(user, tmp_path):
    path, page = tmp_path / "R&D, 2.cogsim", user.window.start_page
    user.press("Sweep")
    user.answering_file_dialog(path, user.window.project_file.save)
    user.wait(lambda: recent_paths() == [path])
    user.choose_model("coin")
    user.window.setWindowModified(False)
    user.key(Key.Key_K, CTRL)
    user.click(page.recent.viewport(), page.recent.visualItemRect(page.recent.item(0)).center())
    user.wait(lambda: user.snapshot.run and user.snapshot.setup.model.name == "mixture" and not page.isVisible())
    assert user.snapshot.run.sweep == 1

    path.unlink()
    user.key(Key.Key_K, CTRL)
    user.click(page.recent.viewport(), page.recent.visualItemRect(page.recent.item(0)).center())
    user.wait(user.window.banner.isVisible)
    assert path.name in user.window.banner.text.text() and recent_paths() == []


def test_opening_a_file_offers_the_models_that_fit_it(user, tmp_path):
    path, page = tmp_path / "heights.csv", user.window.start_page
    path.write_text("height\n1.52\n1.61\n1.75\n1.83\n1.9\n", encoding="utf-8")
    user.key(Key.Key_K, CTRL)
    user.window.open_paths([path])
    user.wait(lambda: page.fitting)
    assert "Density estimates" in titles(page)[:2] and "Kalman filter" not in titles(page)
    user.click(page.tile_grid.tiles[titles(page).index("Density estimates")])
    user.wait(lambda: user.snapshot.run and user.data.source == "heights.csv")
    assert user.snapshot.setup.model.name == "density"

    user.press("Sweep")
    user.window.opener.list_compatible_models()
    user.wait(page.isVisible)
    user.click(page.tile_grid.tiles[titles(page).index("Density estimates")])
    assert user.snapshot.run.sweep == 1  # choosing the same model again loses nothing

    user.window.open_paths([path])
    user.wait(user.window.banner.isVisible)
    user.click(user.window.banner.buttons["Models that fit…"])
    user.wait(page.isVisible)
    user.click(page.tile_grid.tiles[titles(page).index("Mixture (CRP)")])
    user.wait(lambda: user.snapshot.setup.model.name == "mixture" and user.data.source == "heights.csv")


@pytest.mark.parametrize("model", [m for m in REGISTRY.values() if m.stimuli != "none"], ids=lambda model: model.name)
def test_each_model_fits_its_own_example(model):
    found = find_compatible_models(next(iter(examples(model).values())).setup().data)
    assert model in (*found.made_for, *found.others)


def test_points_call_for_the_models_of_points():
    found = find_compatible_models(as_table(np.random.default_rng(1).random((20, 2))))
    assert {"mixture", "gp"} <= {model.name for model in found.made_for}
    assert {"coin", "irm", "kalman"}.isdisjoint(model.name for model in (*found.made_for, *found.others))
