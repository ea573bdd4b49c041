"""Saving over a file that another program holds open, as happens on Windows."""

import errno
from pathlib import Path

import pytest

from cogsim.errors import InputError
from cogsim.files import replacing


def test_a_file_that_windows_holds_open_is_left_whole_and_the_cause_is_named(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    (tmp_path / "a.csv").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(InputError, match=r"a\.csv.*another program has it open"), replacing(tmp_path / "a.csv") as file:
        file.write_bytes(b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_file_that_windows_holds_open_for_a_moment_is_saved(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(errno.EACCES, "Access is denied")] * 3, Path.replace

    def refuse_at_first(scratch, target):
        if refusals:
            raise refusals.pop()
        replace(scratch, target)

    monkeypatch.setattr(Path, "replace", refuse_at_first)
    with replacing(tmp_path / "a.csv") as file:
        file.write_bytes(b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"new"]
