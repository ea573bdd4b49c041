"""Each command of `cogsim`: what it prints, which files it writes, and how it refuses bad input."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest

import cogsim
from cogsim.models import REGISTRY
from cogsim.output_folder import MANIFEST_NAME

ROOT = Path(__file__).parents[2]


def test_models_lists_the_registry(command):
    assert [model["name"] for model in json.loads(command("models --json"))] == list(REGISTRY)
    assert all(name in command("models") for name in REGISTRY)
    assert "kappa0" in command("models mixture")


def test_json_is_strict_complete_and_repeatable(command):
    line = "run mixture stimuli.csv --sweeps 50 --burn 10 --chains 1 --seed 3 --set alpha=2 --json"
    printed = command(line)
    report = json.loads(printed, parse_constant=pytest.fail)
    assert printed == command(line)
    assert list(report) == ["model", "params", "seed", "data", "summary", "diagnostics", "notes"]
    assert report["params"]["mu0"] == pytest.approx([2.125, 2.1])
    assert report["diagnostics"]["traces"]["log_joint"]["rhat"] < 1.05
    run = cogsim.start("mixture", "stimuli.csv", seed=3, chains=1, alpha=2)
    run.sweep(60)
    assert report["summary"]["coassignment"] == run.summary(burn=10)["coassignment"].tolist()


def test_a_pairwise_matrix_is_left_out_for_many_items(command):
    np.save("many.npy", np.random.default_rng(0).normal(size=2001))
    report = json.loads(command("run mixture many.npy --sweeps 2 --chains 1 --json"))
    assert list(report["summary"]) == ["k_posterior", "partition"]
    assert "coassignment is left out" in report["notes"][-1]


@pytest.mark.parametrize(
    ("model", "options", "variable", "shape"),
    [
        ("mixture", "", "assignment", (2, 20, 4)),
        ("mixture", "--set algorithm=exact", "assignment", (1, 1000, 4)),
        pytest.param("features", "--column kind=ignore", "ownership", (2, 20, 4), marks=pytest.mark.long),
        ("gp", "--column kind=ignore", "f", (1, 1000, 4)),
    ],
)
def test_out_writes_figures_summaries_draws_and_the_project(command, model, options, variable, shape):
    report = json.loads(
        command(f"run {model} stimuli.csv {options} --sweeps 20 --chains 2 --out a/b --format svg --json")
    )
    views = cogsim.load(f"a/b/{model}.cogsim").setup.views
    assert {path.stem for path in Path("a/b").glob("*.svg")} == {view.name for view in views}
    key = next(key for key, value in report["summary"].items() if np.ndim(value) and len(value) == 4 and key[0] != "k")
    with Path(f"a/b/{key}.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.reader(file))[1:]
    assert [row[0] for row in rows] == ["'=1+1", "b, é", "c", "d"]
    assert np.array(rows)[:, 1:].astype(float).squeeze().tolist() == report["summary"][key]
    assert cogsim.load(f"a/b/{model}.cogsim").summary()[key].tolist() == report["summary"][key]
    with warnings.catch_warnings(action="ignore"):  # ArviZ announces its own plans
        import arviz

        posterior = arviz.from_netcdf("a/b/draws.nc").posterior
        assert posterior[variable].shape[:3] == shape
        if traces := report["diagnostics"].get("traces"):
            assert float(arviz.ess(posterior["log_joint"].values)) == pytest.approx(traces["log_joint"]["ess"])


def test_predictions_are_written_a_column_a_level_for_the_examples_own_test_rows(command):
    report = json.loads(command("run exemplar --example five-four --out out --format svg --json"))
    with Path("out/predictions.csv").open(encoding="utf-8-sig") as file:
        heading, *rows = csv.reader(file)
    assert heading == ["row", "A", "B"] and rows[1][0] == "1010"
    assert [float(row[1]) for row in rows] == report["summary"]["predictions"]["A"]
    assert not Path("out/draws.nc").exists()


def test_a_prior_needs_no_data(command):
    assert "k_exact" in command("run feature-prior --set alpha=3")
    assert "takes no stimuli" in command("run feature-prior stimuli.csv", 2)


def test_replicate_prints_checks_and_writes_figures(command):
    reports = json.loads(
        command("replicate anderson five-four --json --out out --format svg"), parse_constant=pytest.fail
    )
    assert [report["name"] for report in reports] == ["anderson", "five-four"]
    assert list(reports[0]["checks"][0]) == ["what", "target", "ours", "holds"]
    assert {path.name for path in Path("out").iterdir()} == {
        "anderson.svg",
        "five-four.svg",
        "checks.csv",
        MANIFEST_NAME,
    }
    assert "2 of 2 checks hold" in command("replicate anderson")
    assert "Did you mean 'shepard'" in command("replicate shepherd", 2)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run mixtrue stimuli.csv", "'mixture'"),
        ("run mixture missing.csv", "missing.csv"),
        ("run mixture", "three-clouds"),
        ("run mixture --example tree-clouds", "'three-clouds'"),
        ("run mixture stimuli.csv --set alhpa=1", "'alpha'"),
        ("run mixture stimuli.csv --set alpha=nan", "alpha must be"),
        ("run mixture stimuli.csv --set covariance=ful", "'full'"),
        ("run mixture stimuli.csv --column knid=label", "'kind'"),
        ("run mixture stimuli.csv --column kind=lable", "'label'"),
        ("run mixture stimuli.csv --read header=perhaps", "header must be"),
        ("run mixture stimuli.csv --with tree=stimuli.csv", "'tree'"),
        ("run mixture stimuli.csv --chains 0", "chains"),
        ("run mixture stimuli.csv --sweeps 0", "--sweeps"),
        ("run mixture stimuli.csv --out stimuli.csv", "Cannot make the folder"),
        ("run gp stimuli.csv", "column 'kind' holds 'a'"),
        ("rnu", "'run'"),
        ("absent.cogsim", "no such file"),
    ],
)
def test_bad_input_exits_2_and_names_its_cause(command, line, named):
    assert named in command(line, status=2)


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numba", "PySide6"}),
        ("models", {"numba", "PySide6"}),
        ("run gp --example wave --out out", {"PySide6", "pyqtgraph"}),
    ],
)
def test_commands_need_no_display_and_no_qt(line, unwanted):
    bare = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-X", "importtime", "-m", "cogsim", *line.split()]
    listing = subprocess.run(command, env=bare, check=True, capture_output=True, text=True).stderr
    imported = {entry.split("|")[-1].strip() for entry in listing.splitlines()}
    assert "numpy" in imported and not unwanted & imported


@pytest.mark.parametrize("page", ["README.md", "docs/reference.md"])
def test_the_manuals_python_runs(page):
    (snippet,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    exec(snippet, {})
    assert Path("clusters.pdf").read_bytes().startswith(b"%PDF")


def test_the_options_of_reading_work_from_the_command_line_and_are_reported(command):
    Path("odd.csv").write_text("made today\nid;a;b;c;a=b\nx;1,5;-9;3;0\ny;4;5;6,5;0\n")
    line = "run mixture odd.csv --read transpose=true --read missing=-9 --column a=b=ignore --sweeps 5"
    data = json.loads(command(f"{line} --json"))["data"]
    assert (data["rows"], data["missing"], [column["name"] for column in data["columns"]]) == (3, 1, ["x", "y"])
    assert data["reading"].items() >= {"separator": ";", "decimal": ",", "skip": 1, "ignored": ["a=b"]}.items()
    assert "transpose=True" in command(line)
    assert "Did you mean 'sheet'" in command("run mixture odd.csv --read shet=1", status=2)


def test_no_name_becomes_a_path_and_no_input_is_written_over(command):
    Path("in").mkdir()
    Path("in/partition.csv").write_text(text := "name,../../x,/tmp/y\n../up,1,2.5\nC:\\a,3.5,4\n")
    before = set(Path().rglob("*"))
    command("run mixture in/partition.csv --sweeps 5 --out in/out --format svg")
    assert all(path.is_relative_to("in/out") for path in set(Path().rglob("*")) - before)
    assert f"written over {Path('in/partition.csv')}" in command(
        "run mixture in/partition.csv --sweeps 5 --out in", status=2
    )
    assert Path("in/partition.csv").read_text() == text


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_the_process_without_waiting_for_python():
    line = "run mixture stimuli.csv --sweeps 1000000000 --out out"
    with subprocess.Popen([sys.executable, "-m", "cogsim", *line.split()], stderr=subprocess.PIPE) as process:
        while not Path("out").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGINT, b"")


@pytest.mark.long
def test_a_figure_is_rebuilt_with_and_without_a_change(command):
    command("run mixture stimuli.csv --sweeps 20 --chains 2 --seed 5 --out first --format svg")
    original = json.loads(command("run mixture stimuli.csv --sweeps 20 --chains 2 --seed 5 --json"))
    Path("stimuli.csv").rename("moved.csv")
    assert command("rebuild first/clusters.svg --out again").endswith("The results match the original's.\n")
    assert Path("again/rebuilt.svg").read_bytes() == Path("first/clusters.svg").read_bytes()
    assert json.loads(command("rebuild first/clusters.svg --json"))["summary"] == original["summary"]
    changed = json.loads(command("rebuild first/clusters.svg --set alpha=9 --json"))
    direct = json.loads(command("run mixture moved.csv --sweeps 20 --chains 2 --seed 5 --set alpha=9 --json"))
    assert not changed["matches"] and changed["summary"] == direct["summary"]
    assert "another folder" in command("rebuild first/clusters.svg --out first", 2)
    assert "Only a project" in command("rebuild moved.csv", 2)


def test_a_study_is_run_saved_and_rebuilt(command):
    fields = 'model = "mixture"\ndata = "stimuli.csv"\nlearners = 3\nsweeps = 20\nvary = { alpha = [-1, 0.5, 5] }\n'
    Path("study.toml").write_text(fields)
    told = command("study study.toml --workers 1 --out found --format png")
    assert "1 cell failed" in told and "alpha must be" in told
    with Path("found/means.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["alpha"]) for row in csv.DictReader(file)] == [0.5, 5]
    Path("study.toml").write_text(fields.replace("learners", "lerners"))
    assert "learners" in command("study study.toml", 2)
    (figure,) = Path("found").glob("*.png")
    assert json.loads(command(f"rebuild {figure.as_posix()} --json"))["matches"]


def test_a_replications_figure_is_rebuilt(command):
    command("replicate anderson --out found")
    assert json.loads(command("rebuild found/anderson.pdf --json"))["matches"]
