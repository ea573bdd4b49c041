"""The table of keys in docs/window.md, made from the window's table of actions."""

from pathlib import Path

from cogsim.ui.shell.actions import ACTIONS, ActionRow, SubmenuRow

PAGE = Path(__file__).parents[2] / "docs" / "window.md"
START = "<!-- The table of keys is written by: python -m tests.generated keys -->"
END = "<!-- End of the table of keys -->"
KEY_NAMES = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓", "PgUp": "Page Up", "PgDown": "Page Down"}


def keys_of(row):
    """Return the keys that a row of the table of actions declares, as Qt spells them."""
    if row is None or isinstance(row, SubmenuRow):
        return ()
    if isinstance(row, ActionRow):
        return (row.key,) if row.key else ()
    return row.keys


def key_for_readers(key):
    """Return a key as the manual writes it, such as Shift+→ for Shift+Right."""
    if key in ("[", "]"):
        return f"`{key}`"
    return "+".join(KEY_NAMES.get(part, part) for part in key.split("+"))


def table():
    """Return a Markdown table with a line for each action that has a key, in the order of the menus."""
    lines = ["| Where | Action | Key | What it does |", "|---|---|---|---|"]
    for menu, rows in ACTIONS.items():
        for row in filter(keys_of, rows):
            where = menu.replace("&", "") or row.when
            text = row.text.replace("&", "").removesuffix("…")
            keys = ", ".join(map(key_for_readers, keys_of(row)))
            lines.append(f"| {where} | {text} | {keys} | {row.help} |")
    return "\n".join(lines)


def updated_page():
    """Return the text of docs/window.md with an up-to-date table of keys between its two markers."""
    before, rest = PAGE.read_text(encoding="utf-8").split(START)
    _, after = rest.split(END)
    return f"{before}{START}\n\n{table()}\n\n{END}{after}"
