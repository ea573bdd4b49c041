"""cogsim replaces and removes only what it wrote itself, and refuses before the work starts."""

import json
import os
from pathlib import Path

import pytest

import cogsim
from cogsim.engine.reporting import export
from cogsim.engine.run import Run
from cogsim.output_folder import MANIFEST_NAME, OutputFolder
from cogsim.studies import running
from cogsim.studies.study import Study, example_studies
from tests.engine.cases import CASES
from tests.harness.cases import long_except
from tests.studies.test_rebuilding import ONE_FOR_EACH_MODEL

COIN, RULE = "run coin flips.csv --format svg", "run rescorla-wagner --example blocking --format svg"
FIT = 'kind = "fit"\nmodel = "rescorla-wagner"\nfit = { rate = [0.01, 1] }\n[responses]\ndata = "checks.csv"\n'
TRIALS = "participant,trial,cue,outcome,response\n" + "".join(
    f"{who},{trial},A,1,{1 - rate**trial:.3f}\n" for who, rate in (("Ann", 0.8), ("Bo", 0.6)) for trial in range(1, 13)
)


@pytest.fixture(autouse=True)
def with_inputs(in_a_folder_with_data):
    Path("flips.csv").write_text("flip\nH\nH\nT\n")
    Path("fit.toml").write_text(FIT)
    Path("checks.csv").write_text(TRIALS)
    Path("d").mkdir()


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def forbid_work(monkeypatch):
    """Make the test fail if a command starts its real work.

    Two small runs are allowed: one sweep, which a chain needs to name its results, and a fit's check on one learner.
    """

    def first_sweep_only(run, sweeps=1):
        assert sweeps == 1 or run.setup.model.name == "rescorla-wagner"
        sweep(run, 1)

    sweep = Run.sweep
    monkeypatch.setattr(Run, "sweep", first_sweep_only)
    monkeypatch.setattr(running, "compute_pieces", lambda *_: pytest.fail("the study ran"))
    monkeypatch.setattr("cogsim.studies.replications.replication.Replication.findings", lambda _: pytest.fail("it ran"))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run mixture stimuli.csv --sweeps 5 --format svg", "coassignment.csv"),
        (COIN, "coin.cogsim"),
        (COIN, "draws.nc"),
        ("study fit.toml --workers 1 --format svg", "parameter-1.svg"),
        ("study fit.toml --workers 1 --format svg", "methods.txt"),
        ("replicate anderson --format svg", "checks.csv"),
    ],
)
def test_a_file_of_the_users_is_refused_before_the_work_unless_forced(line, name, command, monkeypatch):
    Path("d", name).write_text("mine")
    with monkeypatch.context() as patch:
        forbid_work(patch)
        refusal = command(f"{line} --out d", 2)
    assert name in refusal and "--force" in refusal
    assert contents("d") == {name: b"mine"}
    command(f"{line} --out d --force")
    assert contents("d")[name] != b"mine"


def test_a_second_run_replaces_its_own_files_but_not_one_that_was_changed(command):
    command(f"{COIN} --out d")
    Path("flips.csv").write_text("flip\nT\nT\nT\n")
    before = contents("d")
    command(f"{COIN} --out d")
    assert contents("d")["summary.csv"] != before["summary.csv"]
    Path("d/summary.csv").write_text("with my notes")
    assert "summary.csv" in command(f"{COIN} --out d", 2)


def test_stale_files_go_but_projects_and_the_users_files_stay(command):
    command(f"{RULE} --out alone")
    command(f"{COIN} --out d")
    Path("d/notes.txt").write_text("mine")
    Path("d/responses.csv").write_text("changed by me")
    command(f"{RULE} --out d")
    assert contents("d").keys() == contents("alone").keys() | {"coin.cogsim", "notes.txt", "responses.csv"}
    command("study fit.toml --workers 1 --format svg --out d")
    assert "weights.csv" not in contents("d") and {"coin.cogsim", "rescorla-wagner.cogsim"} < contents("d").keys()


def test_other_commands_remove_nothing(command):
    command(f"{COIN} --out d")
    before = contents("d").keys()
    command("replicate anderson --format svg --out d")
    cogsim.study("fit.toml", workers=1).save("d", "svg")
    assert before < contents("d").keys()


def test_not_even_force_replaces_an_input(command):
    assert "checks.csv" in command("study fit.toml --workers 1 --out . --force", 2)
    with pytest.raises(cogsim.InputError, match=r"checks\.csv.*made from"):
        cogsim.study("fit.toml", workers=1).save(".", force=True)
    flips = Path("flips.csv").read_bytes()
    os.link("flips.csv", "d/summary.csv")
    assert "summary.csv" in command(f"{COIN} --out d --force", 2)
    assert Path("checks.csv").read_text() == TRIALS and contents("d") == {"summary.csv": flips}


def test_a_result_that_has_become_an_input_is_not_removed_as_stale(command):
    command(f"{RULE} --out d")
    command("run mixture d/weights.csv --sweeps 5 --format svg --out d")
    assert "weights.csv" in contents("d") and "weights.svg" not in contents("d")


def test_saving_results_from_python_needs_force_for_a_file_of_the_users():
    results = cogsim.study("fit.toml", workers=1)
    Path("d/fits.csv").write_text("mine")
    with pytest.raises(cogsim.InputError, match=r"fits\.csv.*force=True"):
        results.save("d", "svg")
    assert contents("d") == {"fits.csv": b"mine"}
    results.save("d", "svg", force=True)
    results.save("d", "svg")


def test_rebuild_keeps_the_users_files_and_its_own_source(command):
    command(f"{RULE} --out first")
    Path("d/rebuilt.svg").write_text("mine")
    assert "rebuilt.svg" in command("rebuild first/weights.svg --format svg --out d", 2)
    assert "weights.svg" in command("rebuild first/weights.svg --format svg --out first --force", 2)
    command("rebuild first/weights.svg --format svg --out d --force")


@pytest.mark.parametrize("listing", ["{not JSON", "[1]", json.dumps({"../flips.csv": "", "summary.csv": ""})])
def test_with_a_damaged_list_every_file_is_the_users(listing):
    Path("d", MANIFEST_NAME).write_text(listing)
    Path("d/summary.csv").write_text("mine")
    assert OutputFolder("d").remove_stale() == []
    with pytest.raises(cogsim.InputError, match=r"summary\.csv"):
        OutputFolder("d").check(["summary.csv"])


@pytest.mark.parametrize("setup", long_except(CASES, *ONE_FOR_EACH_MODEL.values()))
def test_a_runs_files_are_known_before_it_is_made(setup):
    run = Run(setup)
    foreseen = set(export.output_file_names(run, "pdf"))
    run.sweep(4)
    assert set(export.output_files(run, "pdf")) <= foreseen


@pytest.mark.long
@pytest.mark.parametrize("name", example_studies())
def test_a_studys_files_are_known_before_it_is_carried_out(name):
    foreseen = []
    results = running.run_study(Study.from_file(example_studies()[name]), 1, before_work=foreseen.append)
    assert set(results.writers("pdf", None)) <= set(foreseen[0].files("pdf"))
