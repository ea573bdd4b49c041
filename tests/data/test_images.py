"""Reading image files, folders of images and arrays of images."""

from pathlib import PureWindowsPath

import numpy as np
import pytest
from PIL import Image

import cogsim
from cogsim.data.io.formats.images import file_order, short_names
from cogsim.output_folder import OutputFolder


def test_a_folder_of_images_of_any_kind_is_grey_and_in_natural_order(tmp_path):
    Image.new("1", (3, 2), 1).save(tmp_path / "1.png")
    Image.new("RGB", (3, 2), (51, 51, 51)).convert("P").save(tmp_path / "2.PNG")
    Image.new("RGB", (3, 2), (255, 0, 0)).save(tmp_path / "3.bmp")
    Image.new("P", (3, 2), 0).save(tmp_path / "4.png", transparency=0)
    Image.new("LA", (3, 2), (0, 51)).save(tmp_path / "5.png")
    Image.fromarray(np.full((2, 3), 26214, dtype=np.uint16)).save(tmp_path / "10.png")
    Image.new("RGBA", (3, 2), (0, 0, 0, 0)).save(tmp_path / "11.png")
    (tmp_path / "._1.png").write_bytes(b"left by macOS")
    table = cogsim.read(tmp_path)
    assert (table.names, table.image_shape) == (("1", "2", "3", "4", "5", "10", "11"), (2, 3))
    np.testing.assert_allclose(table.values[:, 0], [1, 0.2, 76 / 255, 1, 0.8, 0.4, 1])
    Image.new("L", (4, 4)).save(tmp_path / "12.png")
    with pytest.raises(cogsim.InputError, match=r"12\.png is 4 × 4 pixels, but 1\.png is 3 × 2"):
        cogsim.read(tmp_path)
    assert cogsim.read(tmp_path, size=2).values.shape == (8, 4)


@pytest.mark.parametrize("file", ["a.png", "a.npy"])
def test_images_are_inverted_then_resized_then_thresholded(tmp_path, file):
    ink = np.array([[0, 1, 0, 0], [1, 1, 0, 1]])
    Image.fromarray(ink.astype(bool)).save(tmp_path / "a.png")
    np.save(tmp_path / "a.npy", ink[None])
    assert cogsim.read(tmp_path / file, size="2x1").values.tolist() == [[0.75, 0.25]]
    assert cogsim.read(tmp_path / file, size=(2, 1), invert=True).values.tolist() == [[0.25, 0.75]]
    table = cogsim.read(tmp_path / file, size=(2, 1), invert=True, threshold=0.5)
    assert table.values.tolist() == [[0, 1]] and table.columns[0].is_categorical
    assert table.reading.items() >= {"size": [2, 1], "invert": True, "threshold": 0.5}.items()


def test_frames_and_files_of_the_same_name_are_told_apart(tmp_path):
    first, second = Image.new("L", (2, 2), 0), Image.new("L", (2, 2), 255)
    for folder in ("a/x", "b/x"):
        (tmp_path / folder).mkdir(parents=True)
        first.save(tmp_path / folder / "1.tif", save_all=True, append_images=[second] if folder == "b/x" else [])
    table = cogsim.read(tmp_path)
    assert (table.names, table.values[:, 0].tolist()) == (("a/x/1", "b/x/1 frame 1", "b/x/1 frame 2"), [0, 0, 1])


def test_what_systems_leave_in_a_folder_is_passed_over(tmp_path):
    for name in (".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX/._f.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"\0")
    (tmp_path / "set.png").mkdir()
    for name in ("e\u0301", "f"):
        Image.new("L", (2, 2)).save(tmp_path / "set.png" / f"{name}.png")
    assert cogsim.read(tmp_path).names == ("f", "é")  # the order that the composed name has


def test_names_do_not_depend_on_drives_or_on_the_order_of_listing():
    files = [PureWindowsPath(name) for name in ("C:/a/1.png", "C:/a/01.png", "D:/a/2.png")]
    for listing in (files, files[::-1]):
        assert short_names(sorted(listing, key=file_order)) == ["01", "1", "2"]


def test_another_format_under_an_images_name_is_refused(tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "a.png", "EPS")
    with pytest.raises(cogsim.InputError, match="none of PNG"):
        cogsim.read(tmp_path / "a.png")


def test_results_that_cogsim_wrote_in_a_folder_of_images_are_not_stimuli(tmp_path):
    Image.new("L", (3, 2)).save(tmp_path / "1.png")
    for folder in (tmp_path, tmp_path / "results"):
        OutputFolder(folder).write({"features.png": Image.new("L", (3, 2)).save})
    assert cogsim.read(tmp_path).names == ("1",)
