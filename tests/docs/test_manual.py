"""Every command and snippet in the manual runs, and what it says of the project is so."""

import re
import subprocess
import sys
import tomllib

import pytest

from cogsim.cli.commands import COMMANDS
from cogsim.models import REGISTRY
from tests.docs.blocks import PAGES, ROOT, blocks_of, carry_out, commands_in, name_of, write_files
from tests.generated import models_page, screenshots
from tests.harness.cases import long_except

SLOW = ("replications.md", "studies.md", "fitting.md", "export.md", "figures.md", "adding-a-model.md", "tour.md")
UNTIL_IT_HAS_A_RUN = """
import sys
from cogsim.cli import main
from cogsim.ui.shell.window import Window
show = Window.show
def show_and_leave(window):
    window.worker.snapshot_taken.connect(lambda snapshot: snapshot.run and window.leave())
    show(window)
Window.show = show_and_leave
sys.exit(main(sys.argv[1:]))
"""


def run_command(words, site):
    if words[0] in ("pytest", ".ci/run"):  # they are what runs this test
        return
    if words[0] == "NUMBA_DISABLE_JIT=1":  # it needs a debugger's commands, which test_first_start.py gives it
        return
    if words[:3] == ["python", "-m", "tests.benchmarks"]:  # timing is no test, so only the parts' names are tried
        subprocess.run([sys.executable, *words[1:], "--list"], cwd=ROOT, check=True)
    elif words[0] == "cogsim" and not {*words} & COMMANDS.keys():
        ended = subprocess.run([sys.executable, "-c", UNTIL_IT_HAS_A_RUN, *words[1:]], capture_output=True, text=True)
        assert ended.returncode == 0 and "Traceback" not in ended.stderr
    else:
        carry_out(words, site)


RUNNABLE = {name_of(page): page for page in PAGES if {"sh", "python"} & {block.language for block in blocks_of(page)}}


@pytest.mark.parametrize("page", long_except(RUNNABLE, *(RUNNABLE.keys() - {*SLOW})))
def test_the_commands_and_snippets_run_in_order(page, site):
    write_files(page, site.parent)
    names = {"__name__": "reader"}
    for block in (block for block in blocks_of(page) if not block.file):
        assert block.language in ("sh", "python", "text"), "a file needs a title, and a command that uses it"
        if block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
        for words in commands_in(block) if block.language == "sh" else ():
            run_command(words, site)


def test_the_pages_of_models_are_what_their_declarations_give():
    paths = [ROOT / "docs/models.md", *models_page.FOLDER.glob("*.md")]
    written = {path: path.read_text(encoding="utf-8") for path in paths}
    assert written == models_page.pages(), "python -m tests.generated models"
    assert f"[{len(REGISTRY.built_in)} models]" in (ROOT / "README.md").read_text(encoding="utf-8")


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere_and_an_index_lists_the_page(page):
    for file, anchor in re.findall(r"\]\((?!http|try:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_in(target)), f"{file}#{anchor}"
    if page.parent == models_page.FOLDER:
        assert f"({name_of(page)})" in (ROOT / "docs/models.md").read_text(encoding="utf-8")
    elif page != ROOT / "README.md":
        assert f"(docs/{name_of(page)})" in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_pictures_of_the_window_are_generated_shown_and_small():
    sizes = {path.name: path.stat().st_size for path in screenshots.FOLDER.glob("*.png")}
    pages = "".join(
        (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("window.md", "board.md", "figures.md")
    )
    shown = re.findall(r"!\[[^]]+\]\(pictures/([^)]+)\)", pages)
    assert sizes.keys() == screenshots.SCENES.keys() == set(shown), "python -m tests.generated pictures"
    assert max(sizes.values()) < 120_000


def test_the_citation_has_the_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
