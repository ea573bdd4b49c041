"""Computing a study's independent jobs in this process, on local processes or on Dask, with the same results."""

import json
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.errors import InputError
from cogsim.studies.pools import POLL_SECONDS, Job, Pool, dask_pool, local_pool

PROGRESS_LABEL = "Running the study"
PIECE_PROGRESS = "Within a piece of work"
WORKER_DIED = "Its worker died, perhaps for want of memory."
FinishedPieces = Generator[tuple[int, Any], None, None]  # yields each piece's index and result, as it finishes


class WorkPlan(Protocol):
    """Work that is cut into independent pieces, which can be computed in any order and on any worker."""

    @property
    def pieces(self) -> Sequence[Any]: ...

    def compute(self, piece: Any) -> Any:
        """Return the result of one job (`piece`) as plain JSON. It must depend only on that job and this object."""


class Failure(NamedTuple):
    """What stands in for the result of a study's job that raised an error, or whose worker died."""

    message: str


class Journal:
    """A file with a line for each job that succeeded, from which a study that is killed or cancelled can resume.

    With no path, nothing is recorded.
    """

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def read(self) -> dict[int, Any]:
        """Return the results of the jobs that have been recorded as finished, keyed by the job's index."""
        if self._path is None:
            return {}
        results = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # the line was cut short when the study was killed
                    index, result = json.loads(line)
                    results[index] = result
        return results

    def add(self, index: int, result: Any) -> None:
        """Record a finished job's result. A Failure is not recorded, so that the job is tried again on resuming."""
        if self._path and not isinstance(result, Failure):
            with suppress(OSError):  # the study matters more than being able to resume it
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="ascii") as file:
                    file.write(f"\n{json.dumps([index, result])}")

    def delete(self) -> None:
        """Delete the file, once the study has finished."""
        if self._path:
            with suppress(OSError):
                self._path.unlink()


def compute_pieces(
    plan: WorkPlan, workers: int = 1, scheduler: str | None = None, journal: Path | None = None
) -> list[Any]:
    """Compute each of a study's independent jobs (`plan.pieces`), and return its result or Failure, in order.

    The work goes to the Dask `scheduler` at that address if there is one, and otherwise to `workers` local processes.
    `journal` is a file in which to record finished jobs. Those that it already holds are not computed again.
    """
    record = Journal(journal)
    done = record.read()
    remaining = [index for index in range(len(plan.pieces)) if index not in done]
    task = f"{PROGRESS_LABEL}, from where it stopped" if done else PROGRESS_LABEL
    if scheduler:
        results = compute_in_pool(plan, remaining, partial(dask_pool, scheduler), len(remaining))
    elif workers > 1 and len(remaining) > 1:
        results = compute_in_pool(plan, remaining, partial(local_pool, min(workers, len(remaining))), 2 * workers)
    else:
        results = compute_in_process(plan, remaining)
    progress.report(task, len(done), len(plan.pieces))
    try:
        for index, result in results:
            done[index] = result
            record.add(index, result)
            progress.report(task, len(done), len(plan.pieces))
    finally:
        results.close()
    record.delete()
    return [done[index] for index in range(len(plan.pieces))]


@on_one_thread()
def attempt_piece(plan: WorkPlan, index: int) -> Any:
    """Compute the study's job with this index, and return its result, or a Failure if it raises an error."""
    try:
        return plan.compute(plan.pieces[index])
    except (progress.Cancelled, KeyboardInterrupt):
        raise
    except BaseException as error:  # one cell's failure must not stop the others
        return Failure(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


def compute_in_process(plan: WorkPlan, indices: Sequence[int]) -> FinishedPieces:
    """Compute the study's jobs with these indices one after another in this process, yielding each index and result."""
    for index in indices:
        with progress.watching(progress.hiding_subtasks()):
            result = attempt_piece(plan, index)
        yield index, result


def compute_in_pool(
    plan: WorkPlan, indices: Sequence[int], open_pool: Callable[[Job], AbstractContextManager[Pool]], at_once: int
) -> FinishedPieces:
    """Compute a study's jobs on a pool of workers, up to `at_once` at a time, yielding each index and result.

    A local worker's death breaks the whole pool. The jobs that were under way are then tried one at a time on a new
    pool, to find which of them was the cause, and only that one fails.
    """
    waiting = deque(indices)
    suspects: deque[int] = deque()
    while waiting or suspects:
        queue = suspects or waiting
        running: dict[Future[Any], int] = {}
        alone = queue is suspects
        with open_pool(partial(attempt_piece, plan)) as pool:
            try:
                while queue or running:
                    while queue and len(running) < (1 if alone else at_once):
                        running[pool.submit(queue[0])] = queue[0]
                        queue.popleft()
                    progress.report()
                    pool.check()
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        result = outcome_of(future)
                        yield running.pop(future), result
            except BrokenExecutor:
                if alone:
                    yield from ((index, Failure(WORKER_DIED)) for index in running.values())
                else:
                    suspects.extend(running.values())


def outcome_of(future: Future[Any]) -> Any:
    """Return the result of a study's finished job, or a Failure if the job killed its Dask worker.

    `attempt_piece` catches the job's own errors, so any other error here is the pool's or the cluster's, and is raised.
    """
    error = future.exception() if not future.cancelled() else OSError("the cluster cancelled it")
    if error is None or isinstance(error, BrokenExecutor):
        return future.result()
    if type(error).__name__ == "KilledWorker":
        return Failure(WORKER_DIED)
    raise InputError(
        f"A worker could not run the study: {error}. Each needs this version of cogsim. Run it again to resume."
    )


def cores() -> int:
    """Return how many cores this process may use, within any container's quota and Windows' limit on workers."""
    from loky import cpu_count

    return int(cpu_count())
