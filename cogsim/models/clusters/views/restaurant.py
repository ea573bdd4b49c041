"""A partition drawn as the Chinese restaurant, as in Austerweil, Gershman, Tenenbaum & Griffiths (2015), Fig. 9.2.

Each cluster is a table, and each item is a customer at it. Under each table is the prior probability that the next
customer sits there.
"""

from dataclasses import dataclass

import numpy as np

from cogsim.analysis.partitions import indices_of_largest
from cogsim.engine.protocol import Scene
from cogsim.errors import plural
from cogsim.figures import Axis, Figure, Line, Mark, Points, Shapes, Text
from cogsim.figures.marks import discs
from cogsim.models.clusters.partition import Partition, ShowsPartition
from cogsim.models.clusters.views.scenes import as_algorithm_scene
from cogsim.models.drawing.shared_views import best_grid, focus_rings
from cogsim.parts.partition_priors import ChineseRestaurantProcess

MAX_NAMED = 16  # customers' names are shown only if there are at most this many customers
MAX_NAMED_AT_A_TABLE = 12
MAX_NAME_LENGTH = 5  # and only if no name has more letters than this
MAX_TABLES = 35
MAX_CUSTOMERS = 200  # at one table. More than this could not be told apart
TABLE_RADIUS = 0.22
SEAT_RADIUS = 0.31
LETTER_WIDTH = 0.09  # the width of one letter of a customer's name
LINE_HEIGHT = 0.18  # of the texts under a table
GOLDEN_ANGLE = 2.399963  # in radians


@dataclass(frozen=True)
class TableGrid:
    """Where the restaurant's tables are drawn. The last table is the empty one, which stands for a new cluster."""

    x: np.ndarray  # of each table's centre, as is the next
    y: np.ndarray
    cell_width: float  # of one table with its customers and captions, as is the next
    cell_height: float
    reach: float  # how far above and below a table's centre its customers, and any names, extend
    column_count: int
    row_count: int


def restaurant(scene: Scene[ShowsPartition, object]) -> Figure:
    """Draw the partition as customers around tables, with the probability that the next customer sits at each table."""
    partition = scene.algorithm.partition_to_draw(scene)
    names = scene.algorithm.data.row_names
    sizes = np.bincount(partition.assignment)
    clusters = np.sort(indices_of_largest(sizes, MAX_TABLES))  # those that are drawn
    letters = max(map(len, names[:MAX_NAMED]))
    shows_names = len(names) <= MAX_NAMED and letters <= MAX_NAME_LENGTH
    # Under the CRP a table's weight is its number of customers, which is shown already.
    weights = None if isinstance(partition.prior, ChineseRestaurantProcess) else partition.weights_of_joining(clusters)
    further_height = 0.0 if weights is None else LINE_HEIGHT
    grid = arrange_tables(len(clusters) + 1, letters if shows_names else None, further_height)

    x, y, angles = np.full((3, len(names)), np.nan)  # of each customer. They stay NaN for one who is not drawn
    marks: list[Mark] = []
    for table, k in enumerate(clusters.tolist()):
        customers = np.flatnonzero(partition.assignment == k)
        customers = np.union1d(customers[:MAX_CUSTOMERS], np.intersect1d(customers, scene.items))
        angle, radius = customer_positions(len(customers))
        x[customers] = grid.x[table] + radius * np.sin(angle)
        y[customers] = grid.y[table] + radius * np.cos(angle)
        angles[customers] = angle
        marks.append(Shapes(discs(grid.x[[table]], grid.y[[table]], TABLE_RADIUS), opacity=0.22, tone=k))
    shown = np.flatnonzero(~np.isnan(x))
    outline = discs(grid.x[-1:], grid.y[-1:], TABLE_RADIUS)[0]  # of the empty table
    extent = max(grid.cell_width * grid.column_count, 1.2 * grid.cell_height * grid.row_count)
    dot_size = float(np.clip(75 / extent / np.sqrt(sizes.max(initial=1) + 12), 2, 7))
    marks += [
        Line(np.r_[outline[:, 0], outline[0, 0]], np.r_[outline[:, 1], outline[0, 1]], dashed=True, tone="muted"),
        Points(x[shown], y[shown], partition.assignment[shown], shown, dot_size),
        *table_captions(partition, clusters, grid, weights),
    ]

    rings, *focus_names = focus_rings(as_algorithm_scene(scene), x, y, dot_size + 5, leftward=np.sin(angles) < -1e-9)
    marks.append(rings)
    if shows_names:
        named = shown[sizes[partition.assignment[shown]] <= MAX_NAMED_AT_A_TABLE]
        name_x = x[named] + (0.09 + LETTER_WIDTH * letters / 2) * np.clip(1.5 * np.sin(angles[named]), -1, 1)
        name_y = y[named] + 0.17 * np.cos(angles[named])
        texts = [names[customer] for customer in named]
        marks.append(Text(name_x, name_y, texts, max_size=(LETTER_WIDTH * letters, 0.16), tone="muted"))
    else:
        marks += focus_names

    hidden = np.count_nonzero(sizes) - len(clusters)
    caption = f"{partition.caption}; {hidden} smaller tables not shown" if hidden else partition.caption
    x_axis = Axis("", (-grid.cell_width / 2 - 0.05, grid.cell_width * (grid.column_count - 0.5) + 0.05))
    y_axis = Axis("", (grid.y[-1] - grid.reach - 0.37 - further_height, grid.reach + 0.02))
    return Figure("Restaurant", x_axis, y_axis, marks, caption, square=True, names=names, draggable=True)


def arrange_tables(count: int, name_letters: int | None, further_height: float) -> TableGrid:
    """Lay out this many tables in a grid, with room for customers' names of this length, or for none if it is None.

    `further_height` is any more room that is needed under each table.
    """
    if name_letters is None:
        width, reach = 1.0, 0.46
    else:
        width, reach = 1.05 + 2 * LETTER_WIDTH * name_letters, 0.63
    height = 2 * reach + 0.4 + further_height
    column, row, column_count, row_count = best_grid(count, width / height, 1.4 if further_height else 1.8)
    return TableGrid(width * column, -height * row, width, height, reach, column_count, row_count)


def table_captions(
    partition: Partition, clusters: np.ndarray, grid: TableGrid, weights: np.ndarray | None
) -> list[Mark]:
    """Return the texts of these clusters' tables and the empty one: number, size, any weight, and P(the next joins)."""
    sizes = np.bincount(partition.assignment)[clusters]
    numbers = [*map(str, clusters + 1), ""]
    titles = [*(plural(size, "customer") for size in sizes.tolist()), "a new table"]
    meaning = "Each table is a cluster. P(join) is the prior probability that the next customer sits there."
    probabilities = [
        f"P(join) {probability:.2f}" if probability >= 0.01 else f"P(join) {probability:.1g}"
        for probability in partition.probability_of_joining(clusters)
    ]
    lines = [probabilities]
    if partition.prior and weights is not None:
        lines.insert(0, [f"weight {weight:.3g}" for weight in weights])
        meaning += f" A table weighs {partition.prior.weights}."
    room = (0.9 * grid.cell_width, 0.17)
    return [
        Text(grid.x, grid.y, numbers, max_size=(0.4, 0.3), meaning=meaning),
        Text(grid.x, grid.y - grid.reach - 0.06, titles, max_size=(0.9 * grid.cell_width, 0.19)),
        *(
            Text(grid.x, grid.y - grid.reach - 0.24 - LINE_HEIGHT * index, texts, max_size=room, tone="muted")
            for index, texts in enumerate(lines)
        ),
    ]


def customer_positions(customers: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the angle of each of this many customers around a table, and the distance of each from its centre.

    Up to 20 sit in one ring. Any more are packed in a spiral, like the seeds of a sunflower.
    """
    order = np.arange(customers)
    if customers <= 20:
        return 2 * np.pi * order / customers, np.full(customers, SEAT_RADIUS)
    return GOLDEN_ANGLE * order, TABLE_RADIUS + 0.05 + 0.15 * order / customers
