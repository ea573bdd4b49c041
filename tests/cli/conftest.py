"""Fixtures that run the `cogsim` command in a temporary folder which holds a small data file."""

import shlex
from pathlib import Path

import pytest

from cogsim.cli import main

DATA = 'name,x,y,kind\n=1+1,0.1,0.2,a\n"b, é",0.3,0.1,a\nc,4.0,4.2,b\nd,4.1,3.9,b\n'


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stimuli.csv").write_text(DATA, encoding="utf-8")


@pytest.fixture
def command(capsys):
    """A function that runs a command line, checks its exit status, and returns its output or its error message."""

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        captured = capsys.readouterr()
        return captured.err if status > 0 else captured.out

    return run
