"""With an empty cache, calls are interpreted while another process compiles, and that work is not lost."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from cogsim.compiled.runtime.interpreter import InterpretedCall, interpret

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it moves the cache with XDG_CACHE_HOME")

KERNELS = """
from cogsim.compiled.runtime.jit import entry_point

@entry_point
def add_draws(totals, count, rng):
    for _ in range(count):
        totals[0] += rng.random()
"""
SCRIPT = """
import sys
import numpy as np
from kernels import add_draws

totals, rng = np.zeros(1), np.random.default_rng(1)
add_draws(totals, int(sys.argv[1]), rng)
how = "compiled" if add_draws.stats.cache_misses else "loaded" if add_draws.signatures else "interpreted"
print(how, totals[0], rng.random())
"""


@pytest.fixture
def script(tmp_path):
    """A function that runs the script on a cache that begins empty, and returns the words that it printed."""
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "script.py").write_text(SCRIPT)
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "COGSIM_WAIT_FOR_COMPILER": ""}

    def run(count, **more):
        command = [sys.executable, tmp_path / "script.py", str(count)]
        return subprocess.run(command, env=variables | more, capture_output=True, text=True, check=True).stdout.split()

    return run


def test_a_short_script_is_interpreted_and_leaves_the_cache_warm(script, tmp_path):
    how, *cold = script(100)
    assert how == "interpreted"
    give_up_at = time.monotonic() + 200
    while not list(tmp_path.rglob("*.kernel")) and time.monotonic() < give_up_at:
        time.sleep(0.1)
    assert script(100) == ["loaded", *cold]


def test_a_call_that_is_too_long_to_interpret_begins_again_when_the_compiler_has_finished(script):
    count = 200_000_000  # minutes of interpreting
    rng = np.random.default_rng(1)
    rng.bit_generator.advance(count)
    how, total, next_draw = script(count)
    assert (how, float(next_draw)) == ("loaded", rng.random())
    assert script(count) == [how, total, next_draw]


def test_a_cache_that_cannot_be_written_means_compiling_on_the_spot(script, tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert script(100)[0] == "compiled"


def test_the_manuals_breakpoint_stops_in_the_sampler(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "adding-a-model.md").read_text(encoding="utf-8")
    command = next(line for line in page.splitlines() if line.startswith("NUMBA_DISABLE_JIT=1"))
    typed = [line.removeprefix("(Pdb) ") for line in page.splitlines() if line.startswith("(Pdb) ")]
    ended = subprocess.run(
        command.replace("uv run python", sys.executable),
        shell=True,
        input="\n".join([*typed, "quit", "y"]),
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert "reassign()" in ended.stdout and "array([" in ended.stdout, ended.stdout + ended.stderr


def test_a_call_that_only_python_fails_gives_no_answer_and_is_undone():
    def fails_half_way(values, record, rng):
        values[0], record.alpha = rng.random(), 2.0
        return 1 / 0

    values, rng = np.zeros(2), np.random.default_rng(1)
    record = np.ones(1, np.dtype((np.record, [("alpha", float)])))[0]
    call = InterpretedCall(fails_half_way, (values, record, rng))
    while record.alpha == 1:
        time.sleep(0.001)
    call.give_up()
    assert not call.has_answer.is_set()
    assert (values.tolist(), record.alpha, rng.random()) == ([0, 0], 1, np.random.default_rng(1).random())


def test_small_integers_and_truths_add_up_as_in_compiled_code():
    def totals(counts, truths, zero):
        return counts[0] + counts[1], truths[0] + truths[1], 1 / zero

    assert interpret(totals, np.array([200, 200], np.uint8), np.array([True, True]), 0.0) == (400, 2, np.inf)
