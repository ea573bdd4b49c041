"""Saving and reopening project files, including those that earlier releases wrote."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import cogsim
from cogsim.engine.reopening import run_from_entry
from cogsim.engine.run import Run
from cogsim.engine.storage import archive, project
from cogsim.engine.storage.project import entry_of
from cogsim.models import find
from tests.engine.test_run import example
from tests.harness.runs import fingerprint

KEPT = Path(__file__).parent / "projects"


@pytest.mark.parametrize("version", range(1, project.PROJECT_ARCHIVE.version + 1))
def test_a_project_of_every_format_opens_whole_and_goes_on(version):
    """Each file was written once, by the release that introduced its format, with its summaries beside it."""
    saved = project.read(KEPT / f"format-{version}.cogsim", find)
    expected = json.loads((KEPT / f"format-{version}.json").read_text())
    for entry, wanted in zip(saved.entries, expected, strict=True):
        run = run_from_entry(entry)
        assert [run.setup.model.name, list(run.position), len(run.chains.segments)] == wanted["run"]
        for key, value in wanted["summary"].items():
            np.testing.assert_allclose(run.summary()[key], value, rtol=1e-6, atol=1e-9)
        run.step()
        run.back(run.position.decisions // 2)
        run.sweep(2)
        assert run.position.step == 0


@pytest.mark.parametrize("model", ["mixture", "features"])
def test_a_run_from_a_version_that_samples_differently_is_kept_as_saved(model, tmp_path):
    run = example(model)
    run.sweep(30)
    run.chains.forward(7)
    entry, elsewhere = entry_of(run.chains), np.random.PCG64(99).state
    chains = [
        replace(h, checkpoints=tuple(replace(c, rng_state=elsewhere) for c in h.checkpoints))
        for h in entry.segments[0].chains
    ]
    reopened = Run(entry.setup, [replace(entry.segments[0], chains=tuple(chains))])
    reopened.sweep(3)
    reopened.save(tmp_path / "again.cogsim")
    reopened = cogsim.load(tmp_path / "again.cogsim")
    reopened.back(reopened.position.decisions - run.position.decisions)
    assert fingerprint(reopened) == fingerprint(run)
    reopened.back(100)
    assert len({chain.position.sweep for chain in reopened.chains}) == 1


def test_a_damaged_or_newer_project_is_refused_by_name(tmp_path):
    path = tmp_path / "work.cogsim"
    example().save(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(cogsim.InputError, match=r"work\.cogsim.*damaged"):
        cogsim.load(path)
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.writestr("project.json", json.dumps({"format_version": project.PROJECT_ARCHIVE.version + 1}))
    with pytest.raises(cogsim.InputError, match="newer cogsim"):
        cogsim.load(path)


def test_a_failed_save_leaves_the_previous_file(tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    run, path = example(), tmp_path / "work.cogsim"
    run.save(path)
    before = path.read_bytes()
    monkeypatch.setattr(archive, "write_npy", full_disk)
    with pytest.raises(cogsim.InputError, match="No space left"):
        run.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
