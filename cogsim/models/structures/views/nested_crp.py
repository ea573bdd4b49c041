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
from cogsim.models.structures.nested_crp_sampler import NOT_IN_TREE, ChainState, NestedCRPSampler, TopicTree

NestedCRPScene = Scene[NestedCRPSampler, ChainState]

MAX_LEAVES = 14
MAX_LEAVES_FOR_TWO_LINES = 8  # with no more leaves than this, each node has room for two lines of words
EMPTY_TREE_MESSAGE = "The tree is empty. Step or Play, and it grows."
NO_BREAK_SPACE = "\u00a0"
LETTERS_PER_LINE = 16  # in one line of a node's words


def node_tone(taxonomy: TopicTree, node: int) -> Tone:
    """Return the colour of a node: its own if it is a leaf, and otherwise a muted one."""
    return node if node in taxonomy.paths[:, -1] else "muted"


def wrapped_words(
    x: float, y: float, words: list[str], among: Sequence[str], two_lines: bool, tone: Tone = "ink"
) -> Text:
    """Return a text centred at (x, y), with as many of the words as fit on one line or two.

    A long word is shortened in a way that tells it from the others in `among`. Every line is padded to the same length,
    so that all nodes have the same size of type.
    """
    max_lines = 2 if two_lines else 1
    max_word_length = LETTERS_PER_LINE if two_lines else LETTERS_PER_LINE - 4
    unbreakable = [shortened(word, max_word_length, among).replace(" ", NO_BREAK_SPACE) for word in words]
    wrapped = wrap(" ".join(unbreakable), LETTERS_PER_LINE, break_on_hyphens=False)
    lines = [line.center(LETTERS_PER_LINE, NO_BREAK_SPACE) for line in wrapped[:max_lines]]
    heights = y + 0.4 * (np.arange(len(lines)) - (len(lines) - 1) / 2)
    return Text(np.full(len(lines), x), heights, lines, max_size=(0.92, 0.85 / max_lines), tone=tone)


def node_heights(paths: list[tuple[int, ...]]) -> dict[tuple[int, ...], float]:
    """Return the vertical position of each node in a drawing of the tree that gives each of these paths its own row.

    A node is placed at the mean row of its leaves. Its key in the result is its path from the root.
    """
    rows: dict[tuple[int, ...], list[int]] = {}
    for row, path in enumerate(paths):
        for level in range(len(path)):
            rows.setdefault(path[: level + 1], []).append(row)
    return {path_to_node: float(np.mean(its_rows)) for path_to_node, its_rows in rows.items()}


def tree(scene: NestedCRPScene) -> Figure:
    """Draw the current tree from left to right, with each node's top words, and each leaf's items beside it.

    The path of the item in view is highlighted. If there are too many leaves, its leaf and the largest are drawn.
    """
    topic_tree = scene.algorithm.topic_tree(scene.state)
    data = scene.algorithm.data
    depth = topic_tree.paths.shape[1]
    all_paths = topic_tree.distinct_paths()
    path_in_view = tuple(topic_tree.paths[min(scene.row_in_view, len(data) - 1)].tolist())
    by_priority = sorted(all_paths, key=lambda path: (path != path_in_view, -topic_tree.document_counts[path[-1]]))
    shown_paths = sorted(by_priority[:MAX_LEAVES])
    row_count = max(len(shown_paths), 6)
    two_lines = row_count <= MAX_LEAVES_FOR_TWO_LINES

    marks: list[Mark] = []
    heights = node_heights(shown_paths)
    for path_to_node, y in heights.items():
        node = path_to_node[-1]
        x = len(path_to_node) - 1
        is_highlighted = path_in_view[: len(path_to_node)] == path_to_node
        box = boxes(x + 0.06, y - 0.42, x + 0.94, y + 0.42)
        marks.append(Shapes(box, 0.2, is_highlighted, tone=node_tone(topic_tree, node)))
        words = [f"{node + 1}:", *topic_tree.commonest_words(node, 6)]
        marks.append(wrapped_words(x + 0.5, y, words, topic_tree.corpus.vocabulary, two_lines))
        if len(path_to_node) > 1:
            parent_y = heights[path_to_node[:-1]]
            elbow = np.array([x - 0.06, x, x, x + 0.06]), np.array([parent_y, parent_y, y, y])
            marks.append(Line(*elbow, 2 if is_highlighted else 1, tone="focus" if is_highlighted else "muted"))
    for row, path in enumerate(shown_paths):
        members = np.flatnonzero(topic_tree.paths[:, -1] == path[-1])
        if data.row_names[members[0]].isdigit():  # the documents have only numbers for names
            names = [plural(len(members), "document")]
        else:
            names = [f"({len(members)})", *(data.row_names[item] for item in members[:9])]
        marks.append(wrapped_words(depth + 0.47, row, names, data.row_names, two_lines, "muted"))
        marks.append(item_areas(members[:1], depth - 0.94, row - 0.42, depth + 0.94, row + 0.42))
    if not shown_paths:
        marks.append(Text(np.array([(depth + 1) / 2]), np.array([-0.5]), [EMPTY_TREE_MESSAGE], tone="muted"))

    margin = (row_count - len(shown_paths)) / 2
    axes = Axis("", (0, depth + 1)), Axis("", (len(shown_paths) + margin - 0.45, -0.55 - margin))
    caption = scene.caption
    if hidden := len(all_paths) - len(shown_paths):
        caption += f"; {hidden} leaves not shown"
    return Figure("Tree", *axes, marks, caption, names=data.row_names)


def node_name(node: int) -> str:
    return f"node {node + 1}" if node else "root"


def words_by_node(scene: NestedCRPScene) -> Figure:
    """Draw the commonest words of each node in the current tree, beginning with the nodes that have most documents."""
    topic_tree = scene.algorithm.topic_tree(scene.state)
    title = f"Top {topic_tree.corpus.noun}s"
    levels = {node: level for path in topic_tree.distinct_paths() for level, node in enumerate(path)}
    if not levels:
        return replace(message_figure(EMPTY_TREE_MESSAGE), title=title, caption=scene.caption)
    documents = topic_tree.document_counts
    lists = [
        WordList(
            node_name(node), plural(documents[node], "item"), topic_tree.word_counts[node], node_tone(topic_tree, node)
        )
        for node in sorted(levels, key=lambda node: (-documents[node], levels[node]))
    ]
    return word_lists_figure(topic_tree.corpus, lists, title, scene.caption)


def item_path(scene: NestedCRPScene) -> Figure:
    """Draw which of one document's words are at each node of its path through the tree.

    The document is the one that the user selected, or else the one that the sampler last updated.
    """
    topic_tree = scene.algorithm.topic_tree(scene.state)
    corpus = topic_tree.corpus
    item = min(scene.row_in_view, len(topic_tree.paths) - 1)
    its_levels = np.where(corpus.token_documents == item, topic_tree.levels.astype(int), -1)  # -1 is not counted
    word_counts = topic_word_counts(corpus, its_levels, topic_tree.paths.shape[1])
    lists = []
    for level, node in enumerate(topic_tree.paths[item].tolist()):
        size = plural(int(word_counts[level].sum()), corpus.noun)
        if node == NOT_IN_TREE:
            lists.append(WordList(f"level {level + 1}", size, word_counts[level], "muted"))
        else:
            lists.append(WordList(node_name(node), size, word_counts[level], node_tone(topic_tree, node)))
    caption = f"Of {shortened(corpus.name(item), among=corpus.documents.row_names)}. {scene.caption}"
    return word_lists_figure(corpus, lists, "One item's path", caption)


def number_of_leaves(scene: NestedCRPScene) -> Figure:
    """Draw the posterior distribution of the number of leaves."""
    return count_figure(scene, "leaves", len(scene.algorithm.topic_tree(scene.state).distinct_paths()))
