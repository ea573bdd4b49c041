"""The grammar. G is Gaussian, M has one cluster a row, B has binary features, C sums up the rows, and ' transposes."""

from collections.abc import Iterator
from typing import NamedTuple

RULES = {
    ("G", "G"): "low rank",
    ("M", "G"): "clusters of rows",
    ("G", "M"): "clusters of columns",
    ("B", "G"): "binary features of rows",
    ("G", "B"): "binary features of columns",
    ("C", "G"): "a walk down the rows",
    ("G", "C"): "a walk along the columns",
}
NAMES = {  # of two with one name, the first is the usual
    "G": "no structure",
    "M(GM' + G) + G": "co-clustering",
    "(MG + G)M' + G": "co-clustering",
    "B(GB' + G) + G": "binary matrix factorisation",
    "(BG + G)B' + G": "binary matrix factorisation",
    "(CG + G)G + G": "linear dynamics down the rows",
    "G(GC' + G) + G": "linear dynamics along the columns",
}


class Product(NamedTuple):
    """left × right + noise."""

    left: "Structure"
    right: "Structure"


Structure = str | Product


def written(structure: Structure) -> str:
    if isinstance(structure, str):
        return structure
    left, right = (each if isinstance(each, str) else f"({written(each)})" for each in structure)
    return left + right + "'" * (right in ("M", "B", "C")) + " + G"


def in_words(structure: Structure) -> str:
    """Empty, for one that has no name."""
    return NAMES.get(written(structure)) or RULES.get(structure, "")  # type: ignore[arg-type]


def transposed(structure: Structure) -> Structure:
    return structure if isinstance(structure, str) else Product(transposed(structure.right), transposed(structure.left))


def expansions(structure: Structure, rows: bool = True, columns: bool = True) -> Iterator[Structure]:
    """By one rule at one G, but not at noise, nor at a walk's steps.

    `rows` and `columns` say whether those are the data's. Latent ones have no order to walk in.
    """
    if structure == "G":
        yield from (Product(a, b) for a, b in RULES if (rows or a != "C") and (columns or b != "C"))
    elif isinstance(structure, Product) and "C" not in structure:
        plain = not {*structure} & {"M", "B"}  # a factor of low rank would only be a lower rank
        for left in expansions(structure.left, rows, False):
            yield from [Product(left, structure.right)] * (not plain or left != ("G", "G"))
        for right in expansions(structure.right, False, columns):
            yield from [Product(structure.left, right)] * (not plain or right != ("G", "G"))
