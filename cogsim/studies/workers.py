"""Carrying out a study's pieces: here, on local processes, or on a Dask cluster. Where makes no difference."""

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
from cogsim.studies.pools import POLL, Job, Pool, cluster, processes

TASK = "Running the study"
DIED = "Its worker died, perhaps for want of memory."
Finished = Generator[tuple[int, Any], None, None]  # pieces, by their places


class Plan(Protocol):
    @property
    def pieces(self) -> Sequence[Any]: ...

    def compute(self, piece: Any) -> Any:
        """Plain JSON, which depends on nothing but the plan and the piece."""


class Failure(NamedTuple):
    message: str


class Journal:
    """The pieces that are done, a line each, so that a study that is killed or cancelled can go on from there."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def done(self) -> dict[int, Any]:
        found = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines() if self._path else ():
                with suppress(ValueError):  # cut short by the kill
                    index, found[index] = json.loads(line)
        return found

    def add(self, index: int, result: Any) -> None:
        if self._path and not isinstance(result, Failure):
            with suppress(OSError):  # the study matters more than being able to resume it
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="ascii") as file:
                    file.write(f"\n{json.dumps([index, result])}")

    def close(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()


def carried_out(plan: Plan, workers: int = 1, scheduler: str | None = None, journal: Path | None = None) -> list[Any]:
    """The result of each piece, or its Failure."""
    book = Journal(journal)
    done = book.done()
    left = [index for index in range(len(plan.pieces)) if index not in done]
    task = f"{TASK}, from where it stopped" if done else TASK
    if scheduler:
        results = elsewhere(plan, left, partial(cluster, scheduler), len(left))
    elif workers > 1 and len(left) > 1:
        results = elsewhere(plan, left, partial(processes, min(workers, len(left))), 2 * workers)
    else:
        results = here(plan, left)
    progress.report(task, len(done), len(plan.pieces))
    try:
        for index, result in results:
            done[index] = result
            book.add(index, result)
            progress.report(task, len(done), len(plan.pieces))
    finally:
        results.close()
    book.close()
    return [done[index] for index in range(len(plan.pieces))]


@on_one_thread()
def attempted(plan: Plan, index: int) -> Any:
    try:
        return plan.compute(plan.pieces[index])
    except (progress.Cancelled, KeyboardInterrupt):
        raise
    except BaseException as error:  # one failed cell must spare the rest
        return Failure(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


def here(plan: Plan, left: Sequence[int]) -> Finished:
    for index in left:
        with progress.watching(progress.keeping_to_itself()):
            result = attempted(plan, index)
        yield index, result


def elsewhere(
    plan: Plan, left: Sequence[int], open_pool: Callable[[Job], AbstractContextManager[Pool]], at_once: int
) -> Finished:
    """A local worker's death breaks the pool. The pieces under way are then tried one by one, to find the cause."""
    waiting, suspects = deque(left), deque[int]()
    while waiting or suspects:
        queue, running = suspects or waiting, dict[Future[Any], int]()
        alone = queue is suspects
        with open_pool(partial(attempted, plan)) as pool:
            try:
                while queue or running:
                    while queue and len(running) < (1 if alone else at_once):
                        running[pool.submit(queue[0])] = queue[0]
                        queue.popleft()
                    progress.report()
                    pool.check()
                    for future in wait(running, POLL, FIRST_COMPLETED).done:
                        result = outcome_of(future)
                        yield running.pop(future), result
            except BrokenExecutor:
                if alone:
                    yield from ((index, Failure(DIED)) for index in running.values())
                else:
                    suspects.extend(running.values())


def outcome_of(future: Future[Any]) -> Any:
    """`attempted` catches the piece's own errors, so any here is the cluster's."""
    error = future.exception() if not future.cancelled() else OSError("the cluster cancelled it")
    if error is None or isinstance(error, BrokenExecutor):
        return future.result()
    if type(error).__name__ == "KilledWorker":
        return Failure(DIED)
    raise InputError(
        f"A worker could not run the study: {error}. Each needs this version of cogsim. Run it again to resume."
    )


def cores() -> int:
    """Those that this process may use, within any container's quota and Windows' limit on workers."""
    from loky import cpu_count

    return int(cpu_count())
