"""Where a file keeps its recipe: attached to a PDF, or as text in an SVG's description or a PNG's own chunk."""

import base64
import io
from pathlib import Path

from cogsim.figures.page import FORMATS

ATTACHMENT = "cogsim-recipe.zip"
PREFIX = "cogsim recipe, base64: "
KEYS = {"svg": "Description", "png": "cogsim"}


def metadata(kind: str, recipe: bytes) -> dict[str, str]:
    return {KEYS[kind]: PREFIX + base64.b64encode(recipe).decode()} if recipe and kind in KEYS else {}


def attached(pdf: bytes, recipe: bytes) -> bytes:
    from pypdf import PdfWriter

    writer, content = PdfWriter(clone_from=io.BytesIO(pdf)), io.BytesIO()
    writer.pdf_header = pdf[: pdf.index(b"\n")]
    writer.add_attachment(ATTACHMENT, recipe)
    writer.write(content)
    return content.getvalue()


def is_figure(path: Path) -> bool:
    return path.suffix.lower().removeprefix(".") in FORMATS


def is_exported(path: Path) -> bool:
    """A PNG with no recipe is an image of stimuli."""
    try:
        return is_figure(path) and (path.suffix.lower() != ".png" or bool(recipe_in(path)))
    except Exception:  # the reader of images will say what is wrong with it
        return False


def recipe_in(path: Path) -> bytes:
    """Empty if it has none. The libraries may raise anything on a damaged file."""
    if path.suffix.lower() == ".pdf":
        from pypdf import PdfReader

        return next(iter(PdfReader(path).attachments.get(ATTACHMENT, ())), b"")
    if path.suffix.lower() == ".png":
        from PIL import Image

        with Image.open(path) as image:
            texts = [str(image.info.get(KEYS["png"], ""))]
    else:
        from xml.etree import ElementTree

        texts = [each.text or "" for each in ElementTree.parse(path).iterfind(".//{*}description")]
    return next((base64.b64decode(text.strip().removeprefix(PREFIX)) for text in texts if PREFIX in text), b"")
