"""The nested CRP's views: the tree, its nodes' words, and one item's path."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import wrap

import numpy as np

from cogsim.engine.protocol import Scene
from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Shapes, Text, Tone
from cogsim.figures.marks import boxes
from cogsim.figures.short_names import shortened
from cogsim.models.drawing.pictures import message_figure
from cogsim.models.drawing.shared_views import count_figure, item_areas
from cogsim.models.drawing.topics import WordList, topic_word_counts, word_lists_figure
from cogsim.models.structures.nested_crp_sampler import WAITING, Taxonomy

MOST_LEAVES, FEW_LEAVES = 14, 8
EMPTY = "The tree is empty. Step or Play, and it grows."
NO_BREAK = "\u00a0"
LETTERS = 16  # in a line. Among few leaves a node has two


def tone_of(taxonomy: Taxonomy, node: int) -> Tone:
    return node if node in taxonomy.paths[:, -1] else "muted"


def caption_at(x: float, y: float, words: list[str], among: Sequence[str], few: bool, tone: Tone = "ink") -> Text:
    """As many words as fit. Every line is padded alike, so that all nodes have the same size of type."""
    most = 1 + few
    whole = [shortened(word, LETTERS if few else LETTERS - 4, among).replace(" ", NO_BREAK) for word in words]
    lines = [line.center(LETTERS, NO_BREAK) for line in wrap(" ".join(whole), LETTERS, break_on_hyphens=False)[:most]]
    heights = y + 0.4 * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    return Text(np.full(len(lines), x), heights, lines, max_size=(0.92, 0.85 / most), tone=tone)


def tree(scene: Scene) -> Figure:
    """From left to right, with a row for each leaf, and its items last. The path of the item in sight is marked."""
    taxonomy: Taxonomy = scene.algorithm.taxonomy(scene.state)
    data, depth, every = scene.algorithm.data, taxonomy.paths.shape[1], taxonomy.branches()
    here = tuple(taxonomy.paths[min(scene.row_in_view, len(data) - 1)].tolist())
    kept = sorted(sorted(every, key=lambda path: (path != here, -taxonomy.passing[path[-1]]))[:MOST_LEAVES])
    rows: dict[tuple[int, ...], list[int]] = {}
    for row, path in enumerate(kept):
        for level in range(depth):
            rows.setdefault(path[: level + 1], []).append(row)
    heights, marks, count = {trail: float(np.mean(own)) for trail, own in rows.items()}, list[Mark](), max(len(kept), 6)
    for trail, y in heights.items():
        node, x, on_path = trail[-1], len(trail) - 1, here[: len(trail)] == trail
        marks.append(Shapes(boxes(x + 0.06, y - 0.42, x + 0.94, y + 0.42), 0.2, on_path, tone=tone_of(taxonomy, node)))
        words = [f"{node + 1}:", *taxonomy.words(node, 6)]
        marks.append(caption_at(x + 0.5, y, words, taxonomy.corpus.vocabulary, count <= FEW_LEAVES))
        if trail[1:]:
            above = heights[trail[:-1]]
            elbow = np.array([x - 0.06, x, x, x + 0.06]), np.array([above, above, y, y])
            marks.append(Line(*elbow, 2 if on_path else 1, tone="focus" if on_path else "muted"))
    for row, path in enumerate(kept):
        members = np.flatnonzero(taxonomy.paths[:, -1] == path[-1])
        names = [f"({len(members)})", *(data.row_names[item] for item in members[:9])]
        names = [plural(len(members), "document")] if names[1].isdigit() else names
        marks.append(caption_at(depth + 0.47, row, names, data.row_names, count <= FEW_LEAVES, "muted"))
        marks.append(item_areas(members[:1], depth - 0.94, row - 0.42, depth + 0.94, row + 0.42))
    if not kept:
        marks.append(Text(np.array([(depth + 1) / 2]), np.array([-0.5]), [EMPTY], tone="muted"))
    hidden, spare = len(every) - len(kept), (count - len(kept)) / 2
    axes = Axis("", (0, depth + 1)), Axis("", (len(kept) + spare - 0.45, -0.55 - spare))
    caption = scene.caption + f"; {hidden} leaves not shown" * bool(hidden)
    return Figure("Tree", *axes, marks, caption, names=data.row_names)


def name_of(node: int) -> str:
    return f"node {node + 1}" if node else "root"


def nodes(scene: Scene) -> Figure:
    taxonomy: Taxonomy = scene.algorithm.taxonomy(scene.state)
    levels = {node: level for path in taxonomy.branches() for level, node in enumerate(path)}
    passing, title = taxonomy.passing, f"Top {taxonomy.corpus.noun}s"
    if not levels:
        return replace(message_figure(EMPTY), title=title, caption=scene.caption)
    lists = [
        WordList(name_of(node), plural(passing[node], "item"), taxonomy.tallies[node], tone_of(taxonomy, node))
        for node in sorted(levels, key=lambda node: (-passing[node], levels[node]))
    ]
    return word_lists_figure(taxonomy.corpus, lists, title, scene.caption)


def path(scene: Scene) -> Figure:
    """Of the item that is selected, or was last decided on: its own words at each node."""
    taxonomy: Taxonomy = scene.algorithm.taxonomy(scene.state)
    corpus, item = taxonomy.corpus, min(scene.row_in_view, len(taxonomy.paths) - 1)
    own = np.where(corpus.token_documents == item, taxonomy.levels.astype(int), -1)
    tallies, lists = topic_word_counts(corpus, own, taxonomy.paths.shape[1]), []
    for level, node in enumerate(taxonomy.paths[item].tolist()):
        name, tone = (name_of(node), tone_of(taxonomy, node)) if node != WAITING else (f"level {level + 1}", "muted")
        lists.append(WordList(name, plural(int(tallies[level].sum()), corpus.noun), tallies[level], tone))
    return word_lists_figure(
        corpus,
        lists,
        "One item's path",
        f"Of {shortened(corpus.name(item), among=corpus.documents.row_names)}. {scene.caption}",
    )


def count(scene: Scene) -> Figure:
    return count_figure(scene, "leaves", len(scene.algorithm.taxonomy(scene.state).branches()))
