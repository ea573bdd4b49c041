"""Image files, as grey levels from 0 (black) to 1 (white)."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cogsim import progress
from cogsim.data.table import Table, from_images
from cogsim.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".pbm", ".webp")


def read_folder(folder: Path) -> Table:
    """Every image in the folder and below it, with 2.png before 10.png."""
    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in SUFFIXES and not any(part[0] == "." for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"The folder {folder} holds no images ({', '.join(SUFFIXES)}).")
    return read_images(files, folder.resolve().name)


def read_images(files: Sequence[Path], source: str) -> Table:
    files = sorted(files, key=natural_order)
    images: list[np.ndarray] = []
    for file in files:
        progress.report("Reading images", len(images), len(files))
        images.append(grey_levels(file))
        if images[-1].shape != images[0].shape:
            sizes = [" × ".join(map(str, image.shape[::-1])) for image in (images[-1], images[0])]
            raise InputError(f"{file.name} is {sizes[0]} pixels, but {files[0].name} is {sizes[1]}. Use one size.")
    names = [file.stem for file in files]
    if len(set(names)) < len(names):
        names = [f"{file.parent.name}/{file.name}" for file in files]
    table = from_images(np.stack(images), names, source)
    return replace(table, reading={"pixels": "grey, from 0 (black) to 1 (white), on a white background"})


def natural_order(file: Path) -> list[str | int]:
    pieces = re.split(r"(\d+)", file.as_posix().lower())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]


def grey_levels(file: Path) -> np.ndarray:
    from PIL import Image, ImageOps

    try:
        with Image.open(file) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8
                return np.asarray(image) / 65535
            if image.mode == "F":
                return np.asarray(image, dtype=float)
            paper = Image.new("RGBA", image.size, "white")
            return np.asarray(Image.alpha_composite(paper, image.convert("RGBA")).convert("L")) / 255
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{file.name} cannot be read as an image: {error}.") from error
