"""The pools of workers that compute a study's independent jobs: local processes, or a Dask cluster.

Each worker is sent the description of all the work once.
"""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import version
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NamedTuple

from cogsim import progress
from cogsim.errors import InputError, quoted_list
from cogsim.silencing import ignoring_warnings

IDLE_SECONDS = 10  # a local worker exits after this long without work, as when its study was killed
CONNECT_SECONDS = 10  # how long a scheduler is given to answer, and to have a worker
POLL_SECONDS = 0.1  # the time between checks on whether the user has cancelled
SAME_VERSION = "Install the same cogsim on each, and start them again."
# Computes the piece that has this index, and passes any news of its progress to the function that it is given.
Job = Callable[[int, Callable[[Any], None]], Any]

_local_job: Job  # this and the next are set only in a local worker's process
_news_pipe: Connection


class Pool(NamedTuple):
    """A set of workers that already hold a study's list of jobs, so that a job is submitted by its index alone."""

    submit: Callable[[int], Future[Any]]
    check: Callable[[], None] = lambda: None  # called while waiting for pieces; raises if they can never finish
    news: Callable[[], list[Any]] = list  # returns what the jobs have told of their progress since the last call


@contextmanager
def local_pool(count: int, job: Job) -> Iterator[Pool]:
    """Open a pool of `count` local processes that run `job`, and kill them on leaving the context.

    The pool is loky's, because multiprocessing's would import the user's script again. loky needs psutil to kill them.
    """
    from loky import ProcessPoolExecutor

    # The workers share one pipe. It needs no lock, since each piece of news is short enough to be written whole.
    receiver, sender = Pipe(duplex=False)

    def news() -> list[Any]:
        received = []
        while receiver.poll():
            received.append(receiver.recv())
        return received

    with receiver, sender:
        for_workers = pickle.dumps(job), sender
        executor = ProcessPoolExecutor(count, timeout=IDLE_SECONDS, initializer=keep_job, initargs=for_workers)
        try:
            yield Pool(lambda index: executor.submit(run_on_local_worker, index), news=news)
        finally:
            executor.shutdown(kill_workers=True)


def keep_job(pickled: bytes, news_pipe: Connection) -> None:
    """Unpickle the function that computes a study's jobs as a local worker starts, and keep it for all of them."""
    global _local_job, _news_pipe
    _local_job, _news_pipe = pickle.loads(pickled), news_pipe


def run_on_local_worker(index: int) -> Any:
    """Compute the study's job with this index, using the function that this worker was given when it started."""
    return _local_job(index, send_news)


def send_news(news: Any) -> None:
    """Send news of a job from a local worker to its study. If the study has been killed, give the job up."""
    try:
        _news_pipe.send(news)
    except OSError:
        raise progress.Cancelled from None


@contextmanager
def dask_pool(address: str, job: Job) -> Iterator[Pool]:
    """Open a pool of the workers of the Dask scheduler at `address`, which run `job`.

    Raise InputError if the scheduler cannot be reached, has no workers, or has one with another version of cogsim.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install cogsim with its extra 'dask'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client:
        watch = WorkerWatch(client, address)
        while not watch.has_workers():
            progress.report("Waiting for a worker")
            sleep(POLL_SECONDS)
        check_versions(client)
        with ignoring_warnings():  # Dask warns that the job is large
            # It is sent as the result of a task, which the scheduler can make again if the workers that hold it die.
            pickled = client.submit(bytes, pickle.dumps(job), pure=False)
        executor = client.get_executor(pure=False)
        yield Pool(
            lambda index: executor.submit(run_on_dask_worker, code_version(), pickled, index), watch.check_periodically
        )


class WorkerWatch:
    """Notices when a Dask scheduler has been without workers for too long, since Dask itself would wait for ever."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._last_seen = self._last_asked = monotonic()

    def has_workers(self) -> bool:
        """Return whether the scheduler has a worker now. Raise InputError once it has had none for the timeout."""
        self._last_asked = monotonic()
        if self._client.nthreads():
            self._last_seen = self._last_asked
        elif self._last_asked - self._last_seen > CONNECT_SECONDS:
            raise InputError(
                f"The Dask scheduler at {self._address} has no workers. Start some, as with 'dask worker "
                f"{self._address}', and run the study again. It goes on from where it stopped."
            )
        return self._last_seen == self._last_asked

    def check_periodically(self) -> None:
        """Check that the scheduler still has workers, but ask it no more than once a second."""
        if monotonic() - self._last_asked > 1:
            self.has_workers()


def check_versions(client: Any) -> None:
    """Raise InputError unless every worker of a Dask client has exactly this cogsim."""
    try:
        versions = client.run(code_version)
    except Exception as error:  # an older cogsim has no such function
        raise InputError(f"A Dask worker has another version of cogsim, or none: {error}. {SAME_VERSION}") from error
    if others := sorted({*versions.values()} - {code_version()}):
        raise InputError(
            f"A Dask worker has another version of cogsim, {quoted_list(others)}; this is "
            f"'{code_version()}'. {SAME_VERSION}"
        )


@cache
def code_version() -> str:
    """Return cogsim's version with a digest of its source, since two copies made between releases may also differ."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(file.relative_to(package).as_posix() for file in package.rglob("*.py")):
        if not name.startswith(("ui/", "resources/")):
            digest.update(b"\n".join((package / name).read_bytes().splitlines()))
    return f"{version('cogsim')}+{digest.hexdigest()[:8]}"


def run_on_dask_worker(wanted_version: str, pickled: bytes, index: int) -> Any:
    """Compute the study's job with this index on a Dask worker, if the worker has the right version of cogsim.

    `pickled` holds the function that computes a job from its index.
    """
    if code_version() != wanted_version:  # the worker may have joined after the study began
        raise InputError(f"it has version {code_version()}")
    return unpickle_job(pickled)(index, lambda news: None)


@lru_cache(maxsize=1)
def unpickle_job(pickled: bytes) -> Job:
    """Unpickle the function that computes a study's jobs. It is cached, so that a Dask worker does so only once."""
    job: Job = pickle.loads(pickled)
    return job
