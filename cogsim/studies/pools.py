"""The processes that a study's pieces are sent to: local ones, or a Dask cluster's. Each gets the plan only once."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NamedTuple

from cogsim import progress
from cogsim.errors import InputError, listed
from cogsim.silencing import ignoring_warnings

IDLE = 10  # seconds, after which a worker whose study was killed leaves
CONNECTING = 10  # seconds that a scheduler is given to answer, and to have a worker
POLL = 0.1  # seconds between chances to cancel
SAME_VERSION = "Install the same cogsim on each, and start them again."
Job = Callable[[int], Any]  # computes a piece, given its place

_local_job: Job  # in a local worker


class Pool(NamedTuple):
    submit: Callable[[int], Future[Any]]
    check: Callable[[], None] = lambda: None  # called while pieces are awaited; it raises if they never will come


@contextmanager
def processes(count: int, job: Job) -> Iterator[Pool]:
    """loky's do not import the user's script again, as multiprocessing's would. It ends them through psutil."""
    from loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(count, timeout=IDLE, initializer=keep_job, initargs=(pickle.dumps(job),))
    try:
        yield Pool(lambda index: executor.submit(on_a_local_worker, index))
    finally:
        executor.shutdown(kill_workers=True)


def keep_job(pickled: bytes) -> None:
    global _local_job
    _local_job = pickle.loads(pickled)


def on_a_local_worker(index: int) -> Any:
    return _local_job(index)


@contextmanager
def cluster(address: str, job: Job) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install cogsim with its extra 'dask'.") from None
    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client:
        watch = WorkerWatch(client, address)
        while not watch.has_workers():
            progress.report("Waiting for a worker")
            sleep(POLL)
        check_versions(client)
        with ignoring_warnings():  # that it is large
            # As the result of a task, which the scheduler can make again if the workers that hold it die.
            pickled = client.submit(bytes, pickle.dumps(job), pure=False)
        executor = client.get_executor(pure=False)
        yield Pool(lambda index: executor.submit(on_a_dask_worker, this_cogsim(), pickled, index), watch.now_and_then)


class WorkerWatch:
    """Dask would wait for ever for a worker to come."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._last_seen = self._last_asked = monotonic()

    def has_workers(self) -> bool:
        """Raises once there has been none for some time."""
        self._last_asked = monotonic()
        if self._client.nthreads():
            self._last_seen = self._last_asked
        elif self._last_asked - self._last_seen > CONNECTING:
            raise InputError(
                f"The Dask scheduler at {self._address} has no workers. Start some, as with 'dask worker "
                f"{self._address}', and run the study again. It goes on from where it stopped."
            )
        return self._last_seen == self._last_asked

    def now_and_then(self) -> None:
        if monotonic() - self._last_asked > 1:
            self.has_workers()


def check_versions(client: Any) -> None:
    try:
        versions = client.run(this_cogsim)
    except Exception as error:  # an older cogsim has no such function
        raise InputError(f"A Dask worker has another version of cogsim, or none: {error}. {SAME_VERSION}") from error
    if others := sorted({*versions.values()} - {this_cogsim()}):
        raise InputError(
            f"A Dask worker has another version of cogsim, {listed(others)}; this is '{this_cogsim()}'. {SAME_VERSION}"
        )


@cache
def this_cogsim() -> str:
    """Its version, and a digest of its code, since two copies from between releases may differ too."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for name in sorted(file.relative_to(package).as_posix() for file in package.rglob("*.py")):
        if not name.startswith(("ui/", "resources/")):
            digest.update(b"\n".join((package / name).read_bytes().splitlines()))
    return f"{version('cogsim')}+{digest.hexdigest()[:8]}"


def on_a_dask_worker(wanted_version: str, pickled: bytes, index: int) -> Any:
    if this_cogsim() != wanted_version:  # in a worker that joined after the study began
        raise InputError(f"it has version {this_cogsim()}")
    return unpickled(pickled)(index)


@lru_cache(maxsize=1)
def unpickled(pickled: bytes) -> Job:
    job: Job = pickle.loads(pickled)
    return job
