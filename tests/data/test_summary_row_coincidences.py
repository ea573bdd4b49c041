"""Last rows of data that lie at the mean or the standard deviation by chance are not taken for summary rows."""

import numpy as np
import pytest

import cogsim

AGES = [12, 18, 21, 25, 29, 37, 41, 45, 48, 54] * 4  # their mean is 33, and their standard deviation 13
NAMES = [f"person {number}" for number in range(50)]


def read_with_last_rows(folder, numbers, words, last_rows):
    rows = [*zip(numbers, words, strict=False), *last_rows]
    (folder / "a.csv").write_text("age,who\n" + "".join(f"{number},{word}\n" for number, word in rows))
    return cogsim.read(folder / "a.csv")


@pytest.mark.parametrize("words", [["Male", "Female"] * 25, NAMES], ids=["shared words", "names"])
@pytest.mark.parametrize("last", [[33, 20, 13, 33, 18, 37, 29], [33, 33, 33], [33, 13, 13]], ids=str)
def test_several_chance_matches_do_not_add_up_to_a_question(tmp_path, words, last):
    table = read_with_last_rows(tmp_path, AGES, words, zip(last, words[len(AGES) :], strict=False))
    assert len(table) == len(AGES) + len(last)


def test_rough_summaries_in_another_language_are_still_asked_about_together(tmp_path):
    numbers = np.array(AGES) + 0.1
    last_rows = [(f"{numbers.mean():.1f}", "Mittelwert"), (f"{numbers.std(ddof=1):.1f}", "Streuung")]
    with pytest.raises(cogsim.InputError, match="footer=2"):
        read_with_last_rows(tmp_path, numbers, NAMES, last_rows)


def test_so_is_a_precise_mean_that_is_called_as_the_rows_above_are(tmp_path):
    numbers = np.sqrt(AGES)
    with pytest.raises(cogsim.InputError, match="footer=1"):
        read_with_last_rows(tmp_path, numbers, ["p1"] * 40, [(f"{numbers.mean():.6f}", "p1")])
