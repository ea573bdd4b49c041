"""A full disk, a damaged cache or a library's panic ends with a message, or costs only time."""

import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import cogsim

# It compiles in a second, and says whether it had to.
ONE_KERNEL = """
import numpy as np
from cogsim.compiled.runtime.jit import entry_point

@entry_point
def total(numbers):
    return numbers[0] + numbers[1]

print(total(np.array([1.0, 2.0])), "compiled" if total.stats.cache_misses else "loaded")
"""
ON_A_SMALL_DISK = """
import resource, sys
from cogsim.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""
EACH_WRITER = """
import resource, sys
import cogsim
from cogsim.engine.reporting import export
from tests.harness.runs import example_run

run = example_run("coin", "mostly-heads")
run.sweep()
writers = {**export.output_files(run, "pdf"), **export.output_files(run, "png"), **export.output_files(run, "svg")}
writers["a.gif"] = lambda path: run.figure(run.setup.views[0].name).save_animation(path, frames=2, dpi=30)
resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
for name, write in writers.items():
    with open(path := f"{sys.argv[1]}/{name}", "w") as file:
        file.write("earlier")
    try:
        write(path)
    except cogsim.InputError as error:
        print(name, "File too large" in str(error), open(path).read())
"""
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it relies on Linux's limits and folders")


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


@only_on_linux
def test_every_writer_names_a_full_disk_and_leaves_the_earlier_file(tmp_path):
    ended = python("-c", EACH_WRITER, tmp_path, cwd=Path(__file__).parents[1])
    assert ended.returncode == 0, ended.stderr
    names = sorted(file.name for file in tmp_path.iterdir())
    assert sorted(ended.stdout.splitlines()) == [f"{name} True earlier" for name in names]
    assert {Path(name).suffix for name in names} == {".cogsim", ".csv", ".nc", ".pdf", ".png", ".svg", ".gif"}


@only_on_linux
def test_a_command_exits_with_2_when_the_disk_fills_under_its_draws(tmp_path):
    command = ["run", "gp", "--example", "seasons", "--format", "svg", "--out", tmp_path]
    ended = python("-c", ON_A_SMALL_DISK, 250_000, *command)
    assert (ended.returncode, "draws.nc: File too large" in ended.stderr) == (2, True)


@only_on_linux
def test_a_command_exits_with_2_when_it_cannot_print():
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run([sys.executable, "-m", "cogsim", "models"], stdout=full, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (2, b"cogsim: No space left on device.\n")


@only_on_linux
def test_a_cache_that_is_damaged_or_cannot_be_written_costs_only_time(tmp_path):
    def start():
        ended = python(tmp_path / "one.py", env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")})
        return ended.stdout.strip() + ended.stderr

    (tmp_path / "one.py").write_text(ONE_KERNEL)
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert start() == "3.0 compiled"
    (tmp_path / "cache").unlink()
    assert start() == "3.0 compiled"
    for damaged in (lambda content: content[:100], lambda content: content[:900] + bytes(8) + content[908:]):
        for file in [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]:
            file.write_bytes(damaged(file.read_bytes()))
        assert start() == "3.0 compiled"
    assert start() == "3.0 loaded"


def test_a_duration_that_panics_the_reader_of_workbooks_is_named(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["x", "y"], [0.5, 1.5], [1.5, -1e20]):
        workbook.active.append(row)
    workbook.active["B3"].number_format = "[h]:mm:ss"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(cogsim.InputError, match=r"a\.xlsx.*formatted as a duration"):
        cogsim.read(tmp_path / "a.xlsx")
