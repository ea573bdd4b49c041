"""Judging whether chains agree, saying so wherever results are reported, and running until they have settled."""

import json
import warnings

import numpy as np
import pytest

import cogsim
from cogsim.cli import main
from cogsim.engine import budget
from cogsim.engine.reporting.methods_paragraph import methods
from cogsim.studies.rebuilding.rebuild import rebuild
from tests.harness.runs import TWO_MODES, TWO_MODES_ALPHA, assert_same_run, example_run, run_with_two_modes


def put_in_mode(run, chain, factor):
    """Sort one chain's items into two clusters by this factor, which is 0 or 1."""
    run.show_chain(chain)
    for item in range(len(TWO_MODES)):
        run.move(item, 0)
    first, *others = np.flatnonzero(TWO_MODES[:, 20 * factor])
    run.move(first)
    for item in others:
        run.move(item, 1)


@pytest.fixture
def stuck():
    """Two chains, each stuck in a mode of its own. Their traces are the same, so only the structure tells."""
    run = run_with_two_modes(chains=2, temperatures=1, split_merge=0)
    put_in_mode(run, chain=1, factor=1)
    put_in_mode(run, chain=0, factor=0)
    run.sweep(200)
    return run


@pytest.fixture
def warnings_are_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error", cogsim.ConvergenceWarning)
        yield


def test_chains_that_agree_on_every_trace_are_told_apart_by_their_structure(stuck):
    found = stuck.diagnostics()
    assert all((trace["rhat"] or 1) < 1.05 for trace in found["traces"].values())
    assert found["rhat"] == found["structure"]["coassignment"]["rhat"] > 10 and not found["settled"]
    assert sorted(found["structure"]["coassignment"]["by_chain"]) == [0, 1]


def test_the_summary_and_the_methods_say_that_the_chains_disagree(stuck, warnings_are_errors):
    with pytest.raises(cogsim.ConvergenceWarning, match="disagree on co-assignment"):
        stuck.summary()
    assert [stuck.summary(chain=chain)["coassignment"][0, 2] for chain in (0, 1)] == [1, 0]
    assert "had therefore not converged" in methods(stuck)


def test_a_figure_of_the_posterior_shows_each_chain_and_is_made_again(stuck, tmp_path, warnings_are_errors):
    stuck.figure("coassignment").save(tmp_path / "each.svg", width=183, data=True)
    text = (tmp_path / "each.svg").read_text(encoding="utf-8")
    assert all(words in text for words in ("Not converged: R-hat", "chain 1 of 2", "chain 2 of 2"))
    assert rebuild(tmp_path / "each.svg", {}).agreement.kind == "exact"
    assert "Not converged" not in stuck.figure("restaurant").caption


def test_loading_gives_no_warning(stuck, tmp_path, warnings_are_errors):
    stuck.save(tmp_path / "stuck.cogsim")
    stuck.figure("coassignment").save(tmp_path / "stuck.pdf", data=True)
    for name in ("stuck.cogsim", "stuck.pdf"):
        assert cogsim.load(tmp_path / name).diagnostics() == stuck.diagnostics()


def test_a_lone_chain_is_judged_by_its_two_halves():
    run = example_run("segmentation", "phrases")
    lone = cogsim.start("segmentation", run.setup.data, chains=1, anneal=0, temperatures=1, type_moves=False)
    lone.sweep(20)  # its log joint is still climbing
    with pytest.warns(cogsim.ConvergenceWarning, match="two halves"):
        lone.summary(burn=0)
    first_half, second_half = lone.diagnostics(burn=0)["traces"]["log_joint"]["by_chain"]
    assert first_half < second_half


def test_a_run_stops_once_it_has_settled_and_the_seed_decides_where(warnings_are_errors):
    run, again = (example_run("mixture", "three-clouds") for _ in range(2))
    assert run.until("settled")
    found = run.diagnostics()
    assert found["settled"] and found["rhat"] <= 1.01 and found["ess"] >= 400
    assert run.position.sweep < budget.sweeps_in_budget(run.algorithm)
    assert "not converged" not in methods(run).lower() and run.summary()
    again.sweep(3)
    again.until("settled")
    assert_same_run(run, again)


def test_stuck_chains_stop_when_the_budget_is_spent(stuck, monkeypatch):
    monkeypatch.setattr(budget, "MAX_SWEEPS", 1500)
    assert not stuck.until("settled")
    assert stuck.position.sweep == 200 + 1500
    assert not stuck.until("settled", sweeps=30)
    assert stuck.position.sweep == 200 + 1500 + 30


def test_a_one_pass_run_is_settled_once_it_is_finished():
    run = run_with_two_modes(algorithm="local-map")
    assert run.until("settled") and run.finished and run.diagnostics() == {}


def test_the_command_settles_unless_it_is_given_sweeps_and_prints_chains_that_disagree(capsys):
    def report(*words):
        assert main(["run", *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    settled = report("mixture", "--example", "three-clouds")
    assert settled["diagnostics"]["settled"] and "summary_by_chain" not in settled
    plain_gibbs = ["--set", "temperatures=1", "--set", "type_moves=false", "--set", "anneal=0"]
    frozen = report("segmentation", "--example", "phrases", "--sweeps", "50", *plain_gibbs)
    assert frozen["diagnostics"]["sweeps"] == 50 and "The chains disagree" in frozen["notes"][0]
    by_chain = [each["boundaries"] for each in frozen["summary_by_chain"]]
    assert np.mean(by_chain, axis=0) == pytest.approx(frozen["summary"]["boundaries"])


def test_a_study_gives_rhat_in_its_tables_notes_figures_and_methods():
    declaration = {"model": "mixture", "data": TWO_MODES.tolist(), "params": {"alpha": TWO_MODES_ALPHA}}
    settings = {"learners": 1, "chains": 6, "sweeps": 4000, "measures": ["clusters"], "vary": {"temperatures": [1, 8]}}
    found = cogsim.study(declaration | settings, workers=1)
    plain, tempered = found.tables["means"]["rhat"]
    assert tempered < 1.05 < plain and found.tables["learners"]["rhat"] == [plain, tempered]
    assert "had not converged in 1 cell (1)" in found.notes[0] and "in 1 of 2 cells" in found.methods
    assert all(figure.caption.startswith("Not converged") for figure in found.figures.values())


def test_the_panels_of_the_chains_have_the_same_axes():
    run = run_with_two_modes(chains=2, temperatures=1, split_merge=0)
    put_in_mode(run, chain=1, factor=1)
    run.show_chain(0)
    for item in range(len(TWO_MODES)):
        run.move(item, 0)
    run.sweep(200)
    one_cluster, two_clusters = run.figure("count").panels
    assert (one_cluster.x, one_cluster.y) == (two_clusters.x, two_clusters.y)
    assert one_cluster.x.contains(np.array([1, 2])).all()
