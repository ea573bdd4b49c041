"""Images, as levels from 0 (black) to 1 (white). They are inverted, thresholded and resized, in that order."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data import limits
from cogsim.data.io.report import ReadReport, parsing
from cogsim.data.resizing import resized
from cogsim.data.table import Table, from_images
from cogsim.errors import InputError, plural
from cogsim.files import printable
from cogsim.silencing import ignoring_warnings

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".ppm", ".webp")
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "PPM", "WEBP")  # Pillow goes by content, and would run PostScript
OPTIONS = ("size", "invert", "threshold")
LARGE = 64 * 64  # pixels; beyond it a sweep is too slow to watch
PHOTOMETRIC, WHITE_IS_ZERO = 262, 0  # a tag of TIFF, and one of its values
MOSTLY = 0.75  # of the pixels


def read_files(files: Sequence[Path], report: ReadReport) -> Table:
    """With 2.png before 10.png. A file with several frames gives an image for each."""
    report.takes(*OPTIONS, "colour", *["folders"] * (len({file.parent for file in files}) > 1))
    files, size = sorted((file.absolute() for file in files), key=natural_order), report.options.size
    images: list[np.ndarray] = []
    names: list[str] = []
    folders: list[str] = []
    parents = list(dict.fromkeys(file.parent for file in files))
    kinds = dict(zip(parents, short_names(parents, lambda path: path), strict=True))
    for done, (file, name) in enumerate(zip(files, short_names(files), strict=True)):
        for frame, image in frames(file, len(images) + len(files) - done, report):
            progress.report("Reading images", done, len(files))
            images.append(adjusted(image, 1.0, report))
            names.append(f"{name}{frame}")
            folders.append(kinds[file.parent])
            if not size and images[-1].shape != images[0].shape:
                sizes = [" × ".join(map(str, each.shape[1::-1])) for each in (images[-1], images[0])]
                raise InputError(
                    f"{file.name} is {sizes[0]} pixels, but {files[0].name} is {sizes[1]}. "
                    f"Give a size to read them all at.",
                    "size",
                )
    scaled = max(image.max() for image in images) <= 1 and min(image.min() for image in images) >= 0
    levels = f"{'red, green and blue' if report.options.colour else 'grey'} from 0 (black) to 1 (white), on white"
    report.found["pixels"] = levels if scaled else "32 bits deep, beyond 0 to 1"
    table = finished(np.stack(images), names, report)
    if not report.options.folders:
        return table
    return replace(table.with_labels("folder", folders), image_shape=table.image_shape)


def table_of_stack(stack: np.ndarray, names: Sequence[str], report: ReadReport) -> Table:
    """An array keeps its own scale, so white is 1 or its largest value."""
    report.takes(*OPTIONS)
    check_size(report, len(stack), report.options.size or stack.shape[2:0:-1], stack.ndim == 4)
    white = float(np.nanmax(stack, initial=1))
    return finished(np.stack([adjusted(image, white, report) for image in stack.astype(float)]), names, report)


def check_size(report: ReadReport, count: int, size: Sequence[int], colour: bool) -> None:
    (width, height), channels = size, 3 if colour else 1
    if channels * width * height > limits.MOST_COLUMNS or channels * count * width * height > limits.MOST_CELLS:
        raise InputError(
            f"{report.source} has {plural(count, 'image')} of {width:,} × {height:,} pixels. cogsim takes "
            f"{limits.MOST_COLUMNS // channels:,} pixels an image, and {limits.MOST_CELLS // channels:,} in all. "
            "Read with a smaller size.",
            "size",
        )


def natural_order(file: PurePath) -> tuple[list[str | int], str]:
    """The same on every system, however it stores accents and lists a folder."""
    name = printable(file.as_posix())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", name.lower()))], name


def short_names(
    files: Sequence[PurePath], bare: Callable[[PurePath], PurePath] = lambda path: path.with_suffix("")
) -> list[str]:
    """As little of each path as tells them apart. They need not be on one drive."""
    levels = zip(*(file.parent.parts for file in files), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
    paths = [type(file)(*file.parts[shared:]) for file in files]
    forms = [[bare(path).name for path in paths], [bare(path).as_posix() for path in paths]]
    names = next((names for names in forms if len(set(names)) == len(names)), [path.as_posix() for path in paths])
    return list(map(printable, names))


def frames(file: Path, count: int, report: ReadReport) -> Iterator[tuple[str, np.ndarray]]:
    """Each with what to add to its name. `count` is the number of images in all, if no later file has several."""
    from PIL import Image, ImageOps

    with file.open("rb") as stream, parsing(file.name, "an image"):
        with ignoring_warnings():  # of a size that is refused below
            try:
                image = Image.open(stream, formats=FORMATS)
            except Image.UnidentifiedImageError:
                raise ValueError(f"it is damaged, or none of {', '.join(FORMATS)}") from None
            except Image.DecompressionBombError as error:
                raise too_large(file, f"over {2 * (Image.MAX_IMAGE_PIXELS or 0):,}") from error
        several = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)  # a camera's others are previews
        for index in range(several):
            image.seek(index)
            if image.width * image.height > limits.MOST_PIXELS:
                raise too_large(file, f"{image.width:,} × {image.height:,}")
            check_size(report, count + several - 1, report.options.size or image.size, report.options.colour)
            ImageOps.exif_transpose(image, in_place=True)
            yield f" frame {index + 1}" if several > 1 else "", levels_of(image, report.options.colour)


def too_large(file: Path, size: str) -> InputError:
    return InputError(
        f"{file.name} is {size} pixels, and cogsim opens images of up to {limits.MOST_PIXELS:,}. "
        f"Shrink it in an image editor."
    )


def levels_of(image: Any, colour: bool) -> np.ndarray:
    from PIL import Image

    if colour and image.mode[0] in "FI":
        return np.dstack([levels_of(image, False)] * 3)
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):  # 32 bits have no agreed white
        return np.asarray(image, dtype=float)
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8
        levels = np.asarray(image)
        if image.format == "TIFF" and image.tag_v2.get(PHOTOMETRIC) == WHITE_IS_ZERO:  # Pillow inverts only 8 bits
            levels = 65535 - levels
        return np.where(levels == image.info.get("transparency", -1), 1.0, levels / 65535)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB" if colour else "L")) / 255


def adjusted(image: np.ndarray, white: float, report: ReadReport) -> np.ndarray:
    options = report.options
    if options.invert:
        image = white - image
    if options.threshold is not None:
        image = np.where(np.isnan(image), np.nan, image > options.threshold)
    return resized(image, options.size, binary=options.threshold is not None) if options.size else image


def finished(pixels: np.ndarray, names: Sequence[str], report: ReadReport) -> Table:
    options, (height, width) = report.options, pixels.shape[1:3]
    report.found |= {"size": [width, height], "invert": options.invert, "threshold": options.threshold}
    if not options.size and width * height > LARGE:
        report.doubts.append(
            f"At {width} × {height} pixels, sampling is slow. A smaller size is quicker (option size)."
        )
    if not options.invert and MOSTLY < np.mean(pixels == 1) < 1:
        report.doubts.append("Features explain the white, and most pixels are white. To model the ink, invert them.")
    if not np.ptp(np.nan_to_num(pixels)):
        report.doubts.append(f"Every pixel came out as {pixels.flat[0]:g}. Transparent ones count as white.")
    return replace(from_images(pixels, names, report.source), reading=report.reading())
