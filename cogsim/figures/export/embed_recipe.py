"""Putting a recipe into a saved figure, and getting it out again.

A PDF holds it as an attachment. An SVG holds it as base64 text in its description, and a PNG in a text chunk.
"""

import base64
import io
from pathlib import Path

from cogsim.figures.page import FORMATS

ATTACHMENT = "cogsim-recipe.zip"
PREFIX = "cogsim recipe, base64: "
METADATA_KEYS = {"svg": "Description", "png": "cogsim"}


def metadata(file_format: str, recipe: bytes) -> dict[str, str]:
    """Return the metadata that embeds a recipe in an SVG or PNG file. It is empty for a PDF, or with no recipe."""
    return (
        {METADATA_KEYS[file_format]: PREFIX + base64.b64encode(recipe).decode()}
        if recipe and file_format in METADATA_KEYS
        else {}
    )


def pdf_with_recipe(pdf: bytes, recipe: bytes) -> bytes:
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(pdf))
    content = io.BytesIO()
    writer.pdf_header = pdf[: pdf.index(b"\n")]
    writer.add_attachment(ATTACHMENT, recipe)
    writer.write(content)
    return content.getvalue()


def has_figure_suffix(path: Path) -> bool:
    return path.suffix.lower().removeprefix(".") in FORMATS


def is_exported_figure(path: Path) -> bool:
    """Return whether to open a file as an exported figure. A PNG with no recipe is taken for an image of stimuli."""
    try:
        return has_figure_suffix(path) and (path.suffix.lower() != ".png" or bool(recipe_in(path)))
    except Exception:  # the reader of images will say what is wrong with it
        return False


def recipe_in(path: Path) -> bytes:
    """Return the recipe in a PDF, PNG or SVG file, or b'' if it has none. A damaged file may raise any exception."""
    if path.suffix.lower() == ".pdf":
        from pypdf import PdfReader

        return next(iter(PdfReader(path).attachments.get(ATTACHMENT, ())), b"")
    if path.suffix.lower() == ".png":
        from PIL import Image

        with Image.open(path) as image:
            texts = [str(image.info.get(METADATA_KEYS["png"], ""))]
    else:
        from xml.etree import ElementTree

        texts = [each.text or "" for each in ElementTree.parse(path).iterfind(".//{*}description")]
    return next((base64.b64decode(text.strip().removeprefix(PREFIX)) for text in texts if PREFIX in text), b"")
