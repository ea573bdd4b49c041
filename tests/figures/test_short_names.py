"""Long names are shortened so that they can still be told apart."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cogsim.engine.run import Run
from cogsim.engine.scenes import scene_of
from cogsim.figures import Text
from cogsim.figures.page import PageSettings
from cogsim.figures.short_names import shortened, shortened_distinctly
from tests.harness.figures import rendered
from tests.harness.runs import example_run, finished

FACES = [f"stimuli/faces/{mood}_morph_050.png" for mood in ("angry", "happy", "fear", "sad", "calm", "proud")]
PARTS = st.lists(st.sampled_from(["a", "b", "sub-01", "sub-02", "_", "/", "0", "1", "#1", "…", "stimuli"]), max_size=9)


@given(st.sets(PARTS.map("".join), max_size=30), st.integers(6, 20))
def test_names_that_differ_stay_different_and_short(names, longest):
    names = sorted(names)
    short = shortened_distinctly(names, longest)
    assert len(set(short)) == len(names) and all(len(each) <= longest for each in short)
    assert [shortened(name, longest, names) for name in names] == short
    assert all(form == name for form, name in zip(short, names, strict=True) if len(name) <= longest)


def test_what_differs_is_what_is_shown():
    assert shortened_distinctly(FACES, 13)[:2] == ["…angry…", "…happy…"]
    sessions = [f"study/sub-{who}/functional/task-{task}/bold.nii" for who in ("01", "02") for task in ("go", "stop")]
    for name, form in zip(sessions, shortened_distinctly(sessions, 12), strict=True):
        assert name[10:12] in form and name.split("task-")[1][:2] in form


def test_an_exported_axis_tells_long_names_apart():
    rows = {"columns": [{"name": "x"}], "names": FACES, "rows": [[place] for place in range(6)]}
    (run := finished("mixture", rows)).sweep(3)
    texts = re.findall(r">([^<]*…[^<]*)</text>", rendered(run.figure("coassignment"), "svg", PageSettings()).decode())
    assert len(texts) == 12 and len(set(texts)) >= 6


@pytest.mark.parametrize(
    ("model", "example"),
    [("mixture", "three-clouds"), ("forms", "months"), ("crosscat", "foods"), ("nested-crp", "animals")],
)
def test_no_view_shortens_different_items_alike(model, example):
    setup = example_run(model, example).setup
    data = setup.data.with_rows(range(10)) if model != "forms" else setup.data
    names = tuple(f"stimuli/faces/item{row:02}_morph_050.png" for row in range(len(data)))
    if model == "forms":
        setup = setup.changed({"forms": "ring"})
    if data.names == data.column_names:
        data = replace(data, columns=tuple(replace(c, name=name) for c, name in zip(data.columns, names, strict=True)))
    (run := Run(replace(setup, data=replace(data, names=names)))).sweep(4)
    run.step()
    scene = scene_of(run.chains, with_decision=True)
    marks = [mark for view in run.setup.views for mark in view.figure(scene).marks if isinstance(mark, Text)]
    short = [word for mark in marks for text in mark.texts for word in re.findall(r"[^\s,]*…[^\s,]*", text)]
    of_items = [word for word in short if re.search(r"stim|png|item|morph|\d", word)]
    assert of_items and all(re.search(r"\d\d", word.replace("050", "").replace("50.", "")) for word in of_items)
