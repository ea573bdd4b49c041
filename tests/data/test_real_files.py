"""Reading real data files, exactly as other researchers saved them."""

import numpy as np
import pytest
from PIL import Image

import cogsim


@pytest.fixture
def read(real_data):
    return lambda name, **options: cogsim.read(real_data / "awkward" / name, **options)


def cells(table, name):
    return table.values[:, table.column_names.index(name)]


def test_jspsych(read):
    table = read("jspsych_timeline.csv")
    times = cells(table, "rt")
    assert table.values.shape == (13, 12) and times[~np.isnan(times)].tolist() == [1398, 255, 64, 381, 168, 50]


def test_psychopy(read):
    table = read("semicolon_decimal_comma.csv")
    assert table.values.shape == (6, 6)
    np.testing.assert_array_equal(cells(table, "float"), [1.1, 2, np.nan, 3.5, 2.1, 1])


def test_r(read):
    table = read("r_write_csv_animals.csv")
    assert (table.values.shape, len(table.names), np.isnan(table.values).sum()) == ((20, 6), 20, 5)
    assert all(column.is_categorical and table.codes(index)[1] == 2 for index, column in enumerate(table.columns))


def test_leuven(read):
    assert read("leuven_animal_features.csv").doubts()
    roles = {"feature / exemplar DUTCH": "ignore", "feature/ exemplar ENGLISH": "name", "freq": "ignore"}
    table = read("leuven_animal_features.csv", header=2, transpose=True, columns=roles)
    assert (table.values.shape, table.names[0], cells(table, "is small")[:2].tolist()) == ((129, 764), "monkey", [1, 2])


def test_matlab(read, real_data):
    judges, clean = read("v5_judges_inf_missing.mat"), cogsim.read(real_data / "forms" / "judges.csv")
    assert judges.values.shape == (13, 1596) and judges.names == clean.names
    np.testing.assert_array_equal(judges.values, clean.values)
    assert read("v73_struct_cells.mat", variable="data.arr_two_three").values.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_transparent_and_palette_images(read, real_data):
    sign, palette = read("rgba_nogo.png"), read("palette.png")
    assert (sign.image_shape, palette.image_shape) == ((97, 97), (10, 10))
    with Image.open(real_data / "awkward" / "rgba_nogo.png") as image:
        assert set(sign.values[0, np.ravel(image.getchannel("A")) == 0]) == {1}
    with Image.open(real_data / "awkward" / "palette.png") as image:
        colours = np.reshape(image.getpalette(), (-1, 3))[np.ravel(image)]
    np.testing.assert_allclose(palette.values[0], colours @ [0.299, 0.587, 0.114] / 255, atol=1 / 255)
