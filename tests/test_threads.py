"""Work on one thread does not change another's result, or what it is warned of."""

import re
import threading
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import cogsim
from cogsim.analysis.blas import on_one_thread
from cogsim.silencing import ignoring_warnings


def entered_elsewhere(context):
    """Enters the context on another thread, and returns a function that leaves it."""
    entered, leave = threading.Event(), threading.Event()

    def hold():
        with context():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=hold, daemon=True)
    thread.start()
    entered.wait()
    return lambda: (leave.set(), thread.join())


@contextmanager
def with_two_blas_threads():
    with on_one_thread():  # which loads SciPy's
        pass
    with threadpool_limits(2, "blas"):
        yield


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_limit_holds_until_the_last_piece_of_work_ends_and_is_then_lifted():
    with with_two_blas_threads():
        leave_first = entered_elsewhere(on_one_thread)
        with on_one_thread():
            leave_first()
            assert blas_threads() == {1}
        assert blas_threads() == {2}


def test_a_gp_gives_the_same_bits_whether_or_not_a_study_runs_beside_it():
    def posterior():
        x = np.random.default_rng(1).random(700)
        run = cogsim.start("gp", np.column_stack([x, np.sin(9 * x)]), lengthscale=0.1, amplitude=1, noise=0.01)
        run.sweep()
        return run.summary()["mean"].tobytes(), run.summary()["sd"].tobytes()

    with with_two_blas_threads():
        alone, leave = posterior(), entered_elsewhere(on_one_thread)
        beside = posterior()
        leave()
    assert alone == beside


def test_warnings_are_ignored_only_on_the_thread_that_asks():
    before, leave = list(warnings.filters), entered_elsewhere(ignoring_warnings)
    with pytest.raises(UserWarning):  # as the tests turn warnings into errors
        warnings.warn("heard", stacklevel=1)
    with ignoring_warnings():
        leave()
        warnings.warn("not heard", stacklevel=1)
    assert warnings.filters == before


def test_only_the_command_line_changes_the_filters_of_the_whole_process():
    package = Path(cogsim.__file__).parent
    sources = [*package.rglob("*.py"), *(package / "ui").rglob("*.py")]
    changing = {
        file.relative_to(package).as_posix()
        for file in sources
        if re.search(r"(catch_warnings|simplefilter|filterwarnings)\(", file.read_text("utf-8"))
    }
    assert changing == {"cli/__init__.py"}
