"""The shorthand for conditioning designs: parsing it, writing it, and the messages for mistakes in it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cogsim
from cogsim.data.domains.notations import NOTATIONS
from cogsim.data.domains.trials import design_notation
from cogsim.data.domains.trials.conditioning import Trials
from cogsim.data.io.writing import write_table


def kinds(text):
    return Trials(design_notation.parse(text)).trial_types


def test_the_shorthand_becomes_a_table_of_trials():
    table = design_notation.parse("20 A+ in X; 50 A- in Y; test A in X")
    assert table.column_names == ("phase", "A", "in X", "in Y", "outcome")
    np.testing.assert_array_equal(
        table.values, [[1, 1, 1, 0, 1]] * 20 + [[2, 1, 0, 1, 0]] * 50 + [[3, 1, 1, 0, np.nan]]
    )


@pytest.mark.parametrize(
    ("text", "trials"),
    [
        ("2 (A+, AB−)", ["A+", "AB-"] * 2),
        ("2 x (A+/B-) in X;", ["A+ in X", "B- in X"] * 2),
        ("2A+\n\n# a remark", ["A+"] * 2),
        ("tone light+; test tone, light", ["tone light+", "tone", "light"]),
        ("2xCS1+ IN X # a remark: B-; B-", ["CS1+ in X"] * 2),
        ("- in X; A1A2+", ["- in X", "A1 A2+"]),
    ],
)
def test_other_ways_to_write_it(text, trials):
    assert kinds(text) == trials


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("A+\n10 A", "Line 2: 'A' needs"),
        ("test A+", "is a test"),
        ("10 A+ 10 B-", "Cannot read"),
        ("Phase 1: 10 A+; Phase 2: 10 AB+", "Only a group has a name"),
        ("10 A+; extinction: 10 A-", "Only a group has a name"),
        ("test A and B", "'and' cannot be a cue"),
        ("0 A+", "at least one"),
        ("999999999 A+", "at most"),
        ("a: A+\na: B+", "already a group"),
        ("5 (A+, B-", "Cannot read"),
    ],
)
def test_a_slip_is_named(text, said):
    with pytest.raises(cogsim.InputError, match=said):
        design_notation.parse(text)


TRIAL = st.tuples(st.sampled_from(["A", "AB", "tone"]), st.sampled_from("+-"), st.just(" in X") | st.just(" in Y")).map(
    "".join
)
PHASE = st.builds("{} ({})".format, st.integers(1, 4), st.lists(TRIAL, min_size=1, max_size=3).map(", ".join))


@given(st.lists(st.lists(PHASE | st.just("test A"), min_size=1, max_size=3).map("; ".join), min_size=1, max_size=3))
def test_a_design_is_written_as_it_was_meant(groups):
    table = design_notation.parse("\n".join(groups))
    assert design_notation.comparable_trials(
        Trials(design_notation.parse(design_notation.write(table)))
    ) == design_notation.comparable_trials(Trials(table))


def test_what_the_shorthand_cannot_say_is_not_written():
    assert design_notation.write(design_notation.parse("2 A+").with_cells(0, 1, 0.5)) is None
    assert NOTATIONS["flips"].write(NOTATIONS["flips"].parse("HT").with_cells(0, 0, np.nan)) is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_design_file_and_its_exported_table_hold_the_same_trials(tmp_path, encoding):
    text = "ABA: 3 A+ in X; 2 A− in Y; test A in X\r\ncontrol: 2 B+; test A\r\n"
    (tmp_path / "a.design").write_bytes(text.encode(encoding))
    write_table(tmp_path / "a.csv", cogsim.read(tmp_path / "a.design"))
    assert Trials(cogsim.read(tmp_path / "a.csv")).names == Trials(design_notation.parse(text)).names
