"""What cogsim 0.1.0 saved keeps the reading that it was made with, even where today it would be asked about.

The files in released/ were written by that release, from simulated data whose columns it had to guess at.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from cogsim.data.reading import DataSource
from cogsim.engine.exported import exported
from cogsim.engine.reopening import run_from_entry
from cogsim.engine.storage import project
from cogsim.figures.export import embed_recipe
from cogsim.models import find
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.rebuilding.withheld_data import OfferedData

SAVED = Path(__file__).parent / "released"


@pytest.mark.parametrize("recipe", sorted(SAVED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_figure_gives_the_results_that_it_was_saved_with(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr("cogsim.studies.workers.cores", lambda: 1)
    description = embed_recipe.metadata("svg", recipe.read_bytes())["Description"]
    (tmp_path / "old.svg").write_text(f"<svg><description>{description}</description></svg>")
    rebuilt = rebuild(tmp_path / "old.svg", {}, OfferedData([DataSource([SAVED / "ratings.csv"])]))
    assert rebuilt.differing == [] and rebuilt.composition is not None
    exported(rebuilt.composition).save(tmp_path / "new.svg", data=True)
    assert rebuild(tmp_path / "new.svg", {}).differing == []


def test_a_project_keeps_its_reading_when_it_is_opened_and_saved_again(tmp_path):
    project.write(tmp_path / "again.cogsim", project.read(SAVED / "guessed.cogsim", find))
    expected = json.loads((SAVED / "guessed.json").read_text())
    for entry, wanted in zip(project.read(tmp_path / "again.cogsim", find).entries, expected, strict=True):
        for key, values in wanted.items():
            found = run_from_entry(entry).summary()[key]
            np.testing.assert_allclose(list(found.values()) if isinstance(found, dict) else found, values, atol=1e-9)
