"""A whole fit of Rescorla-Wagner by the cogsim that is in the folder `source`, which may be an earlier release."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter

import tomli_w

from tests.benchmarks import timing
from tests.benchmarks.fit_workloads import PEOPLE, fit_study, write_conditioning_table
from tests.benchmarks.processes import KEEP_BYTECODE


@contextmanager
def study_files(kind):
    """Give the paths of a study of two other people, to warm up on, and of the study that is timed."""
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for name, people in (("warm-up", range(PEOPLE, PEOPLE + 2)), ("timed", range(PEOPLE))):
            table = write_conditioning_table(Path(folder, f"{name}.csv"), kind, people)
            paths.append(table.with_suffix(".toml"))
            paths[-1].write_text(tomli_w.dumps(fit_study(table)), "utf-8")
        yield paths


def in_python(source, kind):
    """From the study's file to its results, in CPU time, once everything has been imported and loaded."""
    sys.path.insert(0, source)
    import cogsim

    assert Path(source, "cogsim", "__init__.py").samefile(cogsim.__file__), f"cogsim came from {cogsim.__file__}."
    with study_files(kind) as (warm_up, study):
        cogsim.study(warm_up, workers=1)
        while True:
            seconds, results = timing.timed(partial(cogsim.study, study, workers=1))
            yield {"seconds": seconds, "answer": list(results.tables["fits"]["log_likelihood"])}


def as_command(source, kind):
    """The whole command on the wall clock, with its bytecode and compiled code cached."""

    def printed(path):
        command = [sys.executable, "-m", "cogsim", "study", path, "--workers", "1", "--json"]
        return subprocess.check_output(command, cwd=source, env=os.environ | KEEP_BYTECODE | {"PYTHONPATH": source})

    with study_files(kind) as (warm_up, study):
        printed(warm_up)
        while True:
            seconds, text = timing.timed(partial(printed, study), perf_counter)
            yield {"seconds": seconds, "answer": [fit["log_likelihood"] for fit in json.loads(text)["tables"]["fits"]]}


if __name__ == "__main__":
    timing.serve(globals())
