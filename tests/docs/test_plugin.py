"""The guide's model, installed from a package of its own."""

import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import betaln

import cogsim
from cogsim.engine.examples import find_example
from cogsim.engine.run import Run
from cogsim.models import REGISTRY, find
from cogsim.plugin import Control
from tests.docs.blocks import ROOT, blocks_of, carry_out, write_files
from tests.engine import test_laws as laws
from tests.harness.enumeration import assert_samples_from
from tests.ui.conftest import user  # noqa: F401

GUIDE = ROOT / "docs" / "adding-a-model.md"
STUDY = """
import cogsim
study = {"model": "detection", "example": "faint", "learners": 2, "sweeps": 60, "measures": ["share"]}
print(*cogsim.study(study | {"vary": {"d": [0.5, 4]}}, workers=2).tables["means"]["mean"])
"""


@pytest.fixture
def installed(site):
    installed_with(site)
    return find_example(find("detection"), "faint").setup()


def test_the_whole_package_is_under_a_hundred_lines():
    assert sum(len(block.text.splitlines()) for block in blocks_of(GUIDE) if block.file) < 100


def test_it_samples_its_posterior(installed):
    x, run = np.array([-0.3, 0.7, 1.6]), cogsim.start("detection", [[-0.3], [0.7], [1.6]], d=1.5, a=0.8)
    run.sweep(2600)
    exact = {
        z: betaln(0.8 + sum(z), 0.8 + 3 - sum(z)) - 0.5 * ((x - 1.5 * np.array(z)) ** 2).sum()
        for z in product((0, 1), repeat=3)
    }
    assert_samples_from([list(map(tuple, c.tolist())) for c in run.summary(100).sample.draws["signal"]], exact)


@pytest.mark.parametrize("one_pass", [False, True])
def test_the_four_laws_hold_and_a_choice_can_be_forced(installed, one_pass, monkeypatch, tmp_path):
    monkeypatch.setattr(sys.modules["detection"].Detection, "one_pass", one_pass)
    setup = replace(installed, chains=2)
    laws.test_chunking_changes_nothing(setup)
    laws.test_explaining_measuring_and_drawing_change_nothing(setup)
    laws.test_going_back_or_reopening_equals_never_having_stopped(setup, tmp_path)
    laws.test_kept_statistics_equal_a_rebuild(setup)
    for option in (0, 1):
        run = Run(setup)
        assert run.step(choose=option).chosen == run.chain.current.state["signal"][0] == option


def test_a_study_runs_it_on_other_processes(installed, site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    said = subprocess.run([sys.executable, "-c", STUDY], capture_output=True, text=True, check=True).stdout
    near, far = map(float, said.split())
    assert near > 0.5 > 0.25 > far  # only one of the values is nearer to 4 than to 0


def test_the_window_gives_it_a_form_stepping_and_export(installed, user, tmp_path):  # noqa: F811
    user.window.show_start_page()
    user.click(next(tile for tile in user.window.start_page.tile_grid.tiles if tile.hit.model is installed.model))
    user.wait(lambda: user.snapshot.setup.model is installed.model and user.snapshot.run)
    user.type(user.window.sidebar.form.fields["d"].edit, "3")
    user.press("Step")
    assert user.window.decision.subject.text() == "The source of 1"
    user.press("Back")
    user.press("Sweep")
    user.export("Which are signals", tmp_path / "chances.pdf")
    assert cogsim.load(tmp_path / "chances.pdf").setup.params.d == 3


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("import absent", "No module named 'absent'"),
        ("MODEL = 3", "not made by cogsim.plugin.declare"),
        ("from cogsim.models import COIN as MODEL", "already a model called 'coin'"),
    ],
)
def test_a_faulty_package_is_left_out_with_the_reason(site, source, why):
    (site / "faulty.py").write_text(source, encoding="utf-8")
    (record := site / "faulty-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: faulty\nVersion: 1\n", encoding="utf-8")
    (record / "entry_points.txt").write_text("[cogsim.models]\nfaulty = faulty:MODEL\n", encoding="utf-8")
    with pytest.warns(UserWarning, match=f"'faulty' .* was left out.*{why}"):
        assert list(REGISTRY) == list(REGISTRY.built_in)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (
            "choose(prior * fit)",
            "choose(np.log(prior * fit))",
            r"decide failed \(__init__.py, line \d+\).*not their logs",
        ),
        ("choose(prior * fit)", "choose([1, 1, 0])", "one weight for each option"),
        ("return Decision(", "Decision(", "must return a Decision"),
        (
            "        table = ",
            "        state['signal'] = np.append(state['signal'], 0)\n        table = ",
            "keep its names",
        ),
        ("Result(signal.mean)", "Result(signal.mean())", "takes a function"),
    ],
)
def test_a_natural_slip_is_named(site, old, new, why):
    installed_with(site, old, new)
    with pytest.raises(cogsim.InputError, match=why):
        run = cogsim.start("detection", [[0.1], [2.0]], chains=1)
        run.sweep(2)
        run.summary()


def installed_with(site, *changes):
    write_files(GUIDE, site.parent)
    source = (module := site.parent / "detection/src/detection/__init__.py").read_text(encoding="utf-8")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new, 1)
    module.write_text(source, encoding="utf-8")
    carry_out(["uv", "pip", "install", "./detection"], site)


def test_a_parameter_with_no_default_leaves_out_only_that_model(site):
    installed_with(site, "] = 2.0", "]")
    with pytest.warns(UserWarning, match="'d' needs a Control and a default"):
        assert list(REGISTRY) == list(REGISTRY.built_in)


def test_a_slider_from_zero_is_linear():
    assert not Control("rate", "", slider=(0, 1)).log and Control("rate", "", slider=(0.1, 1)).log


def test_a_one_pass_learner_is_fitted_trial_by_trial(site):
    installed_with(
        site,
        *("    method = ", "    one_pass, random = True, False\n    method = "),
        *('{"signal": rng.integers(2, size=len(self.data.values))}', '{"signal": 0 * self.data.values[:, 0]}'),
        *('np.bincount(np.delete(state["signal"], row), minlength=2)', "np.zeros(2)"),
        *(
            'source = state["signal"][row] = choose(prior * fit)',
            'source, state["signal"][row] = 0, fit[1] / fit.sum()',
        ),
        *("rows=items", "rows=items, foreseen=True"),
    )
    x, rng = np.linspace(-2, 4, 100), np.random.default_rng(1)
    said = 1 / (1 + np.exp(-1.5 * (x - 0.75))) + rng.normal(0, 0.02, len(x))  # the chance of a signal if d′ = 1.5
    np.savetxt("said.csv", np.column_stack([x, said]), delimiter=",", header="value,response", comments="")
    fit = {"kind": "fit", "model": "detection", "fit": {"d": [0.5, 4]}, "folds": 0, "starts": 1}
    found = cogsim.study(fit | {"responses": {"data": "said.csv"}}, workers=1)
    assert dict(zip(*map(found.tables["parameters"].get, ("parameter", "value")), strict=True))["d"] == pytest.approx(
        1.5, abs=0.05
    )
