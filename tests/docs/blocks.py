"""The fenced blocks of the manual, and carrying them out as a reader would."""

import re
import shlex
import subprocess
import sys
from importlib import invalidate_caches
from pathlib import Path
from typing import NamedTuple

from cogsim.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    file: str  # that it is to be saved as, if any
    text: str


def name_of(page):
    """Return a page's path within docs/, such as models/choice.md, or the README's name."""
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def blocks_of(page):
    return [Block(*found) for found in FENCED.findall(page.read_text(encoding="utf-8"))]


def commands_in(block):
    lines = (shlex.split(line, comments=True) for line in block.text.splitlines())
    return [words[2:] if words[:2] == ["uv", "run"] else words for words in lines if words]


def write_files(page, folder):
    for block in (block for block in blocks_of(page) if block.file):
        (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
        (folder / block.file).write_text(block.text, encoding="utf-8")


def carry_out(words, site):
    """A command. Whatever it installs goes into `site`, and not among the project's own packages."""
    if words[0] == "cogsim":
        assert main(words[1:]) == 0
    else:
        assert words[:3] == ["uv", "pip", "install"], f"no test runs '{shlex.join(words)}'"
        subprocess.run([*words, "--python", sys.executable, "--target", site, "--offline"], check=True)
        invalidate_caches()
