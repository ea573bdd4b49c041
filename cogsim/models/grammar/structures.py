"""The grammar of matrix structures: its production rules, and how a structure is written (Grosse et al. 2012).

G is a Gaussian matrix, M assigns each row to one cluster, and B gives each row binary features. C takes a cumulative
sum down the rows, which makes a random walk. A prime (') transposes. A structure is either one of these letters, or the
product of two structures plus Gaussian noise.
"""

from collections.abc import Iterator
from typing import NamedTuple

PRODUCTION_RULES = {  # each key (left, right) is the rule G → left × right + G
    ("G", "G"): "low rank",
    ("M", "G"): "clusters of rows",
    ("G", "M"): "clusters of columns",
    ("B", "G"): "binary features of rows",
    ("G", "B"): "binary features of columns",
    ("C", "G"): "a walk down the rows",
    ("G", "C"): "a walk along the columns",
}
STRUCTURE_NAMES = {  # where two formulas have the same name, the first is the usual way to write it
    "G": "no structure",
    "M(GM' + G) + G": "co-clustering",
    "(MG + G)M' + G": "co-clustering",
    "B(GB' + G) + G": "binary matrix factorisation",
    "(BG + G)B' + G": "binary matrix factorisation",
    "(CG + G)G + G": "linear dynamics down the rows",
    "G(GC' + G) + G": "linear dynamics along the columns",
}


class MatrixProduct(NamedTuple):
    """The structure left × right + Gaussian noise. M, B or C on the right stands for its transpose."""

    left: "Structure"
    right: "Structure"


Structure = str | MatrixProduct


def formula_of(structure: Structure) -> str:
    """Return a structure in the grammar's notation, such as "M(GM' + G) + G"."""
    if isinstance(structure, str):
        return structure
    left, right = (factor if isinstance(factor, str) else f"({formula_of(factor)})" for factor in structure)
    if right in ("M", "B", "C"):
        right += "'"
    return f"{left}{right} + G"


def name_of_structure(structure: Structure) -> str:
    """Return a structure's usual name, such as "co-clustering", or an empty string if it has none."""
    return STRUCTURE_NAMES.get(formula_of(structure)) or PRODUCTION_RULES.get(structure, "")  # type: ignore[arg-type]


def transposed(structure: Structure) -> Structure:
    """Return the structure of the transposed matrix, in which rows and columns swap roles."""
    return (
        structure
        if isinstance(structure, str)
        else MatrixProduct(transposed(structure.right), transposed(structure.left))
    )


def expansions(structure: Structure, ordered_rows: bool = True, ordered_columns: bool = True) -> Iterator[Structure]:
    """Yield every structure that results from applying one production rule to one G of `structure`.

    A G that is additive noise, or the steps of a random walk, is never expanded. `ordered_rows` and `ordered_columns`
    say whether those axes are the data's own. A latent axis has no order, so no walk can run along it.
    """
    if structure == "G":
        for left_letter, right_letter in PRODUCTION_RULES:
            if (ordered_rows or left_letter != "C") and (ordered_columns or right_letter != "C"):
                yield MatrixProduct(left_letter, right_letter)
    elif isinstance(structure, MatrixProduct) and "C" not in structure:
        # Within a low-rank product, making a factor low-rank would only give a product of lower rank, so it is skipped.
        has_discrete_factor = "M" in structure or "B" in structure
        for left in expansions(structure.left, ordered_rows, False):
            if has_discrete_factor or left != ("G", "G"):
                yield MatrixProduct(left, structure.right)
        for right in expansions(structure.right, False, ordered_columns):
            if has_discrete_factor or right != ("G", "G"):
                yield MatrixProduct(structure.left, right)
