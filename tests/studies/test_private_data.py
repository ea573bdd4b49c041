"""A figure gives away none of the user's data unless it is asked to, and can still be made again."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas
import pytest
from PIL import Image

import cogsim
from cogsim.cli import main
from cogsim.data.io.formats.clipboard import pasted_into
from cogsim.data.io.formats.inline_tables import to_inline_table
from cogsim.data.reading import DataSource
from cogsim.engine.storage import private_data, project, recipe
from cogsim.figures.export import embed_recipe
from cogsim.models import find
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.rebuilding.withheld_data import DataLeftOut, OfferedData
from tests.engine.test_run import example
from tests.harness.runs import example_run, finished

NAMES = ["Annika", "Bartholomew", "Cordelia", "Dmitri", "Evangeline", "Fitzgerald"]
SECRETS = [*NAMES, "Zachariah", "depressed", "control", "clinic", "ward7"]
PEOPLE = "name,x,y,diagnosis\n" + "".join(
    f"{name},{1.2345 + row:.4f},{7.6543 - row**2:.4f},{['depressed', 'control'][row % 2]}\n"
    for row, name in enumerate([*NAMES, "Zachariah"])
)
TRIALS = "participant,trial,cue,outcome,response,rt\n" + "".join(
    f"{name},{trial},{'AB'[trial % 2]},{trial % 2},{trial % 2 * (1 - (0.5 + place / 20) ** trial):.4f},{777 + trial}\n"
    for place, name in enumerate(NAMES[:3])
    for trial in range(1, 17)
)
FIT = {"kind": "fit", "model": "rescorla-wagner", "fit": {"rate": [0.01, 1]}}


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    """The data lie in a folder of their own, and no file is recent."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr("cogsim.recent_files.list_file", lambda: tmp_path / "state" / "recent.json")
    for folder in ("ward7", "paper"):
        Path(folder).mkdir()
    Path("ward7/clinic.csv").write_text(PEOPLE)
    Path("ward7/clinic trials.csv").write_text(TRIALS)


def on_another_computer():
    shutil.rmtree("state")


def contents_of(figure):
    return recipe.RECIPE_ARCHIVE.unpack(io.BytesIO(embed_recipe.recipe_in(Path(figure))))


def assert_gives_nothing_away(figure):
    with zipfile.ZipFile(io.BytesIO(embed_recipe.recipe_in(Path(figure)))) as archive:
        assert archive.namelist() == ["recipe.json"]
        text = archive.read("recipe.json").decode()
    assert [secret for secret in [*SECRETS, str(Path.cwd())] if secret in text] == []


def saved(run, path="paper/figure.svg", **options):
    run.sweep(4)
    run.figure(run.setup.views[0].name).save(path, **options)
    return Path(path)


@pytest.mark.parametrize("kind", ["pdf", "svg", "png"])
def test_a_file_is_left_out_and_is_found_among_the_recent_ones(kind):
    figure = saved(run := cogsim.start("mixture", "ward7/clinic.csv"), f"paper/figure.{kind}")
    assert_gives_nothing_away(figure)
    assert cogsim.load(figure).setup.data.names == run.setup.data.names
    on_another_computer()
    with pytest.raises(cogsim.InputError, match=r"left out.*7 rows and 3 columns.*data="):
        cogsim.load(figure)
    assert cogsim.load(figure, data="ward7/clinic.csv").setup.data.names == run.setup.data.names


@pytest.mark.parametrize("data", [np.arange(12.0).reshape(6, 2) ** 2, pandas.read_csv(io.StringIO(PEOPLE))])
def test_arrays_and_frames_are_left_out_too(data):
    assert_gives_nothing_away(figure := saved(cogsim.start("mixture", data)))
    assert len(cogsim.load(figure, data=data).setup.data) == len(data)


def test_texts_are_told_apart_though_their_codes_are_the_same():
    texts = ["annika met dmitri", "dmitri met cordelia"]
    figure = saved(cogsim.start("segmentation", texts, anneal=False))
    assert cogsim.load(figure, data=texts).setup.data.columns[0].levels == tuple(texts)
    with pytest.raises(cogsim.InputError, match="not the same"):
        cogsim.load(figure, data=["another text here", "and one more"])


def test_a_file_that_is_given_must_be_the_figures_though_the_right_one_is_recent():
    figure = saved(cogsim.start("mixture", "ward7/clinic.csv"))
    Path("edited.csv").write_text(PEOPLE.replace("1.2345", "1.5"))
    with pytest.raises(DataLeftOut, match=r"edited\.csv.*not the same"):
        rebuild(figure, {}, OfferedData([DataSource([Path("edited.csv")])]))


def test_data_are_found_beside_the_figure_under_another_name_and_format():
    figure = saved(cogsim.start("mixture", "ward7/clinic.csv"))
    on_another_computer()
    Path("paper/decoy.csv").write_text(PEOPLE.replace("Annika", "Anneka"))
    pandas.read_csv("ward7/clinic.csv").to_excel("paper/supplement.xlsx", index=False)
    assert cogsim.load(figure).setup.data.source == "supplement.xlsx"


def test_options_that_name_cells_are_followed_but_not_given_away():
    codes = {"diagnosis": {"depressed": "control", "control": "depressed"}}
    data = cogsim.read("ward7/clinic.csv", drop={"name": "Zachariah"}, codes=codes, columns={"diagnosis": "label"})
    assert_gives_nothing_away(figure := saved(cogsim.start("mixture", data)))
    on_another_computer()
    again = cogsim.load(figure, data="ward7/clinic.csv").setup.data
    assert (again.names, again.columns) == (tuple(NAMES), data.columns)


def test_a_sheet_and_a_folder_of_images_are_found_again_without_their_names():
    with pandas.ExcelWriter("paper/book.xlsx") as book:
        for scale, sheet in enumerate(NAMES[:2], 1):
            pandas.DataFrame({"x": [1.5 * scale, 2, 3.5]}).to_excel(book, sheet_name=sheet, index=False)
    Path("paper/faces").mkdir()
    for place, name in enumerate(NAMES):
        Image.fromarray(np.eye(8, k=place, dtype=np.uint8) * 255).save(f"paper/faces/{name}.png")
    for model, data in (("mixture", cogsim.read("paper/book.xlsx", sheet=NAMES[1])), ("features", "paper/faces")):
        assert_gives_nothing_away(figure := saved(run := cogsim.start(model, data)))
        on_another_computer()
        assert cogsim.load(figure).setup.data.digest == run.setup.data.digest


def test_a_parameter_that_names_a_row_and_headings_that_do_are_not_given_away():
    wins = pandas.DataFrame([[0, 5, 7], [4, 0, 6], [2, 3, 0]], NAMES[:3], NAMES[:3])
    figure = saved(cogsim.start("aspects", wins, offer="Annika, Cordelia"))
    assert_gives_nothing_away(figure)
    assert cogsim.load(figure, data=wins).setup.params.offer == "Annika, Cordelia"


def test_run_then_rebuild_needs_no_data_and_puts_none_back(capsys):
    assert main(["run", "mixture", "ward7/clinic.csv", "--sweeps", "4", "--format", "svg", "--out", "paper"]) == 0
    on_another_computer()
    shutil.rmtree("ward7")
    assert main(["rebuild", "paper/clusters.svg", "--format", "svg", "--out", "again"]) == 0
    assert "results match" in capsys.readouterr().out
    figures = [*Path("paper").glob("*.svg"), *Path("again").glob("*.svg")]
    assert len(figures) > 4
    for figure in figures:
        assert_gives_nothing_away(figure)
    assert not list(Path("again").glob("*.cogsim"))
    assert main(["rebuild", "again/rebuilt.svg"]) == 2
    assert "--data" in capsys.readouterr().err


def test_with_data_a_recipe_has_the_columns_that_were_used_and_no_others():
    arguments = ["run", "rescorla-wagner", "ward7/clinic trials.csv", "--format", "svg", "--out", "out", "--with-data"]
    assert main(arguments) == 0
    figure = Path(shutil.copy("out/weights.svg", "paper"))
    assert [each["name"] for each in contents_of(figure)["run"]["data"]["columns"]] == ["participant", "cue", "outcome"]
    assert rebuild(figure, {}).agreement.kind == "exact"


def test_with_data_test_rows_and_the_report_of_the_reading_give_away_nothing_unused():
    data = cogsim.read("ward7/clinic.csv", columns={"diagnosis": "ignore"}, drop={"name": "Zachariah"})
    test = pandas.DataFrame({"diagnosis": ["depressed"] * 2, "y": [1.5, 2.5], "x": [0.5, 2.5]})
    figure = saved(cogsim.start("mixture", data, inputs={"test": test}), data=True)
    text = json.dumps(contents_of(figure), default=str)
    assert "Annika" in text and "depressed" not in text and "Zachariah" not in text
    assert rebuild(figure, {}).agreement.kind == "exact"


def test_with_data_only_the_texts_of_a_table_of_documents_are_carried():
    texts = [f"the owl hunts at night number {row} with its wide wings" for row in range(4)]
    table = pandas.DataFrame({"diagnosis": ["depressed", "control"] * 2, "text": texts})
    figure = saved(cogsim.start("nested-crp", table), data=True)
    assert "depressed" not in json.dumps(contents_of(figure), default=str)
    assert rebuild(figure, {}).agreement.kind == "exact"


def test_an_example_is_carried_unless_it_is_left_out_or_cells_are_pasted_in():
    assert "values" in contents_of(saved(example()))["run"]["data"]
    assert_gives_nothing_away(saved(example(), data=False))
    assert_gives_nothing_away(saved(cogsim.start("mixture", pasted_into(example().setup.data, "1.5\t2.5", 0, 0))))


def test_an_example_that_is_written_out_is_private_once_its_cells_are_changed():
    fields = to_inline_table(example().setup.data)
    assert "values" in contents_of(saved(cogsim.start("mixture", fields)))["run"]["data"]
    fields["rows"][0][0] += 1
    assert_gives_nothing_away(saved(cogsim.start("mixture", fields)))


def test_a_project_records_where_its_data_came_from():
    for run, is_carried in ((cogsim.start("mixture", "ward7/clinic.csv"), False), (example(), True)):
        run.save("work.cogsim")
        assert ("values" in contents_of(saved(cogsim.load("work.cogsim")))["run"]["data"]) == is_carried


def test_in_a_released_project_only_bundled_examples_are_not_private():
    def reopened(table):
        columns = [
            {"name": each.name, "discrete": False, "purpose": "", "levels": [], "span": None} for each in table.columns
        ]
        saved = project.table_to_json(table) | {"columns": columns}
        return project.table_from_format_2({key: each for key, each in saved.items() if key != "origin"}, find)

    bundled = example().setup.data
    assert not reopened(bundled).origin.is_private
    assert reopened(bundled.with_cells(0, 0, 0.123)).origin.is_private
    assert reopened(bundled.with_name(0, "Annika")).origin.is_private


@pytest.mark.parametrize("named", [False, True])
def test_a_fit_numbers_its_participants_unless_asked_for_names(named):
    study = FIT | {"name_participants": named, "responses": {"data": "ward7/clinic trials.csv"}}
    cogsim.study(study, workers=1).save("paper", "svg")
    assert ("Annika" in Path("paper/parameter-1.svg").read_text()) == named
    assert "Annika" in Path("paper/parameters.csv").read_text()
    assert_gives_nothing_away("paper/parameter-1.svg")
    assert rebuild("paper/parameter-1.svg", {}).agreement.kind == "exact"


def test_a_fit_to_a_folder_is_found_again_and_with_data_has_only_its_used_columns():
    Path("paper/people").mkdir()
    for name, trials in pandas.read_csv("ward7/clinic trials.csv").groupby("participant"):
        trials.drop(columns="participant").to_csv(f"paper/people/{name}.csv", index=False)
    figure = cogsim.study(FIT | {"responses": {"data": "paper/people"}}, workers=1).figures["check"]
    figure.save("paper/check.svg")
    on_another_computer()
    assert_gives_nothing_away("paper/check.svg")
    assert rebuild("paper/check.svg", {}).agreement.kind == "exact"
    figure.save("check.svg", data=True)
    (table,) = contents_of("check.svg")["tables"].values()
    assert {each["name"] for each in table["columns"]} == {"participant", "cue", "outcome", "response"}


def test_a_study_gives_away_no_file_or_row_through_its_conditions_and_measures():
    conditions = {"clinic.csv": {"data": "ward7/clinic.csv"}, "clinic 2": {"data": "ward7/clinic.csv"}}
    study = {"model": "mixture", "conditions": conditions, "measures": ["coassignment: Annika, Dmitri"]}
    results = cogsim.study(study | {"learners": 2, "sweeps": 4}, workers=1)
    next(iter(results.figures.values())).save("paper/figure.svg")
    assert_gives_nothing_away("paper/figure.svg")
    assert rebuild("paper/figure.svg", {}).parts[0].results.tables["means"] == results.tables["means"]


def test_a_table_that_is_written_out_in_a_studys_file_is_found_there():
    rows = 'data = { columns = [{ name = "x" }], names = ["Annika", "Dmitri", "Cordelia"], rows = [[1], [2], [9]] }'
    Path("ward7/study.toml").write_text(f'model = "mixture"\nlearners = 2\nsweeps = 4\n{rows}\n')
    assert main(["study", "ward7/study.toml", "--workers", "1", "--format", "svg", "--out", "paper"]) == 0
    assert_gives_nothing_away(figure := next(Path("paper").glob("*.svg")))
    assert rebuild(figure, {}).agreement.kind == "exact"


def test_rebuild_does_not_put_back_a_drawing_that_was_left_out():
    (run := example_run("coin", "mostly-heads")).save("paper/work.cogsim")
    assert main(["rebuild", str(saved(run, data=False)), "--format", "svg", "--out", "again"]) == 0
    for figure in Path("again").glob("*.svg"):
        assert_gives_nothing_away(figure)


def test_data_too_large_for_a_recipe_are_left_out_with_a_warning(monkeypatch):
    monkeypatch.setattr(recipe, "MAX_BYTES", 100)
    with pytest.warns(UserWarning, match="too large"):
        assert_gives_nothing_away(saved(finished("mixture", "ward7/clinic.csv"), data=True))


def test_a_file_with_the_same_cells_under_other_headings_is_not_taken_for_the_data():
    for name, headings in (("a", "A,B"), ("b", "B,A")):
        Path(f"paper/{name}.csv").write_text(f"{headings},outcome\n1,0,1\n1,0,1\n1,1,1\n")
    figure = saved(cogsim.start("rescorla-wagner", cogsim.read("paper/b.csv")))
    assert rebuild(figure, {}).runs[0].setup.data.column_names == ("B", "A", "outcome")


def test_two_conditions_may_take_one_file_in_different_ways():
    Path("paper/shapes.csv").write_text("size,p,q\n0.1,a,c\n0.2,a,d\n0.8,b,c\n0.9,b,d\n")
    conditions = {
        label: {"data": "paper/shapes.csv", "read": {"columns": {label: "label", other: "categorical"}}}
        for label, other in ("pq", "qp")
    }
    results = cogsim.study({"model": "exemplar", "learners": 1, "conditions": conditions}, workers=1)
    next(iter(results.figures.values())).save("paper/figure.svg")
    rebuilt = rebuild("paper/figure.svg", {})
    assert [table.label for table in rebuilt.composition.tables] == [1, 2] and not rebuilt.differing


@pytest.mark.parametrize("typed", ["Annika; Dmitri", "annika, DMITRI", "responses: Smith, Ann, Dmitri", "Annika #2"])
def test_a_name_is_hidden_however_it_was_typed_and_comes_back_the_same(typed):
    table = cogsim.read(pandas.DataFrame({"name": [*NAMES, "Smith, Ann"], "x": range(7)}))
    hidden = private_data.with_references({"offer": typed, "model": "Annikas"}, [table])
    assert not any(name in hidden["offer"].lower() for name in ("ann", "dmitri", "smith"))
    assert hidden["model"] == "Annikas"
    assert private_data.with_texts_restored(hidden, {table.digest: table}) == {"offer": typed, "model": "Annikas"}


def test_a_code_for_someone_who_is_not_in_the_file_is_left_out():
    codes = {"name": {"Annika": "first", "Wilhelmina": "second"}}
    figure = saved(cogsim.start("mixture", cogsim.read("ward7/clinic.csv", codes=codes)))
    assert_gives_nothing_away(figure)
    assert "Wilhelmina" not in json.dumps(contents_of(figure)) and not rebuild(figure, {}).differing
