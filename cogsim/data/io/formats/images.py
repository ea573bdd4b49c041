"""Reading images, as levels from 0 (black) to 1 (white). They are inverted, thresholded and resized, in that order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from cogsim import progress
from cogsim.data import limits
from cogsim.data.cells import natural_order
from cogsim.data.io.report import ReadReport, translating_parse_errors
from cogsim.data.resizing import resized
from cogsim.data.table import Table, from_images
from cogsim.errors import InputError, plural
from cogsim.files import printable_name
from cogsim.silencing import ignoring_warnings

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".ppm", ".webp")
# Pillow detects a format from the content, not the suffix, and without this list it would run PostScript files.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "PPM", "WEBP")
OPTIONS = ("size", "invert", "threshold")
LARGE_IMAGE_PIXELS = 64 * 64  # with larger images, a sampler's sweep is too slow to watch
PHOTOMETRIC = 262  # the TIFF tag that says how to interpret the levels
WHITE_IS_ZERO = 0  # one of that tag's values
MOSTLY_WHITE_FRACTION = 0.75  # if more of the pixels are white, the user is advised to invert the images


def read_files(files: Sequence[Path], report: ReadReport) -> Table:
    """Read image files as a table with one row for each image, in natural order (2.png before 10.png).

    A file with several frames gives an image for each frame.
    """
    report.accept_options(*OPTIONS, "colour")
    if len({file.parent for file in files}) > 1:
        report.accept_options("folders")
    files = sorted((file.absolute() for file in files), key=file_order)
    images: list[np.ndarray] = []
    names: list[str] = []
    folders: list[str] = []
    parents = list(dict.fromkeys(file.parent for file in files))
    folder_names = dict(zip(parents, short_names(parents, lambda path: path), strict=True))
    for done, (file, name) in enumerate(zip(files, short_names(files), strict=True)):
        for frame, image in frames(file, len(images) + len(files) - done, report):
            progress.report("Reading images", done, len(files))
            images.append(adjusted(image, 1.0, report))
            names.append(f"{name}{frame}")
            folders.append(folder_names[file.parent])
            if not report.options.size and images[-1].shape != images[0].shape:
                sizes = [" × ".join(map(str, each.shape[1::-1])) for each in (images[-1], images[0])]
                raise InputError(
                    f"{file.name} is {sizes[0]} pixels, but {files[0].name} is {sizes[1]}. "
                    f"Give a size to read them all at.",
                    "size",
                )
    scaled = max(image.max() for image in images) <= 1 and min(image.min() for image in images) >= 0
    levels = f"{'red, green and blue' if report.options.colour else 'grey'} from 0 (black) to 1 (white), on white"
    report.found["pixels"] = levels if scaled else "32 bits deep, beyond 0 to 1"
    table = table_of_images(np.stack(images), names, report)
    if not report.options.folders:
        return table
    return replace(table.with_labels("folder", folders), image_shape=table.image_shape)


def table_of_stack(stack: np.ndarray, names: Sequence[str], report: ReadReport) -> Table:
    """Return a table from an array of images × height × width (× 3 for colour), applying the image options.

    The array keeps its own scale, so white is taken to be its largest value, or 1 if that is larger.
    """
    report.accept_options(*OPTIONS)
    check_size(report, len(stack), report.options.size or stack.shape[2:0:-1], stack.ndim == 4)
    white = float(np.nanmax(stack, initial=1))
    return table_of_images(np.stack([adjusted(image, white, report) for image in stack.astype(float)]), names, report)


def check_size(report: ReadReport, count: int, size: Sequence[int], colour: bool) -> None:
    """Raise an InputError if `count` images of this `size`, a width and a height, would make too large a table."""
    width, height = size
    channels = 3 if colour else 1
    if channels * width * height > limits.MAX_COLUMNS or channels * count * width * height > limits.MAX_CELLS:
        raise InputError(
            f"{report.source} has {plural(count, 'image')} of {width:,} × {height:,} pixels. cogsim takes "
            f"{limits.MAX_COLUMNS // channels:,} pixels an image, and {limits.MAX_CELLS // channels:,} in all. "
            "Read with a smaller size.",
            "size",
        )


def file_order(file: PurePath) -> tuple[list[str | int], str]:
    """Return a key that sorts paths in natural order, alike on every system, however it stores accents."""
    return natural_order(printable_name(file.as_posix()))


def short_names(
    files: Sequence[PurePath], shorten: Callable[[PurePath], PurePath] = lambda path: path.with_suffix("")
) -> list[str]:
    """Return a distinct name for each file, using as little of the paths as will tell them apart.

    `shorten` is applied to each path first, and by default drops its suffix. The files need not be on one drive.
    """
    levels = zip(*(file.parent.parts for file in files), strict=False)
    shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))
    paths = [type(file)(*file.parts[shared:]) for file in files]
    forms = [[shorten(path).name for path in paths], [shorten(path).as_posix() for path in paths]]
    names = next((names for names in forms if len(set(names)) == len(names)), [path.as_posix() for path in paths])
    return list(map(printable_name, names))


def frames(file: Path, count: int, report: ReadReport) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each frame of an image file, as a suffix for its name (such as " frame 2") and its pixels.

    `count`, for the check on size, is the total number of images if this file and every later one has one frame.
    """
    from PIL import Image, ImageOps

    with file.open("rb") as stream, translating_parse_errors(file.name, "an image"):
        with ignoring_warnings():  # Pillow warns of very large images, which are refused below
            try:
                image = Image.open(stream, formats=FORMATS)
            except Image.UnidentifiedImageError:
                raise ValueError(f"it is damaged, or none of {', '.join(FORMATS)}") from None
            except Image.DecompressionBombError as error:
                raise too_large_error(file, f"over {2 * (Image.MAX_IMAGE_PIXELS or 0):,}") from error
        # In a camera's MPO file, the frames after the first are only previews.
        frame_count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        for index in range(frame_count):
            image.seek(index)
            if image.width * image.height > limits.MAX_PIXELS:
                raise too_large_error(file, f"{image.width:,} × {image.height:,}")
            check_size(report, count + frame_count - 1, report.options.size or image.size, report.options.colour)
            ImageOps.exif_transpose(image, in_place=True)
            yield f" frame {index + 1}" if frame_count > 1 else "", pixel_levels(image, report.options.colour)


def too_large_error(file: Path, size: str) -> InputError:
    return InputError(
        f"{file.name} is {size} pixels, and cogsim opens images of up to {limits.MAX_PIXELS:,}. "
        f"Shrink it in an image editor."
    )


def pixel_levels(image: Any, colour: bool) -> np.ndarray:
    """Return a Pillow image's pixels from 0 (black) to 1 (white), with transparent ones as white.

    The result is height × width and, if `colour` is true, × 3. An image of 32 bits keeps its own scale.
    """
    from PIL import Image

    if colour and image.mode[0] in "FI":
        return np.dstack([pixel_levels(image, False)] * 3)
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):  # no standard level is white in 32 bits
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
    """Return an image inverted, thresholded and resized as the options ask. `white` is the level that inverts to 0."""
    options = report.options
    if options.invert:
        image = white - image
    if options.threshold is not None:
        image = np.where(np.isnan(image), np.nan, image > options.threshold)
    return resized(image, options.size, binary=options.threshold is not None) if options.size else image


def table_of_images(pixels: np.ndarray, names: Sequence[str], report: ReadReport) -> Table:
    """Return the table for a stack of adjusted images, with warnings if they are large, mostly white or blank."""
    options = report.options
    height, width = pixels.shape[1:3]
    report.found |= {"size": [width, height], "invert": options.invert, "threshold": options.threshold}
    if not options.size and width * height > LARGE_IMAGE_PIXELS:
        report.doubts.append(
            f"At {width} × {height} pixels, sampling is slow. A smaller size is quicker (option size)."
        )
    if not options.invert and MOSTLY_WHITE_FRACTION < np.mean(pixels == 1) < 1:
        report.doubts.append("Features explain the white, and most pixels are white. To model the ink, invert them.")
    if not np.ptp(np.nan_to_num(pixels)):
        report.doubts.append(f"Every pixel came out as {pixels.flat[0]:g}. Transparent ones count as white.")
    return replace(from_images(pixels, names, report.source), reading=report.reading())
