"""Putting a recipe, which is the data needed to make a figure again, into the saved figure, and reading it back.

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
    """Return the SVG or PNG metadata that embeds `recipe`, the data needed to make the figure again.

    It is empty for a PDF, or if `recipe` is empty.
    """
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
    """Return whether to open a file as a figure that cogsim saved, rather than as data.

    A PDF or SVG always is. A PNG is only if it embeds the data to make it again, and otherwise it is taken for an image
    of stimuli.
    """
    try:
        return has_figure_suffix(path) and (path.suffix.lower() != ".png" or bool(recipe_in(path)))
    except Exception:  # the reader of images will say what is wrong with it
        return False


def recipe_in(path: Path) -> bytes:
    """Return the data embedded in a saved PDF, PNG or SVG for making the figure again, or b'' if there are none.

    A damaged file may raise any exception.
    """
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
