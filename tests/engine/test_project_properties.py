"""Whatever is done to a run or its file, it comes back whole or is refused by name."""

import io
import json
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import cogsim
from cogsim import files
from cogsim.engine.reopening import run_from_entry
from cogsim.engine.reporting import run_report
from cogsim.engine.run import Run
from cogsim.engine.storage import project
from cogsim.engine.storage.archive import ARRAY_KEY
from cogsim.models import find
from cogsim.session.workspace import Workspace
from tests.data.strategies import contents, tables
from tests.engine.cases import CASES
from tests.engine.test_project import KEPT
from tests.harness.runs import assert_same_run, fingerprint


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "work.cogsim"


@given(tables(st.floats(-1e30, 1e30) | st.just(np.nan)), st.integers(0, 2**70), st.integers(0, 30))
def test_a_project_carries_its_own_data(path, table, seed, decisions):
    run = cogsim.start("mixture", table, seed=seed, chains=2)
    run.chains.forward(decisions)
    run.save(path)
    reopened = cogsim.load(path)
    assert contents(reopened.setup.data) == contents(table)
    assert_same_run(reopened, run)


ACTIONS = st.one_of(
    st.tuples(st.sampled_from(["step", "back", "edit"]), st.integers(1, 40)),
    st.tuples(st.sampled_from(["sweep", "change"]), st.integers(1, 3)),
    st.tuples(st.sampled_from(["save", "reopen"]), st.just(0)),
)


def first_number(setup):
    """The first number that can be changed during a run, or None for a model that has none."""
    numbers = {name: spec.control for name, spec in setup.params.specs().items() if spec.kind == "number"}
    return next((name for name, control in numbers.items() if control.live and control.sampled_under), None)


def straight(setup, changes, decisions):
    """Return the same run, made directly, without going back or passing through a file.

    Each change is a dict of parameters or a table of edited stimuli, with the number of decisions before it.
    """
    run = Run(setup)
    for place, change in changes:
        run.chains.forward(place - run.position.decisions)
        run.set(**change) if isinstance(change, dict) else run.edit(change)
    run.chains.forward(decisions - run.position.decisions)
    return run


@pytest.mark.long
@settings(max_examples=150)
@given(st.sampled_from(sorted(CASES)), st.lists(ACTIONS, min_size=4, max_size=14))
def test_many_sequences_of_actions(path, case, actions):
    test_any_sequence_of_actions_ends_where_a_straight_run_does.hypothesis.inner_test(path, case, actions)


@settings(max_examples=20)
@example(
    case="hdp-blends-false-learn-gaps", actions=[("step", 2), ("edit", 1), ("save", 0), ("step", 3), ("reopen", 0)]
)
@given(
    st.sampled_from([name for name, setup in CASES.items() if setup.model.name in ("mixture", "gp")]),
    st.lists(ACTIONS, min_size=4, max_size=14),
)
def test_any_sequence_of_actions_ends_where_a_straight_run_does(path, case, actions):
    setup = CASES[case]
    records = not setup.algorithm().one_pass
    bench, changes, saved = Workspace(project.ProjectEntry(setup)), [], None
    for action, amount in actions:
        bench.start()
        run = bench.active_run
        if action == "step":
            [run.step() for _ in range(amount)]
        elif action == "sweep":
            run.sweep(amount)
        elif action == "back":
            run.back(amount)
            kept = run.position.decisions
            changes = [(min(at, kept), c) for at, c in changes if at <= kept or run.algorithm.one_pass]
        elif action == "change" and first_number(setup):
            changes.append((run.position.decisions, {first_number(setup): amount / 8}))
            bench.set(changes[-1][1])
        elif action == "edit" and setup.model.stimuli not in ("none", "pairs"):
            data = bench.setup.data.with_cells(amount % len(setup.data), slice(None), setup.data.values[0])
            changes.append((run.position.decisions, data))
            bench.edit(data)
            bench.start()
            if run.algorithm.one_pass or not bench.active_run.position.decisions:  # its history was replaced
                setup, changes = bench.setup, []
        elif action == "save":
            project.write(path, project.Project(bench.entries()[-1:]))
            saved = setup, list(changes), fingerprint(run, records)
        elif action == "reopen" and saved:
            bench = Workspace(project.read(path, find).entries[0])
            bench.start()
            setup, changes = saved[0], list(saved[1])
            assert fingerprint(bench.active_run, records) == saved[2]
    bench.start()
    expected = straight(setup, changes, bench.active_run.position.decisions)
    assert_same_run(bench.active_run, expected)


WHOLE = (KEPT / "format-1.cogsim").read_bytes()


def all_runs(path):
    return [run_from_entry(entry) for entry in project.read(path, find).entries]


@given(st.integers(0, len(WHOLE) - 1))
def test_a_project_that_is_cut_short_is_refused_by_name(path, length):
    path.write_bytes(WHOLE[:length])
    with pytest.raises(cogsim.InputError, match=r"work\.cogsim.*damaged"):
        cogsim.load(path)


@pytest.fixture(scope="module")
def intact():
    return [fingerprint(run) for run in all_runs(KEPT / "format-1.cogsim")]


@given(st.lists(st.tuples(st.integers(0, len(WHOLE) - 1), st.integers(1, 255)), min_size=1, max_size=3))
def test_a_project_with_bytes_changed_is_refused_or_is_the_same(path, intact, flips):
    content = bytearray(WHOLE)
    for place, bits in flips:
        content[place] ^= bits
    path.write_bytes(content)
    try:
        assert [fingerprint(run) for run in all_runs(path)] == intact
    except cogsim.InputError as error:
        assert "work.cogsim" in str(error)


def places_in(value):
    for key, item in (
        value.items() if isinstance(value, dict) else enumerate(value[:3]) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places_in(item)


ARRAY_CHANGES = [
    lambda a: a * np.int64(-1),
    np.ravel,
    np.zeros_like,
    np.atleast_2d,
    lambda a: a + np.int64(1000),
    lambda a: a * np.nan,
]


@pytest.mark.long
@settings(max_examples=300)
@given(st.randoms(use_true_random=True), st.sampled_from([None, -1, 0, 7, 0.5, "x", [], {}, [1], *ARRAY_CHANGES]))
def test_a_project_that_was_rewritten_is_refused_or_can_be_used(path, random, change):
    """Checksums cannot catch this, and compiled code does not check its indices."""
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[project.PROJECT_ARCHIVE.manifest])
    manifest |= {"runs": [random.choice(manifest["runs"])], "active": 0}
    places = list(places_in(manifest))
    if callable(change):
        name, stream = random.choice([parent[key] for parent, key in places if key == ARRAY_KEY]), io.BytesIO()
        np.save(stream, change(np.load(io.BytesIO(members[name]))))
        members[name] = stream.getvalue()
    else:
        parent, key = random.choice(places)
        parent[key] = change
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {project.PROJECT_ARCHIVE.manifest: json.dumps(manifest)}).items():
            archive.writestr(name, content)
    try:
        run = cogsim.load(path)
    except cogsim.InputError as error:
        assert "work.cogsim" in str(error)
        return
    run.sweep(2)
    json.dumps(run_report.report(run), allow_nan=False)
    run.back(run.position.decisions // 2)
    run.save(path)


@pytest.mark.parametrize("value", [np.nan, -1.0, 1.5])
@pytest.mark.parametrize("part", ["draws", "state"])
def test_a_saved_chance_that_is_no_chance_is_refused(path, part, value):
    run = cogsim.start("features", np.eye(4), likelihood="noisy-or", leak="learn", chains=1)
    run.sweep(3)
    run.save(path)
    saved = project.read(path, find)
    history = saved.entries[0].segments[0].chains[0]
    arrays = history.draws.blocks[0].arrays if part == "draws" else history.final_state.latent_state
    arrays["leak"] = np.full_like(arrays["leak"], value)
    project.write(path, saved)
    with pytest.raises(cogsim.InputError, match=r"work\.cogsim.*damaged"):
        cogsim.load(path)


SAVING_FOR_EVER = """
import sys
from dataclasses import replace
from itertools import count
from cogsim.engine.storage import project
from cogsim.models import find

saved = project.read(sys.argv[1], find)
for active in count(1):
    project.write(sys.argv[1], replace(saved, active=active % len(saved.entries)))
"""


@pytest.mark.parametrize("wanted", [2, pytest.param(50, marks=pytest.mark.long)])
def test_a_project_opens_after_each_kill_in_mid_save(tmp_path, intact, monkeypatch, wanted):
    path, rng, kills = tmp_path / "work.cogsim", np.random.default_rng(0), 0
    path.write_bytes(WHOLE)
    deadline = time.monotonic() + 600
    while kills < wanted:
        with subprocess.Popen([sys.executable, "-c", SAVING_FOR_EVER, path]) as process:
            while len(list(tmp_path.iterdir())) == 1 + kills:
                if process.poll() is not None or time.monotonic() > deadline:
                    process.kill()
                    pytest.fail("no save was seen under way")
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.1))
            process.kill()
        kills = len(list(tmp_path.glob(".*.part")))  # only a kill in mid-save leaves one
        for scratch in tmp_path.glob(".*.part"):
            scratch.touch()
        assert [fingerprint(run) for run in all_runs(path)] == intact
    monkeypatch.setattr(files, "ABANDONED_AFTER_SECONDS", -1)
    cogsim.load(path).save(path)
    assert list(tmp_path.iterdir()) == [path]
