"""A figure's recipe, and the copied script, lead back to the very run."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import cogsim
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.engine.reporting.script import script
from cogsim.engine.run import Run
from cogsim.engine.storage import recipe
from cogsim.engine.storage.result_sums import flattened
from cogsim.figures.export import embed_recipe
from cogsim.models import REGISTRY
from cogsim.studies.rebuilding.rebuild import rebuild
from tests.engine.cases import CASES
from tests.engine.test_run import example
from tests.harness.cases import long_except
from tests.harness.runs import assert_same_run, fingerprint
from tests.parts import compositions

ONE_FOR_EACH_MODEL = {setup.model.name: name for name, setup in reversed(CASES.items())}


def force_another_choice(run):
    for _ in range(30):
        if (decision := run.branch().step()) and (others := set(decision.forceable_options) - {decision.chosen}):
            return run.step(choose=max(others))
        run.step()


def meddled_with(setup):
    """Everything that can be done to a run by hand, ending within a sweep."""
    run = Run(setup)
    if run.algorithm.one_pass:
        force_another_choice(run)
        run.sweep()
        return run
    run.sweep(2)
    run.chains.forward(3)
    force_another_choice(run)
    run.show_chain(1)
    if run.algorithm.manual_edit == "move":
        run.move(1)
    elif run.algorithm.manual_edit and len(parts := run.algorithm.component_ids(run.chain.current.state)):
        run.flip(1, parts[0])
    run.sweep(2)
    specs = setup.params.specs()
    for name in [n for n, v in setup.params if isinstance(v, float) and v and specs[n].control.live][:1]:
        run.set(**{name: getattr(setup.params, name) * 0.9})
    run.sweep(4)
    run.step()
    return run


def assert_same_summary(summary, other):
    assert list(summary) == list(other)
    for key in summary:
        np.testing.assert_allclose(flattened(summary[key]), flattened(other[key]), 1e-9, 1e-12)


def with_recipe(path, change):
    contents, packed = recipe.RECIPE_ARCHIVE.unpack(io.BytesIO(embed_recipe.recipe_in(path))), io.BytesIO()
    change(contents)
    recipe.RECIPE_ARCHIVE.pack(packed, contents)
    text = embed_recipe.metadata("svg", packed.getvalue())["Description"]
    path.write_text(f"<svg><description>{text}</description></svg>")


@pytest.fixture
def exported(tmp_path):
    run = example()
    run.sweep(20)
    run.figure("clusters").save(tmp_path / "a.svg")
    return run, tmp_path / "a.svg"


def test_every_model_has_a_quick_case():
    assert ONE_FOR_EACH_MODEL.keys() == REGISTRY.keys()


@pytest.mark.parametrize("setup", long_except(CASES, *ONE_FOR_EACH_MODEL.values()))
def test_the_figure_and_the_script_give_the_same_run(setup, tmp_path):
    run, names = meddled_with(setup), {}
    has_own_data = any(setup is each for each in compositions.SETUPS.values())  # an example's go in unasked
    run.figure(setup.views[0].name).save(tmp_path / "figure.svg", data=True if has_own_data else None)
    rebuilt = rebuild(tmp_path / "figure.svg", {})
    exec(script(run), names)
    assert not rebuilt.differing
    for again in (rebuilt.runs[0], names["run"]):
        assert_same_run(again, run)
        assert_same_summary(again.summary(), run.summary())
    assert setup.model.citation in methods(run)


@pytest.mark.parametrize("kind", ["pdf", "png"])
def test_a_lettered_grey_figure_reopens_with_its_layout(kind, tmp_path):
    run, path = example(), tmp_path / f"plate.{kind}"
    run.sweep(20)
    run.figure(["clusters", "coassignment"], burn=3, columns=1).save(path, dpi=72, grey=True)
    rebuilt = rebuild(path, {})
    figure = rebuilt.composition
    assert [panel.own.view for panel in figure.panels] == ["clusters", "coassignment"]
    assert (figure.shape, figure.page.grey) == ((2, 1), True)
    assert_same_summary(cogsim.load(path).summary(), run.summary(burn=3))
    if kind == "png":
        assert not np.ptp(np.asarray(Image.open(path).convert("RGB")), axis=2).any()


def test_a_changed_parameter_gives_the_run_that_began_with_it(exported):
    rebuilt, direct = rebuild(exported[1], {"alpha": "8"}), example()
    direct.set(alpha=8)
    direct.sweep(20)
    assert fingerprint(rebuilt.runs[0]) == fingerprint(direct)
    assert rebuilt.verdict.startswith("With alpha=8, the results differ")


def test_another_run_does_not_match(exported):
    with_recipe(exported[1], lambda contents: contents["run"].update(seed=2))
    with pytest.warns(UserWarning, match="differ from the original's in .*coassignment"):
        cogsim.load(exported[1])


@pytest.mark.parametrize(
    "change",
    [
        lambda contents: contents["actions"].append(["save", "written.cogsim"]),
        lambda contents: contents["actions"].append(["sweep", "many"]),
        lambda contents: contents["run"].update(model="os.system"),
        lambda contents: contents["run"]["data"].update(values=np.zeros((3, 7))),
        lambda contents: contents.pop("results"),
    ],
)
def test_a_recipe_is_only_data(change, exported, monkeypatch):
    monkeypatch.chdir(exported[1].parent)
    with_recipe(exported[1], change)
    with pytest.raises(cogsim.InputError):
        rebuild(exported[1], {})
    assert list(exported[1].parent.iterdir()) == [exported[1]]


def test_a_figure_from_elsewhere_is_refused_by_name(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "other.pdf")
    with pytest.raises(cogsim.InputError, match=r"other\.pdf.*no recipe"):
        cogsim.load(tmp_path / "other.pdf")


def test_names_stay_text_in_a_script():
    names, found = ["'); raise SystemExit #", 'a"\n"""\\', "é"], {}
    table = replace(cogsim.start("mixture", np.eye(3)).setup.data, names=tuple(names), source=names[1])
    exec(script(cogsim.start("mixture", table)), found)
    assert (list(found["run"].setup.data.names), found["run"].setup.data.source) == (names, names[1])


def test_methods_give_the_priors_the_sampler_the_changes_and_the_diagnostics():
    run = example(chains=3)
    run.sweep(10)
    run.set(alpha="learn")
    run.sweep(40)
    said = methods(run)
    for words in ("Gibbs", "Gamma(", "3 chains for 50 sweeps", "discarded the first 30", "after sweep 10", "R-hat"):
        assert words in said


def test_an_animation_has_its_frames_and_leaves_the_run_alone(exported, tmp_path):
    run, before = exported[0], fingerprint(exported[0])
    run.figure("clusters").save_animation(tmp_path / "a.gif", frames=3, dpi=72)
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, fingerprint(run)) == (3, before)
