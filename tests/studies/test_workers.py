"""Where a study runs, and whether it is interrupted, makes no difference. Clusters here are on loopback alone."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import requires
from pathlib import Path

import pytest

from cogsim import progress
from cogsim.errors import InputError
from cogsim.studies import pools
from cogsim.studies.workers import WORKER_DIED, Failure, compute_pieces

STUDY = [sys.executable, "-m", "cogsim", "study", "--example", "order-effects", "--json"]


@dataclass
class Squares:
    fatal: int = -1
    pieces = range(6)

    def __post_init__(self):
        self.computed = []

    def compute(self, piece):
        if piece == self.fatal:
            os._exit(1)
        self.computed.append(piece)
        return piece**2 if piece != 1 else 1 / 0


def test_a_cancelled_study_goes_on_from_where_it_stopped(tmp_path):
    def cancel(task, done, total):
        if done == 4:
            raise progress.Cancelled

    journal, plan = tmp_path / "journal", Squares()
    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        compute_pieces(Squares(), journal=journal)
    journal.write_text(journal.read_text() + "\n[4, 1")  # as a kill might leave it
    assert compute_pieces(plan, journal=journal) == [0, Failure("ZeroDivisionError: division by zero"), 4, 9, 16, 25]
    assert (plan.computed, journal.exists()) == ([1, 4, 5], False)


@pytest.mark.long
def test_a_piece_that_kills_its_worker_spares_the_rest():
    assert compute_pieces(Squares(fatal=3), workers=2)[2:] == [4, Failure(WORKER_DIED), 16, 25]


@pytest.mark.long
def test_a_script_with_no_main_guard_runs_once(tmp_path):
    study = "{'model': 'rescorla-wagner', 'text': '2 A+', 'learners': 2}"
    script = f"import cogsim\nprint('begun')\nprint(cogsim.study({study}, workers=2).tables['means']['mean'])"
    (tmp_path / "mine.py").write_text(script)
    assert subprocess.check_output([sys.executable, tmp_path / "mine.py"], text=True) == "begun\n[0.0, 0.2]\n"


@pytest.fixture(scope="module")
def alone():
    return subprocess.check_output([*STUDY, "--workers", "1"])


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def pieces_done():
    return sum(path.read_text().count("\n") for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*.jsonl"))


@pytest.mark.long
def test_two_workers_print_the_same_bytes_even_after_a_kill(alone, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert subprocess.check_output([*STUDY, "--workers", "2"]) == alone
    with started(*STUDY, "--workers", "2"):
        wait_until(lambda: pieces_done() >= 10)
    assert pieces_done() >= 10
    assert subprocess.check_output([*STUDY, "--workers", "2"]) == alone
    assert (pieces_done(), json.loads(alone)["failures"]) == (0, [])


@pytest.mark.long
def test_a_dask_cluster_prints_the_same_bytes_though_a_worker_is_killed(alone, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    file, dask = tmp_path / "scheduler.json", [sys.executable, "-m"]
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    with ExitStack() as stack:
        stack.enter_context(started(*dask, "distributed.cli.dask_scheduler", "--port", "0", *options))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address, log = json.loads(file.read_text())["address"], stack.enter_context((tmp_path / "log").open("w"))
        worker = [*dask, "distributed.cli.dask_worker", "--no-nanny", "--nthreads", "1", *options]
        workers = [stack.enter_context(started(*worker, stderr=log)) for _ in range(2)]
        wait_until(lambda: (tmp_path / "log").read_text().count("Registered to") == 2)
        assert subprocess.check_output([*STUDY, "--scheduler", address]) == alone
        study = stack.enter_context(started(*STUDY, "--scheduler", address, stdout=subprocess.PIPE))
        wait_until(lambda: pieces_done() >= 5)
        workers[0].kill()
        assert study.poll() is None
        assert study.communicate()[0] == alone


class Heavy(Squares):
    def __getstate__(self):
        return vars(self) | {"ballast": os.urandom(10**6)}


@pytest.fixture
def scheduler(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(pools, "CONNECT_SECONDS", 1)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, threads_per_worker=1, worker_dashboard_address="127.0.0.1:0", **options) as cluster:
        yield cluster


def test_a_scheduler_with_no_workers_is_named(scheduler):
    with pytest.raises(InputError, match="has no workers"):
        compute_pieces(Squares(), scheduler=scheduler.scheduler_address)


def test_a_cluster_is_sent_the_plan_once(scheduler, monkeypatch):
    scheduler.scale(1)
    sizes, update_graph = [], scheduler.scheduler.stream_handlers["update-graph"]

    async def measured(**message):
        sizes.append(sum(len(frame) for frame in message["expr_ser"].frames))
        await update_graph(**message)

    monkeypatch.setitem(scheduler.scheduler.stream_handlers, "update-graph", measured)
    assert compute_pieces(Heavy(), scheduler=scheduler.scheduler_address)[2:] == [4, 9, 16, 25]
    assert len(sizes) > 6 and 10**6 < sum(sizes) < 2 * 10**6


@pytest.mark.long
def test_a_worker_with_another_cogsim_is_refused(scheduler, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 60)
    shutil.copytree(Path(pools.__file__).parents[1], tmp_path / "cogsim", symlinks=True)
    with (tmp_path / "cogsim" / "analysis" / "logs.py").open("a") as source:
        source.write("# as in another version\n")
    worker = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, "--no-nanny"]
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with started(*worker, *options, cwd=tmp_path), pytest.raises(InputError, match="another version of cogsim"):
        compute_pieces(Squares(), scheduler=scheduler.scheduler_address)


def test_the_local_pool_needs_no_other_program_to_end_its_workers():
    """loky uses psutil if it is there, and otherwise pgrep or taskkill."""
    assert any(each.startswith("psutil") and "extra" not in each for each in requires("cogsim"))
