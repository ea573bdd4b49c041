"""The commands' plain-text reports fit on one screen, however large the results are."""

from pathlib import Path

import numpy as np
import pytest

from cogsim.cli.text import SCREEN_LINES
from cogsim.studies.study import example_studies


def assert_fits_a_screen(report):
    assert 3 < len(report.splitlines()) <= SCREEN_LINES


def test_a_large_lexicon_is_cut_short(command):
    rng = np.random.default_rng(1)
    words = ["".join(rng.choice(list("abdegikmnostu"), 5)) for _ in range(1500)]
    Path("corpus.txt").write_text("\n".join(" ".join(rng.choice(words, 2)) for _ in range(1500)))
    assert_fits_a_screen(report := command("run segmentation corpus.txt --sweeps 2 --chains 1 --set anneal=false"))
    assert "token_f" in report and "lexicon" in report


def test_a_table_with_many_doubtful_columns_is_cut_short(command):
    rows = [",".join(f"{row % 3}x{column}" if row else f"c{column}" for column in range(60)) for row in range(8)]
    Path("wide.csv").write_text("\n".join([*rows, ",".join(f"1X{column}" for column in range(60))]))
    assert_fits_a_screen(report := command("run crosscat wide.csv --sweeps 4 --chains 1"))
    assert "more notes" in report


def test_a_study_with_many_rows_and_failures_is_cut_short(command):
    vary = "vary = { rate = { from = 0.1, to = 2, steps = 60 } }"
    Path("a.toml").write_text(f'model = "rescorla-wagner"\ntext = "30 ABC+"\nlearners = 1\n{vary}\n')
    assert_fits_a_screen(report := command("study a.toml --workers 1"))
    assert "cells failed" in report and "more rows" in report


def test_several_replications_have_a_line_each(command):
    assert len(command("replicate anderson sanborn").splitlines()) == 3
    assert "Target" in command("replicate anderson")


@pytest.mark.long
@pytest.mark.parametrize("name", example_studies())
def test_every_example_of_a_study_fits_a_screen(name, command):
    assert_fits_a_screen(command(f"study --example {name} --workers 1"))
