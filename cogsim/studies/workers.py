"""Carrying out a study's pieces: here, on local processes, or on a Dask cluster. Where makes no difference."""

import json
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from cogsim import progress
from cogsim.analysis.blas import on_one_thread
from cogsim.errors import InputError

TASK = "Running the study"
POLL = 0.1  # seconds between chances to cancel
IDLE = 10  # seconds, after which a worker whose study was killed leaves
CONNECTING = 10  # seconds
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


def attempted(plan: Plan, index: int) -> Any:
    try:
        return plan.compute(plan.pieces[index])
    except progress.Cancelled:
        raise
    except Exception as error:  # one failed cell must spare the rest
        return Failure(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


def here(plan: Plan, left: Sequence[int]) -> Finished:
    with on_one_thread():
        for index in left:
            with progress.watching(progress.keeping_to_itself()):
                result = attempted(plan, index)
            yield index, result


@lru_cache(maxsize=1)
def unpacked(plan: bytes) -> Plan:
    found: Plan = pickle.loads(plan)
    return found


def on_a_worker(plan: bytes, index: int) -> Any:
    on_one_thread()  # for every piece, as the limit may hold for only this one of a Dask worker's threads
    return attempted(unpacked(plan), index)


def elsewhere(
    plan: Plan, left: Sequence[int], pool: Callable[[], AbstractContextManager[Executor]], at_once: int
) -> Finished:
    """A local worker's death breaks the pool. The pieces under way are then tried one by one, to find the cause."""
    packed, waiting, suspects = pickle.dumps(plan), deque(left), deque[int]()
    while waiting or suspects:
        queue, running = suspects or waiting, dict[Future[Any], int]()
        alone = queue is suspects
        with pool() as executor:
            try:
                while queue or running:
                    while queue and len(running) < (1 if alone else at_once):
                        running[executor.submit(on_a_worker, packed, queue[0])] = queue[0]
                        queue.popleft()
                    progress.report()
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


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """loky's do not import the user's script again, as multiprocessing's would."""
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(count, timeout=IDLE)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install cogsim with its extra 'dask'.") from None
    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client:
        yield client.get_executor(pure=False)


def cores() -> int:
    """Those that this process may use, within any container's quota and Windows' limit on workers."""
    from loky import cpu_count

    return int(cpu_count())
