"""Computing a study's independent jobs in this process, on local processes or on Dask, with the same results."""

import math
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager
from functools import cache, partial
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple, Protocol

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.errors import InputError
from cogsim.studies.journal import Journal
from cogsim.studies.pools import POLL_SECONDS, Job, Pool, dask_pool, local_pool
from cogsim.studies.time_left import TimeLeft, Underway

PROGRESS_LABEL = "Running the study"
PROGRESS_STEPS = 1000  # the whole study is reported as this many steps
# The task under which a long job reports how much of itself is done, which then moves the study's progress.
PIECE_PROGRESS = "Computing one job of the study"
WORKER_DIED = "Its worker died, perhaps for want of memory."
POOL_START_SECONDS = 1.5  # roughly what it takes to start worker processes, and for them to load the code
SECONDS_TO_JUDGE_PACE = 0.5  # for how long jobs are timed in this process before they may be handed to workers


class WorkPlan(Protocol):
    """Work that is cut into independent pieces, which can be computed in any order and on any worker.

    A plan may also have a method `cost_group(piece)`, which returns the same key for pieces that take about as long as
    one another, such as the name of their model. That improves the estimate of the time left.
    """

    @property
    def pieces(self) -> Sequence[Any]: ...

    def compute(self, piece: Any) -> Any:
        """Return the result of one job (`piece`) as plain JSON. It must depend only on that job and this object."""


class Failure(NamedTuple):
    """What stands in for the result of a study's job that raised an error, or whose worker died."""

    message: str


class Attempt(NamedTuple):
    """The result of one of a study's jobs, or a Failure, and how long it took."""

    result: Any
    seconds: float = 0.0


class WorkersWouldBeQuicker(progress.Cancelled):
    """Raised to give up a job in this process, so that it can be handed to worker processes with the rest."""


class StudyProgress:
    """The results of a study's jobs so far. It keeps the journal, and reports the progress and the time left."""

    def __init__(self, plan: WorkPlan, journal: Journal) -> None:
        self._journal = journal
        self._piece_count = len(plan.pieces)
        recorded = journal.begin()
        self.was_begun_before = recorded is not None
        self.results = recorded or {}
        cost_group: Callable[[Any], Hashable] = getattr(plan, "cost_group", lambda piece: None)
        self.time_left = TimeLeft({index: cost_group(plan.pieces[index]) for index in self.remaining()})
        self._label = f"{PROGRESS_LABEL}, from where it stopped" if self.results else PROGRESS_LABEL
        self._task, self._estimated_at = self._label, -math.inf
        self._watcher = progress.current_watcher()  # a job in this process has a watcher of its own, which calls this

    def remaining(self) -> list[int]:
        return [index for index in range(self._piece_count) if index not in self.results]

    def finish(self, index: int, attempt: Attempt) -> None:
        """Keep a job's result. A Failure is left out of the journal, so that the job is tried again on resuming."""
        has_failed = isinstance(attempt.result, Failure)
        self.results[index] = attempt.result
        if not has_failed:
            self._journal.add(index, attempt.result)
        self.time_left.note_finish(index, None if has_failed else attempt.seconds, monotonic())
        self.report()

    def report(self, *news: Underway) -> None:
        """Take in any news of jobs that are under way, and tell the study's watcher, which may cancel it."""
        now = monotonic()
        for each in news:
            self.time_left.note_progress(each, now)
        self._journal.write_if_due()
        if now - self._estimated_at >= POLL_SECONDS:
            time_left = self.time_left.in_words(now)
            self._task, self._estimated_at = f"{self._label} ({time_left})" if time_left else self._label, now
        share_left = self.time_left.pieces_left / max(self._piece_count, 1)
        self._watcher(self._task, round(PROGRESS_STEPS * (1 - share_left)), PROGRESS_STEPS)


def compute_pieces(
    plan: WorkPlan, workers: int | None = 1, scheduler: str | None = None, journal: Path | None = None
) -> list[Any]:
    """Compute each of a study's independent jobs (`plan.pieces`), and return its result or Failure, in order.

    The work goes to the Dask `scheduler` at that address if there is one, and otherwise to `workers` local processes.
    If that is None, it begins in this process, and moves to a process for each core once that would be quicker.
    `journal` is a file in which to record finished jobs. Those that it already holds are not computed again.
    """
    record = Journal(journal)
    study = StudyProgress(plan, record)
    try:
        study.report()
        # A study that was begun before may have ended by killing this process, so it goes straight to the workers.
        if workers is None and not scheduler and not study.was_begun_before:
            compute_while_quick(plan, study)
        if remaining := len(study.remaining()):
            count = min(workers or cores(), remaining)
            if scheduler:
                compute_in_pool(plan, study, partial(dask_pool, scheduler), remaining)
            elif count > 1:
                compute_in_pool(plan, study, partial(local_pool, count), 2 * count)
            else:
                compute_in_process(plan, study)
    except BaseException:
        record.write()
        raise
    record.delete()
    return [study.results[index] for index in range(len(plan.pieces))]


@on_one_thread()
def attempt_piece(plan: WorkPlan, index: int, send_news: Callable[[Underway], None]) -> Attempt:
    """Compute the study's job with this index. If it raises an error, its result is a Failure.

    While the job makes progress reports, `send_news` is called several times a second, and may raise `Cancelled`.
    """
    began = sent_at = monotonic()
    share_done = 0.0

    def watch(task: str, done: int, total: int) -> None:
        nonlocal sent_at, share_done
        if task == PIECE_PROGRESS and total:
            share_done = min(done / total, 1.0)
        if (now := monotonic()) - sent_at >= POLL_SECONDS:
            sent_at = now
            send_news(Underway(index, now - began, share_done))

    try:
        with progress.watching(watch):
            return Attempt(plan.compute(plan.pieces[index]), monotonic() - began)
    except (progress.Cancelled, KeyboardInterrupt):
        raise
    except BaseException as error:  # one cell's failure must not stop the others
        return Attempt(Failure(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"))


@on_one_thread()  # once for all the jobs, which is quicker than once for each
def compute_in_process(plan: WorkPlan, study: StudyProgress) -> None:
    """Compute the study's remaining jobs one after another in this process."""
    for index in study.remaining():
        study.finish(index, attempt_piece(plan, index, study.report))


@on_one_thread()
def compute_while_quick(plan: WorkPlan, study: StudyProgress) -> None:
    """Compute the study's jobs in this process, until they are done or worker processes would clearly be quicker.

    That is so if the pace of the jobs says that workers would save more time than they take to start. It is also so if
    one job takes longer than that, in which case the job is given up at its next progress report.
    """

    def report_or_give_up(news: Underway) -> None:
        study.report(news)
        if news.seconds > POOL_START_SECONDS and news.piece != indices[-1] and cores() > 1:
            raise WorkersWouldBeQuicker

    indices = study.remaining()
    for timed_count, index in enumerate(indices):
        try:
            study.finish(index, attempt_piece(plan, index, report_or_give_up))
        except WorkersWouldBeQuicker:
            return
        if not timed_count:  # the first job is not timed, since it also loads the code
            timed_from = monotonic()
        elif (seconds := monotonic() - timed_from) > SECONDS_TO_JUDGE_PACE:
            left = len(indices) - timed_count - 1
            saved_count = left - math.ceil(left / cores())
            if saved_count * seconds / timed_count > POOL_START_SECONDS:
                return


def compute_in_pool(
    plan: WorkPlan, study: StudyProgress, open_pool: Callable[[Job], AbstractContextManager[Pool]], at_once: int
) -> None:
    """Compute the study's remaining jobs on a pool of workers, up to `at_once` at a time.

    A local worker's death breaks the whole pool. The jobs that were under way are then tried one at a time on a new
    pool, to find which of them was the cause, and only that one fails.
    """
    waiting = deque(study.remaining())
    suspects: deque[int] = deque()
    while waiting or suspects:
        queue = suspects or waiting
        running: dict[Future[Any], int] = {}
        alone = queue is suspects
        study.time_left.change_workers()
        with open_pool(partial(attempt_piece, plan)) as pool:
            try:
                while queue or running:
                    while queue and len(running) < (1 if alone else at_once):
                        running[pool.submit(queue[0])] = queue[0]
                        queue.popleft()
                    study.report(*pool.news())
                    pool.check()
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        attempt = outcome_of(future)
                        study.finish(running.pop(future), attempt)
            except BrokenExecutor:
                if alone:
                    for index in running.values():
                        study.finish(index, Attempt(Failure(WORKER_DIED)))
                else:
                    suspects.extend(running.values())


def outcome_of(future: Future[Attempt]) -> Attempt:
    """Return the outcome of a study's finished job, which is a Failure if the job killed its Dask worker.

    `attempt_piece` catches the job's own errors, so any other error here is the pool's or the cluster's, and is raised.
    """
    error = future.exception() if not future.cancelled() else OSError("the cluster cancelled it")
    if error is None or isinstance(error, BrokenExecutor):
        return future.result()
    if type(error).__name__ == "KilledWorker":
        return Attempt(Failure(WORKER_DIED))
    raise InputError(
        f"A worker could not run the study: {error}. Each needs this version of cogsim. Run it again to resume."
    )


@cache
def cores() -> int:
    """Return how many cores this process may use, within any container's quota and Windows' limit on workers."""
    from loky import cpu_count

    return int(cpu_count())
