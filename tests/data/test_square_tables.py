"""Square tables and arrays with three axes.

cogsim asks whether a square table holds features, similarities or a relation, unless only one is possible. An array
with three axes can be read as a relation.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import cogsim
from cogsim.data.domains.similarities import possible_readings, similarities_in
from cogsim.errors import Question

RNG = np.random.default_rng(1)
NAMES = list("abcdef")
COUNTS = RNG.integers(0, 4, (6, 6)) * (1 - np.eye(6))
UPPER = np.triu(RNG.integers(1, 10, (6, 6)), 1).astype(float)
BLANKS = np.where(UPPER > 0, UPPER, np.nan)


def named(cells, columns=NAMES):
    return cogsim.read(pd.DataFrame(cells, NAMES, columns))


@pytest.mark.parametrize(
    ("table", "readings"),
    [
        (cogsim.read(COUNTS), {"features", "relations"}),
        (cogsim.read(COUNTS > 0), {"features", "relations"}),
        (cogsim.read(RNG.normal(size=(6, 6))), {"features"}),
        (named(COUNTS), {"relations"}),
        (named(RNG.integers(0, 2, (6, 6)), list("uvwxyz")), {"features"}),
        (named(UPPER + UPPER.T + 10 * np.eye(6)), {"similarities"}),
        (cogsim.read((UPPER + UPPER.T) / 10 + np.eye(6)), {"similarities"}),
        (named(UPPER + UPPER.T), {"similarities", "relations"}),
        (named(UPPER), {"similarities", "relations"}),
        (named(UPPER / 10), {"similarities"}),
        (named(BLANKS.T), {"similarities"}),
    ],
)
def test_what_a_square_table_could_be(table, readings):
    assert set(possible_readings(table)) == readings
    if len(readings) > 1:
        with pytest.raises(Question, match="taken_as=relations"):
            cogsim.start("forms", table)
    assert cogsim.start("forms", table, taken_as=min(readings)).algorithm.kind == min(readings)


@pytest.mark.parametrize("cells", [UPPER, UPPER.T, BLANKS, UPPER + 9 * np.eye(6)])
def test_one_triangle_gives_the_whole_table(cells):
    assert similarities_in(named(cells), []).values.tolist() == (UPPER + UPPER.T + UPPER.max() * np.eye(6)).tolist()


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
def test_an_array_with_three_axes_is_a_relation_in_the_files_order(tmp_path, name):
    cells = (RNG.random((6, 6, 2)) < 0.5).astype(float)
    cells[0, 1, 1] = np.nan
    variables = {"R": cells, "names": np.array(NAMES), "verbs": np.array(["p", "q"])}
    savemat(tmp_path / name, variables) if name == "a.mat" else np.savez(tmp_path / name, **variables)
    schema = cogsim.start("irm", tmp_path / name).algorithm.schema
    assert [kind.names for kind in schema.kinds] == [tuple(NAMES), ("p", "q")]
    np.testing.assert_array_equal(schema.relations[0].cells, cells)
    assert cogsim.start("irm", cells[:, :5]).algorithm.schema.relations[0].cells.shape == (6, 5, 2)


@pytest.mark.long
@pytest.mark.parametrize(("name", "form"), [("kularing", "ring"), ("mangabeys", "order")])
def test_real_relations_are_asked_about_and_then_get_their_forms(real_data, name, form):
    with pytest.raises(Question):
        cogsim.start("forms", real_data / "forms" / f"{name}.mat")
    (run := cogsim.start("forms", real_data / "forms" / f"{name}.mat", taken_as="relations")).sweep()
    assert run.summary()["best_form"] == form


@pytest.mark.long
def test_umls_gives_a_clustering_of_its_concepts(real_data):
    (run := cogsim.start("irm", real_data / "relations" / "umls.mat", chains=1)).sweep(10)
    assert len(run.summary()["row_partition"]) == 135 and max(run.summary()["row_partition"]) > 3
