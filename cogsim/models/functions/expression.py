"""Kernel expressions such as `rbf(amplitude=2) * periodic(period=1) + linear`. They are parsed, never evaluated."""

import ast
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cogsim.errors import InputError, unknown

ARGUMENTS = {
    "rbf": ("amplitude", "lengthscale"),
    "matern": ("amplitude", "lengthscale", "nu"),
    "rational-quadratic": ("amplitude", "lengthscale", "alpha"),
    "periodic": ("amplitude", "lengthscale", "period"),
    "linear": ("amplitude", "offset", "centre"),
    "polynomial": ("amplitude", "offset", "centre", "degree"),
}
ALIASES = {"rq": "rational-quadratic", "rational_quadratic": "rational-quadratic", "matérn": "matern"}
LONGEST = 2000  # characters
FORM = "Write a sum of products, such as rbf(lengthscale=2) * periodic(period=1) + linear."


@dataclass(frozen=True)
class Factor:
    name: str
    given: dict[str, Any]  # what it does not give, it takes from the parameter of the same name
    ends_term: bool

    @property
    def inherited(self) -> tuple[str, ...]:
        return tuple(name for name in ARGUMENTS[self.name] if name not in self.given)


@lru_cache(maxsize=64)
def parse(expression: str) -> tuple[Factor, ...]:
    """A product has one amplitude: any that it gives, or else the parameter's, on its first factor."""
    text = " ".join(expression.lower().split()).replace("rational-quadratic", "rq").replace("×", "*")
    try:
        tree = ast.parse(text if len(text) <= LONGEST else "", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"Cannot read the kernel '{expression[:80]}'. {FORM}") from error
    factors = []
    for term in operands(tree, ast.Add):
        calls = [call(node) for node in operands(term, ast.Mult)]
        scaled = any("amplitude" in given for _, given in calls)
        for place, (name, given) in enumerate(calls):
            unit = {"amplitude": 1.0} if scaled or place else {}
            factors.append(Factor(name, unit | given, place == len(calls) - 1))
    return tuple(factors)


def operands(node: ast.expr, operator: type[ast.operator]) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, operator):
        return [*operands(node.left, operator), *operands(node.right, operator)]
    return [node]


def call(node: ast.expr) -> tuple[str, dict[str, Any]]:
    function = node.func if isinstance(node, ast.Call) else node
    if not isinstance(function, ast.Name):
        raise InputError(f"'{ast.unparse(node)[:80]}' is not a kernel. {FORM}")
    name = ALIASES.get(function.id, function.id)
    if name not in ARGUMENTS:
        raise unknown("kernel", name, ARGUMENTS)
    if isinstance(node, ast.Call) and node.args:
        raise InputError(f"In the kernel, name each argument of {name}: {', '.join(ARGUMENTS[name])}.")
    given = {}
    for keyword in node.keywords if isinstance(node, ast.Call) else ():
        if keyword.arg not in ARGUMENTS[name]:
            raise unknown(f"argument of the {name} kernel", str(keyword.arg), ARGUMENTS[name])
        if keyword.arg in given:
            raise InputError(f"In the kernel, {name} gives {keyword.arg} twice.")
        given[keyword.arg] = ast.unparse(keyword.value)  # as text, like any parameter that is typed
    return name, given
