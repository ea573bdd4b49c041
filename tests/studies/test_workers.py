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
from itertools import groupby, product
from pathlib import Path

import pytest

from cogsim import progress
from cogsim.errors import InputError
from cogsim.studies import journal as journals
from cogsim.studies import pools, time_left, workers
from cogsim.studies.workers import PIECE_PROGRESS, PROGRESS_LABEL, WORKER_DIED, Failure, compute_pieces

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
        if done / total > 0.6:
            raise progress.Cancelled

    journal, plan = tmp_path / "journal", Squares()
    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        compute_pieces(Squares(), journal=journal)
    journal.write_text(journal.read_text() + "\n[4, 1")  # as a kill might leave it
    assert compute_pieces(plan, journal=journal) == [0, Failure("ZeroDivisionError: division by zero"), 4, 9, 16, 25]
    assert (plan.computed, journal.exists()) == ([1, 4, 5], False)


@dataclass
class Timed:
    """Pieces that take these many seconds on a make-believe clock, and that report their progress every second."""

    pieces: list[float]
    now: float = 0.0
    reports_progress: bool = True

    def compute(self, piece):
        for second in range(int(piece)):
            self.now += 1
            if self.reports_progress:
                progress.report(PIECE_PROGRESS, second + 1, int(piece))
            progress.report("A subtask", 1, 2)
        self.now += piece % 1
        return piece


@pytest.fixture
def timed(monkeypatch):
    """A `Timed` plan whose clock is the study's. Its `handed_over` has the time and the pieces given to any pool."""
    plan = Timed([])
    plan.handed_over = None

    def in_place_of_pool(plan, study, *_):
        plan.handed_over = plan.now, study.remaining()
        workers.compute_in_process(plan, study)

    for module in (workers, journals):
        monkeypatch.setattr(module, "monotonic", lambda: plan.now)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "compute_in_pool", in_place_of_pool)
    return plan


@pytest.mark.parametrize(
    "seconds", [[0.005] * 40, [0.9] + [0.005] * 40, [0.02] * 100, [30]], ids=["quick", "loading", "2 s", "one piece"]
)
def test_no_workers_are_started_unless_they_would_save_time(timed, seconds):
    timed.pieces = seconds
    assert (compute_pieces(timed, workers=None), timed.handed_over) == (seconds, None)


@pytest.mark.parametrize(("seconds", "first_left"), [([0.2] * 100, 4), ([600, 500, 400], 0), ([0.1, 600, 500], 1)])
def test_a_long_study_soon_goes_to_the_workers(timed, seconds, first_left):
    timed.pieces = seconds
    assert compute_pieces(timed, workers=None) == seconds
    when, remaining = timed.handed_over
    assert when < 3 and remaining == list(range(first_left, len(seconds)))


def test_a_study_that_killed_its_process_goes_straight_to_the_workers(timed, tmp_path):
    timed.pieces = [0.005] * 4
    journals.Journal(tmp_path / "journal").begin()  # as the first attempt did
    compute_pieces(timed, workers=None, journal=tmp_path / "journal")
    assert timed.handed_over == (0, [0, 1, 2, 3])


def test_results_reach_the_journal_while_a_later_piece_is_under_way(timed, tmp_path):
    def read_journal(*_):
        recorded[timed.now] = journals.Journal(tmp_path / "journal").begin()

    timed.pieces, recorded = [0.25, 3], {}
    with progress.watching(read_journal):
        compute_pieces(timed, journal=tmp_path / "journal")
    assert (recorded[0.25], recorded[1.25]) == ({}, {0: 0.25})


def reports_by_time(plan, **options):
    reports = {}
    with progress.watching(lambda task, done, total: reports.update({plan.now: (task, done / total)})):
        compute_pieces(plan, **options)
    return reports


def test_a_long_pieces_own_progress_moves_the_bar_and_the_estimate(timed):
    timed.pieces = [200, 200]
    reports = reports_by_time(timed)
    assert reports[100] == (f"{PROGRESS_LABEL} (about 5 minutes left)", 0.25)
    assert reports[360] == (f"{PROGRESS_LABEL} (about 40 seconds left)", 0.9)
    assert all(task.startswith(PROGRESS_LABEL) for task, _ in reports.values())


def test_the_estimate_after_resuming_counts_only_what_is_left(timed, tmp_path):
    timed.pieces, timed.reports_progress = [10] * 100, False
    (tmp_path / "journal").write_text("".join(f"\n[{index}, 10]" for index in range(80)))
    reports = reports_by_time(timed, journal=tmp_path / "journal")
    assert reports[20] == (f"{PROGRESS_LABEL}, from where it stopped (about 3 minutes left)", 0.82)


def test_the_estimate_is_steady_when_quick_and_slow_models_alternate(timed):
    timed.pieces, timed.reports_progress, timed.cost_group = [1, 1, 58] * 8, False, lambda piece: piece
    tasks = [task for now, (task, _) in reports_by_time(timed).items() if 70 < now < 420]
    shown = [task.removeprefix(f"{PROGRESS_LABEL} (about ").split()[0] for task, _ in groupby(tasks)]
    assert shown == ["7", "6", "5", "4", "3", "2", "1"]


def test_the_time_that_each_worker_takes_to_load_the_code_is_not_expected_again():
    estimate = time_left.TimeLeft(dict.fromkeys(range(1000)))
    for piece in range(8):  # four workers take 9 seconds for their first pieces, and then 3
        now, seconds = (9, 9) if piece < 4 else (12, 3)
        estimate.note_finish(piece, seconds, now)
        assert piece >= 4 or estimate.seconds(now) is None
    assert estimate.seconds(12) == pytest.approx(992 * 3 / 4)


@pytest.mark.parametrize(("second_takes", "expected"), [(100, (600 - 20) / 2), (5000, (6 * 2550 - 20) / 2)])
def test_two_workers_share_the_time_left_but_not_that_of_one_piece(second_takes, expected):
    of_six, of_two = (time_left.TimeLeft({piece: piece for piece in range(count)}) for count in (6, 2))
    for estimate, now in product((of_six, of_two), (1, 10)):
        estimate.note_progress(time_left.Underway(0, now, now / 100), now)
        estimate.note_progress(time_left.Underway(1, now, now / second_takes), now)
    assert of_six.seconds(10) == pytest.approx(expected)
    assert of_two.seconds(10) == pytest.approx(second_takes - 10)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (4, "a few seconds"),
        (38, "about 40 seconds"),
        (58, "about 1 minute"),
        (1400, "about 25 minutes"),
        (3550, "about 1 hour"),
        (5000, "about 1.5 hours"),
        (30_000, "about 8 hours"),
        (250_000, "about 3 days"),
    ],
)
def test_times_are_rounded_to_what_an_estimate_can_tell(seconds, words):
    assert time_left.duration_in_words(time_left.rounded(seconds)) == words


class Endless:
    pieces = range(2)

    def compute(self, piece):
        while True:
            progress.report(PIECE_PROGRESS, 1 + piece, 4)
            time.sleep(0.01)


@pytest.mark.long
def test_pieces_on_local_workers_report_their_progress_and_can_be_cancelled():
    def cancel_when_both_have_reported(task, done, total):
        assert time.monotonic() < deadline
        if done / total == 3 / 8:
            raise progress.Cancelled

    deadline = time.monotonic() + 120
    with progress.watching(cancel_when_both_have_reported), pytest.raises(progress.Cancelled):
        compute_pieces(Endless(), workers=2)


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
