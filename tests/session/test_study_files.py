import tomllib
from pathlib import Path

import numpy as np
import pytest

from cogsim.data.reading import DataSource
from cogsim.models import find
from cogsim.session.shelf import unused_name
from cogsim.session.study_files import (
    condition_of,
    last_study_file,
    map_tables,
    save_as_last_study,
    study_of,
    write_study,
)
from cogsim.session.workbench import Workbench
from tests.session.helpers import CLOUDS, small_mixture


def test_a_study_is_written_with_relative_paths_and_each_list_of_numbers_on_one_line(tmp_path: Path) -> None:
    (folder := tmp_path / "studies").mkdir()
    fields = {
        "grid": {"alpha": [0.5, 1, 2]},
        "conditions": {"a": {"data": tmp_path / "a.csv", "inputs": {"test": folder / "test.csv"}}},
    }
    write_study(fields, folder / "study.toml")
    text = (folder / "study.toml").read_text("utf-8")
    assert "alpha = [0.5, 1, 2]" in text
    assert tomllib.loads(text)["conditions"] == {"a": {"data": "../a.csv", "inputs": {"test": "test.csv"}}}


def test_only_the_values_that_give_tables_are_changed_and_the_original_is_not() -> None:
    fields = {"title": "t", "conditions": {"a": {"data": "a"}}, "responses": {"data": "r", "by": "group"}}
    changed = map_tables(fields, str.upper)
    assert changed == {"title": "t", "conditions": {"a": {"data": "A"}}, "responses": {"data": "R", "by": "group"}}
    assert fields["conditions"] == {"a": {"data": "a"}}
    assert map_tables({"title": "t"}, str.upper) == {"title": "t"}


def test_a_study_of_the_open_work_has_its_changed_parameters_and_its_very_cells(tmp_path: Path) -> None:
    write_study(study_of(small_mixture().workspace.setup.changed({"alpha": 2.5})), tmp_path / "study.toml")
    study = tomllib.loads((tmp_path / "study.toml").read_text("utf-8"))
    assert study["models"] == {"mixture": {"model": "mixture", "params": {"alpha": 2.5}}}
    (condition,) = study["conditions"].values()
    assert condition.keys() == {"data"} and np.array_equal(DataSource.of(condition["data"]).data.values, CLOUDS)


def test_a_condition_carries_further_inputs_and_a_prior_has_no_condition() -> None:
    assert "graph" in condition_of(Workbench(find("induction")).workspace.setup)["inputs"]
    assert study_of(Workbench(find("partition-prior")).workspace.setup)["conditions"] == {}


def test_the_last_study_is_kept_if_it_can_be(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("cogsim.session.study_files.user_state_path", lambda *_, **__: tmp_path / "state")
    (tmp_path / "state").write_text("a file stands where the folder should be")
    save_as_last_study({"title": "lost"})
    (tmp_path / "state").unlink()
    save_as_last_study({"title": "kept"})
    assert tomllib.loads(last_study_file().read_text("utf-8")) == {"title": "kept"}


def test_a_name_that_is_taken_gets_the_first_free_number() -> None:
    assert unused_name("a", ["b"]) == "a"
    assert unused_name("a", ["a", "a 2", "a 4"]) == "a 3"
