"""Styling and composing figures in Python, and making them again from their files, scripts and projects."""

import csv
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader

import cogsim
from cogsim.cli import main
from cogsim.engine.examples import first_example
from cogsim.engine.exported import exported
from cogsim.engine.run import Run
from cogsim.engine.storage import project
from cogsim.figures.export.rendering import preview, render
from cogsim.figures.plots import page_of
from cogsim.models import REGISTRY, find
from cogsim.session.figure_edits import without_observations
from cogsim.session.figure_script import figure_script
from cogsim.session.workbench import Workbench
from cogsim.studies.rebuilding.rebuild import rebuild
from cogsim.studies.rebuilding.saved_recipe import read_recipe
from tests.harness.cases import long_except
from tests.harness.figures import pixels_of
from tests.harness.runs import example_run, run_with_two_modes

STUDY = {
    "models": {"kalman": {"model": "kalman"}},
    "conditions": {"blocking": {"text": "blocking: 5 A+; 5 AB+; test B"}},
}
PEOPLE = pd.DataFrame({"x": [2, 2, 2, 6, 6, 6], "rating": [6.0, 7.0, 8.0, 4.0, 4.0, 7.0], "age": [31, 32, 33] * 2})


def swept(model, example, sweeps=1):
    run = example_run(model, example)
    run.sweep(sweeps)
    return run


@pytest.fixture(scope="module")
def plate():
    """A figure with one of everything: several runs and moments, a comparison, a study, a replication and edits."""
    mixture = swept("mixture", "three-clouds", 3)
    early = mixture.figure("clusters").styled(title="α = 1, $early$", hide=["legend"], layers={"points": {"size": 3}})
    mixture.sweep(17)
    counts = cogsim.compare(
        {f"α = {a}": run.figure("count") for a, run in zip((0.1, 10), mixture.across("alpha", [0.1, 10]), strict=True)}
    )
    function = swept("gp", "wave").figure("function").with_observations(PEOPLE, "x", "rating")
    function = function.styled(
        xlim=(-5, 20),
        xticks=[0, 10],
        span=(2, 1),
        legend={"mean": "E[f]"},
        layers={"mean": {"colour": "red", "line": "dotted"}},
        annotations=[{"kind": "arrow", "x": 14, "y": 4, "to_x": 12, "to_y": 5, "text": "prior"}],
    )
    study = next(iter(cogsim.study(STUDY, workers=1).figures.values()))
    panels = [early, counts.styled(yscale="log"), mixture.figure("coassignment"), function, study]
    return cogsim.compose([*panels, cogsim.replication("anderson").panels[0]], columns=3, letters="a", title="All")


def picture(figure):
    composition = figure if hasattr(figure, "places") else figure.composition
    return pixels_of(render(replace(composition, page=replace(page_of(composition), dpi=60)), "png"))


def test_the_panels_are_the_first_axes_in_order_with_their_words_and_limits():
    run = swept("mixture", "three-clouds", 20)
    left = run.figure("coassignment").styled(title="α = 0.1", xlabel="Size $1$", ylabel="", caption="A note")
    right = run.figure("count").styled(xlim=(0, 10), ylim=(0, 1))
    first, second = cogsim.compose([left, right], columns=2).to_matplotlib().axes[:2]
    assert (first.get_title(), first.get_xlabel(), first.get_ylabel()) == ("α = 0.1", "Size $1$", "")
    assert first.yaxis.get_visible() and {"A", "A note"} <= {text.get_text() for text in first.texts}
    assert (second.get_xlim(), second.get_ylim(), second.get_title()) == ((0, 10), (0, 1), "Number of clusters")
    assert first.get_position().x1 < second.get_position().x0
    assert first.get_position().y0 == pytest.approx(second.get_position().y0)
    assert run.figure("count").x.limits != (0, 10)


def test_matplotlib_s_own_savefig_keeps_the_text_editable(tmp_path):
    swept("coin", "mostly-heads").figure("posterior").to_matplotlib().savefig(tmp_path / "a.pdf")
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes() and b"/FontFile2" in (tmp_path / "a.pdf").read_bytes()


def test_a_gaussian_process_is_computed_out_to_the_new_limits():
    figure = swept("gp", "wave").figure("function").styled(xlim=(-30, 40))
    mean = next(mark for mark in figure.marks if mark.label == "mean")
    assert (mean.x.min(), mean.x.max()) == pytest.approx((-30, 40))


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"titel": "a"}, "'title'"),
        ({"xlim": (3, 3)}, "xlim"),
        ({"ylim": (0, float("nan"))}, "ylim"),
        ({"hide": ["meen"]}, "'mean'"),
        ({"legend": {"date": "x"}}, "'data'"),
        ({"layers": {"mean": {"colour": "reddish"}}}, "reddish"),
        ({"xscale": "logit"}, "xscale"),
        ({"xscale": "log", "xlim": (-2, -1)}, "above 0"),
        ({"span": (0, 1)}, "spans"),
    ],
)
def test_a_slip_in_a_style_is_named(changes, named):
    with pytest.raises(cogsim.InputError, match=named):
        swept("gp", "wave").figure("function").styled(**changes)


@pytest.mark.parametrize("model", long_except(list(REGISTRY), "mixture", "gp", "kalman"))
def test_a_figure_keeps_its_moment_whatever_its_run_does_next(model, tmp_path):
    run = Run(replace(first_example(find(model)).setup(), chains=2))
    run.chains.forward(3)
    views = [view.name for view in run.setup.views[:3]]
    figure, position = run.figure(views), run.position
    before = picture(run.branch().figure(views))
    run.sweep(2)
    run.back(run.position.decisions - 1)
    np.testing.assert_array_equal(picture(figure), before)
    np.testing.assert_array_equal(picture(figure.styled(xlim=(-1, 1)).styled(xlim=None)), before)
    figure.save(tmp_path / "a.svg")
    rebuilt = rebuild(tmp_path / "a.svg", {})
    assert rebuilt.runs[0].position == position and not rebuilt.differing


def test_a_composed_figure_is_made_again_from_its_file_to_the_byte(plate, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("cogsim.studies.workers.cores", lambda: 1)
    plate.save(tmp_path / "plate.pdf", data=True, font_size=8, dpi=72)
    assert main(["rebuild", str(tmp_path / "plate.pdf"), "--out", str(tmp_path / "again"), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["matches"] and len(report["parts"]) == 7
    pages = [PdfReader(path).pages[0] for path in (tmp_path / "plate.pdf", tmp_path / "again/rebuilt.pdf")]
    assert pages[0].get_contents().get_data() == pages[1].get_contents().get_data()
    assert all(words in pages[0].extract_text() for words in ("α = 1, $early$", "E[f]", "prior", "people"))
    assert (tmp_path / "again/panel-d.csv").exists()


def test_load_gives_a_list_only_for_several_runs_or_moments(tmp_path):
    run = swept("mixture", "three-clouds", 2)
    early = run.figure("clusters")
    cogsim.compose([early, run.figure("restaurant")]).save(tmp_path / "one.svg")
    run.sweep(3)
    cogsim.compose([run.figure("clusters"), early, swept("coin", "three-heads").figure("posterior")]).save(
        tmp_path / "three.svg"
    )
    assert cogsim.load(tmp_path / "one.svg").position.sweep == 2
    runs = cogsim.load(tmp_path / "three.svg")
    assert [(each.setup.model.name, each.position.sweep) for each in runs[:2]] == [("mixture", 5), ("mixture", 2)]
    changed = rebuild(tmp_path / "three.svg", {"alpha": 4})
    assert [getattr(each.setup.params, "alpha", None) for each in changed.runs] == [4, 4, None]
    with pytest.raises(cogsim.InputError, match="alpha"):
        rebuild(tmp_path / "three.svg", {"alpah": 4})


def test_the_script_of_an_edited_figure_draws_the_same_figure(plate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cogsim.studies.workers.cores", lambda: 1)
    exec(figure_script(plate.composition), names := {})
    np.testing.assert_array_equal(picture(names["figure"]), picture(plate))
    assert (tmp_path / "figure.pdf").exists()


def test_a_project_keeps_its_figures_without_running_their_studies_again(plate, tmp_path, monkeypatch):
    work = Workbench(find("coin"))
    work.figures.begin(plate.composition, "Plate")
    work.figures.keep()
    work.figures.begin(plate.panels[0].composition, "A draft")
    project.write(tmp_path / "a.cogsim", work.project())
    again = Workbench(find("coin"))
    with monkeypatch.context() as patched:
        patched.delattr("cogsim.studies.running.compute_pieces")
        again.open(project.read(tmp_path / "a.cogsim", find), tmp_path / "a.cogsim")
        assert list(again.figures.by_name) == ["Plate"]
        np.testing.assert_array_equal(picture(again.figures.figure), picture(work.figures.by_name["Plate"]))
    exported(again.figures.figure).save(tmp_path / "a.svg")
    assert not rebuild(tmp_path / "a.svg", {}).differing  # people's data are found in the project beside it


def test_an_animation_takes_each_run_through_its_own_history(plate, tmp_path):
    plate.save_animation(tmp_path / "a.gif", frames=3, dpi=40)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 3
    moment = plate.composition.panels[2].own.source
    assert [frame.entry.segments[-1].chains[0].end.sweep for frame in moment.frames(3, False)] == [20, 10, 0]


def test_the_preview_has_the_pixels_of_the_saved_file(plate, tmp_path):
    plate.save(tmp_path / "a.png", dpi=96)
    np.testing.assert_array_equal(preview(plate.composition, 96).pixels[..., :3], pixels_of(tmp_path / "a.png"))


def test_figures_and_runs_show_themselves_in_a_notebook(plate):
    for shown in (plate, plate.panels[0], example_run("mixture", "three-clouds")):
        assert pixels_of(shown._repr_png_()).std() > 10 and b"cogsim recipe" not in shown._repr_png_()


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_numbers_of_each_panel_are_the_run_s_and_people_s_are_means_with_standard_errors(tmp_path):
    run = swept("mixture", "three-clouds", 20)
    function = swept("gp", "wave").figure("function").with_observations(PEOPLE, "x", "rating", label="=people")
    cogsim.compose([run.figure("coassignment"), function]).save_numbers(tmp_path)
    cells, together = read_rows(tmp_path / "panel-A.csv"), run.summary()["coassignment"]
    assert len(cells) == 1600
    for cell in cells:
        assert float(cell["value: P(same cluster)"]) == pytest.approx(
            together[int(cell["item"]) - 1, int(cell["with item"]) - 1]
        )
    rows = [row for row in read_rows(tmp_path / "panel-B.csv") if row["layer"] == "'=people"]
    people = [float(row[field]) for row in rows for field in ("low", "high", "y: y") if row[field]]
    errors = PEOPLE.groupby("x")["rating"].sem().to_numpy()
    assert people == pytest.approx([7 - errors[0], 7 + errors[0], 5 - errors[1], 5 + errors[1], 7, 5])


def test_people_s_data_are_matched_to_the_names_on_an_axis():
    figure = swept("exemplar", "five-four").figure("predictions")
    names = [name for _, name in figure.x.ticks]
    table = pd.DataFrame({"item": names[::-1], "p": np.linspace(0.1, 0.9, len(names)), "se": 0.05})
    points = figure.with_observations(table, "item", "p", error="se").marks[-1]
    assert points.x.tolist() == [at for at, _ in figure.x.ticks][::-1] and points.y.tolist() == table["p"].tolist()
    with pytest.raises(cogsim.InputError, match="nowhere"):
        figure.with_observations(table.assign(item=["nowhere", *names[1:]]), "item", "p")


def test_the_caption_says_what_is_shown_what_the_band_means_and_how_many_draws_there_are():
    run = swept("mixture", "three-clouds", 200)
    caption = cogsim.compose([run.figure("count"), swept("gp", "wave").figure("function")]).draft_caption()
    first, second = caption.split("(B)")
    assert all(words in first for words in ("(A) Number of clusters", "Mixture (CRP)", "sweeps 101–200", "400 draws"))
    assert "1.96 standard deviations" in second and "draws" not in second


def test_panels_span_cells_and_share_their_axes_and_legend():
    runs = swept("gp", "wave").across("lengthscale", [0.2, 1, 5])
    panels = [run.figure("function") for run in runs]
    plate = cogsim.compose(
        [panels[0].styled(span=(2, 1)), panels[1].styled(ylim=(-20, 20)), panels[2]], 2, share_y=True
    )
    sheet = plate.to_matplotlib()
    wide, left, right = sheet.axes[:3]
    assert (wide.get_position().x0, wide.get_position().x1) == pytest.approx(
        (left.get_position().x0, right.get_position().x1)
    )
    assert {axes.get_ylim() for axes in (wide, left, right)} == {(-20, 20)}
    assert (left.get_ylabel(), right.get_ylabel()) == ("y", "")
    assert [text.get_text() for text in sheet.legends[0].get_texts()] == ["95% band", "mean", "data"]
    assert not any(axes.get_legend() for axes in sheet.axes)


def test_limits_that_are_set_for_one_shared_axis_hold_for_all():
    clusters = swept("mixture", "three-clouds").figure("clusters")
    plate = cogsim.compose([clusters.styled(xlim=(0, 4)), clusters], share_x=True)
    assert [axes.get_xlim() for axes in plate.to_matplotlib().axes] == [(0, 4), (0, 4)]
    assert any("The limits leave out" in each for each in plate.objections())


def test_points_beyond_the_limits_are_objected_to_in_a_view_that_is_computed_out_to_them():
    figure = swept("gp", "wave").figure("function").styled(xlim=(100, 200))
    assert any("The limits leave out 13 points" in each for each in figure.objections())


def test_participants_numbers_stay_out_of_the_recipe_when_their_series_are_renamed_or_hidden(tmp_path):
    (tmp_path / "ids.csv").write_text("mrn,x,y\n447123,2,5\n447123,2,6\n902345,3,4\n902345,3,5\n902345,3,7\n")
    figure = swept("gp", "wave").figure("function").with_observations(tmp_path / "ids.csv", "x", "y", group="mrn")
    assert figure.draft_caption().count("Points for people are means of 2 to 3 rows") == 1
    figure = figure.styled(
        legend={"people: 447123": "P1"}, layers={"people: 447123": {"colour": "red"}}, hide=["people: 902345"]
    )
    figure.save(tmp_path / "ids.svg")
    recipe = str(read_recipe(tmp_path / "ids.svg"))
    assert "447123" not in recipe and "902345" not in recipe
    np.testing.assert_array_equal(picture(exported(rebuild(tmp_path / "ids.svg", {}).composition)), picture(figure))
    assert not without_observations(figure.composition.panels[0], 0).is_edited


def test_overlaid_bars_are_exported_at_the_numbers_that_they_stand_for(tmp_path):
    runs = swept("mixture", "three-clouds", 100).across("alpha", [0.1, 10])
    cogsim.compare({"low": runs[0].figure("count"), "high": runs[1].figure("count")}).save_numbers(tmp_path)
    table = pd.read_csv(tmp_path / "panel-A.csv")
    for label, run in zip(("low", "high"), runs, strict=True):
        rows = table[table["layer"] == label]
        counts = rows["x: number of clusters"].to_numpy()
        assert len(counts) and (counts % 1 == 0).all()
        np.testing.assert_allclose(rows["y: probability"], run.summary()["k_posterior"][counts.astype(int)])


def test_figures_that_are_compared_keep_their_own_edits_or_are_refused():
    short, long = (run.figure("function") for run in swept("gp", "wave").across("lengthscale", [0.3, 3]))
    figures = {"short": short.styled(title="first"), "long": long.with_observations(PEOPLE, "x", "rating")}
    first, second = cogsim.compare(figures, "side by side").panels
    assert (first.title, second.title) == ("first", "long")
    assert "people" not in first.layers and "people" in second.layers
    with pytest.raises(cogsim.InputError, match="styled differently"):
        cogsim.compare(figures, "overlaid")
    with pytest.raises(cogsim.InputError, match="label of its own"):
        cogsim.compare({1: short, "1": long})


def test_a_parameter_in_which_a_figure_s_runs_differ_cannot_be_changed_for_all(tmp_path):
    runs = swept("gp", "wave").across("lengthscale", [0.3, 3])
    cogsim.compare({"ℓ = 0.3": runs[0].figure("function"), "ℓ = 3": runs[1].figure("function")}).save(
        tmp_path / "a.svg"
    )
    with pytest.raises(cogsim.InputError, match="differ in lengthscale"):
        rebuild(tmp_path / "a.svg", {"lengthscale": 1})
    assert "check that they still hold" in rebuild(tmp_path / "a.svg", {"noise": 0.5}).notes[0]


def test_numpy_s_numbers_serve_as_python_s_do(tmp_path):
    figure = swept("gp", "wave").figure("function").styled(span=(np.int64(2), 1))
    figure.save(tmp_path / "a.svg", width=np.int64(89), height=np.float32(60), dpi=np.int64(300), grey=np.True_)
    page = rebuild(tmp_path / "a.svg", {}).composition.page
    assert (page.width, page.height, page.grey) == (89, 60, True)


def test_the_caption_counts_only_the_draws_that_a_costly_view_averages():
    run = Run(first_example(find("category-hierarchy")).setup())
    run.sweep(100)
    for _ in range(2):  # the second time, the predictions have been computed already
        assert "Based on 40 draws" in run.figure("predictions", chain=0).draft_caption()


def test_a_script_pools_chains_that_disagree_if_the_figure_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = run_with_two_modes()
    run.sweep(200)
    assert len(run.figure("coassignment").panels) == 4
    figure = run.figure("coassignment", chain="all")
    exec(figure_script(figure.composition), names := {})
    np.testing.assert_array_equal(picture(names["figure"]), picture(figure))


def test_a_script_keeps_the_canvas_of_stimuli_that_were_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = Run(first_example(find("hypothesis-spaces")).setup())
    run.sweep(1)
    exec(figure_script(run.figure("concepts").composition), names := {})
    assert names["figure"].x.limits == run.figure("concepts").x.limits == (0, 10)


def test_the_last_frame_of_an_animation_is_the_figure_itself(tmp_path):
    run = swept("mixture", "three-clouds", 3)
    run.step()
    (source,) = run.figure("clusters").composition.sources
    assert next(source.frames(3, by_decision=False)) is source
    with pytest.raises(cogsim.InputError, match=r"\.gif"):
        run.figure("clusters").save_animation(tmp_path / "a.pdf")


def test_extreme_choices_are_drawn_or_refused_in_words():
    figure = swept("gp", "wave").figure("function")
    assert figure.styled(ylim=(1e-300, 1e300), yscale="log")._repr_png_()
    assert figure.styled(annotations=[{"kind": "arrow", "x": 1, "y": 5, "to_x": 1e100, "to_y": -1e100}])._repr_png_()
    for changes in ({"xlim": "12"}, {"choices": {"a": ["b"]}}, {"annotations": [{"x": 1e300}]}, {"span": (1, 1, 1)}):
        with pytest.raises(cogsim.InputError):
            figure.styled(**changes)
    with pytest.raises(cogsim.InputError, match="True or False"):
        figure.to_matplotlib(title="My title")
