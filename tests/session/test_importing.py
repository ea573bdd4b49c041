from pathlib import Path

import numpy as np
import pytest

from cogsim.data.io.report import TablePreview
from cogsim.data.reading import DataSource
from cogsim.session import response_tables
from cogsim.session.importing import option_changes
from cogsim.session.importing.attempt import try_reading
from cogsim.session.importing.first_reading import choices_to_remember, guess_task, looks_like_responses, read_and_guess
from cogsim.session.importing.option_changes import ColumnSelection

STIMULI = "size,colour\n1.5,red\n2.5,blue\n,red\n"


def responses(*participants: str, wrong_key: str = "B") -> str:
    """Return a table in which each participant classifies the same four stimuli, and gets the first one wrong."""
    trials = [f"0.1,0.2,A,{wrong_key}", "0.9,0.8,B,B", "0.2,0.3,A,A", "0.8,0.7,B,B"]
    rows = [f"{name},{trial}" for name in participants for trial in trials]
    return "\n".join(["participant,size,angle,label,response", *rows])


def selecting(*columns: int) -> ColumnSelection:
    excerpt = TablePreview(np.empty((0, 3)), ["a", "b", "c"], offered=("stimulus", "label"), roles={0: "label"})
    return ColumnSelection(excerpt, columns)


def test_a_plain_table_is_read_as_stimuli_and_summarised() -> None:
    tried = read_and_guess(DataSource(text=STIMULI), {}, {})
    assert tried.holds == "stimuli" and tried.is_usable and not tried.needs_review
    assert tried.summary == "3 rows, 2 columns (1 categorical), 1 missing cell"


def test_a_failure_is_returned_and_says_whether_options_could_mend_it(tmp_path: Path) -> None:
    absent = try_reading(DataSource([tmp_path / "absent.csv"]), {})
    assert absent.problem is not None and absent.needs_review and not absent.adjustable
    misdeclared = try_reading(DataSource(text=STIMULI), {"columns": {"colour": "continuous"}})
    assert misdeclared.problem is not None and not misdeclared.is_usable and misdeclared.adjustable


def test_the_parse_is_reused_for_a_choice_about_columns_but_not_for_one_about_the_file() -> None:
    source = DataSource(text=STIMULI)
    first = try_reading(source, {})
    ignoring = try_reading(source, {"columns": {"colour": "ignore"}}, cells=first.cells)
    assert first.cells is not None and ignoring.cells is first.cells
    assert ignoring.table is not None and ignoring.table.column_names == ("size",)
    assert try_reading(source, {"separator": ";"}, cells=first.cells).cells is not first.cells


def test_peoples_responses_are_recognised_and_described() -> None:
    tried = read_and_guess(DataSource(text=responses("ann", "bob")), {}, {})
    assert tried.holds == "categories" and tried.is_of_responses and tried.is_usable
    assert tried.summary.splitlines() == [
        "2 participants, 8 trials (4 for each learner)",
        "2 features: 'size' and 'angle'; 2 categories: 'A' and 'B'; 8 choices",
    ]


def test_a_response_that_is_no_category_stops_the_import() -> None:
    tried = try_reading(DataSource(text=responses("ann", "bob", wrong_key="Q")), {}, "categories")
    assert not tried.is_usable and "Q" in str(tried.problem)


@pytest.mark.parametrize(
    ("headings", "expected"),
    [(["x", "response"], False), (["participant", "x", "response"], True), (["participant", "x", "y"], False)],
)
def test_a_column_headed_response_needs_another_sign_of_an_experiment(headings: list[str], expected: bool) -> None:
    assert looks_like_responses(headings) is expected


def test_an_outcome_without_a_label_suggests_conditioning() -> None:
    assert guess_task(["participant", "cues", "outcome", "response"]) == "conditioning"
    assert guess_task(["participant", "size", "label", "response"]) == "categories"


def test_choices_are_recalled_for_a_file_with_the_same_headings_as_far_as_they_apply() -> None:
    given = {"columns": {"angle": "ignore"}, "drop": {"participant": ["ann", "bob"]}}
    remembered = choices_to_remember(try_reading(DataSource(text=responses("ann", "bob", "cai")), given, "categories"))
    recalled = read_and_guess(DataSource(text=responses("bob", "dee")), {}, remembered)
    assert recalled.recalled_from == "the pasted table" and recalled.needs_review
    assert recalled.given["columns"]["angle"] == "ignore" and recalled.given["drop"] == {"participant": ["bob"]}
    assert recalled.table is not None and len(recalled.table) == 4
    assert not read_and_guess(DataSource(text=STIMULI), {}, remembered).recalled_from


def test_nothing_is_remembered_of_a_file_with_no_headings() -> None:
    tried = try_reading(DataSource(text="1.5,2\n3.5,4\n5.5,6\n"), {"columns": {"column 1": "ignore"}})
    assert tried.is_usable and choices_to_remember(tried) == {}


def test_an_option_clears_those_that_it_invalidates() -> None:
    given = {"encoding": "latin-1", "sort": ["a"], "columns": {"a": "label", "b": "ignore"}}
    assert option_changes.with_option(given, "sheet", "two") == {"sheet": "two"}
    assert option_changes.with_option(given, "lines", True) == {"encoding": "latin-1", "lines": True}
    transposed = option_changes.with_option(given, "transpose", True)
    assert transposed == {"encoding": "latin-1", "columns": {"b": "ignore"}, "transpose": True}
    assert "encoding" not in option_changes.with_option(given, "encoding", None)


def test_a_role_for_one_column_is_taken_from_the_last_and_kinds_and_roles_combine() -> None:
    given = option_changes.with_kind({}, selecting(1), "categorical")
    labelled = option_changes.with_role(given, selecting(1), "label")
    assert labelled == {"columns": {"a": "ignore", "b": "categorical label"}}
    assert given == {"columns": {"b": "categorical"}}
    assert option_changes.with_only_roles(labelled, ["ignore"]) == {"columns": {"a": "ignore"}}


@pytest.mark.parametrize(("role", "declared"), [("name", "time"), ("stimulus", "time"), ("response", "time response")])
def test_a_column_that_is_made_the_time_is_no_longer_a_name_or_a_stimulus(role, declared) -> None:
    assert option_changes.with_kind({"columns": {"b": role}}, selecting(1), "time") == {"columns": {"b": declared}}


def test_a_filter_on_rows_is_recorded_by_its_shorter_list() -> None:
    few_kept = option_changes.with_row_filter({}, selecting(2), ["x"], ["y", "z"])
    assert few_kept == {"keep": {"c": ["x"]}, "drop": {}}
    assert option_changes.with_row_filter(few_kept, selecting(2), ["x", "y"], ["z"]) == {
        "keep": {},
        "drop": {"c": ["z"]},
    }


def test_declining_a_split_or_a_sort_declares_the_column_so_that_it_is_not_suggested_again() -> None:
    unsplit = option_changes.with_split({"split": ["b"]}, selecting(1), False)
    assert unsplit == {"split": [], "columns": {"b": "categorical"}}
    assert option_changes.with_sort({"sort": ["a"]}, selecting(0), False) == {"sort": [], "columns": {"a": "label"}}


def test_responses_go_to_a_study_as_their_file_and_come_back_the_same(tmp_path: Path) -> None:
    (file := tmp_path / "responses.csv").write_text(responses("ann", "bob"))
    accepted = try_reading(DataSource([file]), {"columns": {"angle": "ignore"}}, "categories")
    section = response_tables.responses_section(accepted)
    assert section["data"] == file
    assert response_tables.read_study_responses(section, None).summary == accepted.summary
    assert {"prototype", "exemplar"} <= response_tables.overview_of_responses(accepted).learners.keys()


def test_pasted_responses_go_to_a_study_as_the_cells_that_are_used() -> None:
    accepted = try_reading(DataSource(text=responses("ann")), {"columns": {"angle": "ignore"}}, "categories")
    table = DataSource.of(response_tables.responses_section(accepted)["data"]).data
    assert len(table) == 4 and "size" in table.column_names and "angle" not in table.column_names


def test_a_studys_list_of_stimuli_leaves_out_the_other_columns(tmp_path: Path) -> None:
    trials = ["0,0,A,A", "0,1,A,B", "1,0,B,B", "1,1,B,B"] * 3
    rows = [f"{name},{trial}" for name in ("ann", "bob") for trial in trials]
    (file := tmp_path / "responses.csv").write_text("\n".join(["participant,size,shade,label,response", *rows]))
    assert "2 features" in response_tables.read_study_responses({"data": file}, "categories").summary
    tried = response_tables.read_study_responses({"data": file, "stimuli": ["size"]}, "categories")
    assert tried.given["columns"]["shade"] == "ignore" and "1 feature: 'size';" in tried.summary
