"""Reading and writing kernel expressions, such as `rbf(amplitude=2) * periodic(period=1) + linear`.

An expression is a sum of terms, and each term is a product of factors. Python's parser reads the text, but it is never
evaluated. The kernels' formulas are computed in compiled/priors/gp_covariance.py.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cogsim.engine.params import as_text
from cogsim.errors import InputError, unknown_name_error

KERNEL_ARGUMENTS = {
    "rbf": ("amplitude", "lengthscale"),
    "matern": ("amplitude", "lengthscale", "nu"),
    "rational-quadratic": ("amplitude", "lengthscale", "alpha"),
    "periodic": ("amplitude", "lengthscale", "period"),
    "linear": ("amplitude", "offset", "centre"),
    "polynomial": ("amplitude", "offset", "centre", "degree"),
}
ALIASES = {"rq": "rational-quadratic", "rational_quadratic": "rational-quadratic", "matérn": "matern"}
MAX_CHARACTERS = 2000
SYNTAX_HINT = "Write a sum of products, such as rbf(lengthscale=2) * periodic(period=1) + linear."


@dataclass(frozen=True)
class KernelFactor:
    """One named kernel within a sum of products, such as `periodic(period=1)`."""

    name: str
    arguments: dict[str, Any]  # those that the expression sets; any other comes from the model's parameter of that name
    ends_term: bool  # True for the last factor of a product

    @property
    def inherited_arguments(self) -> tuple[str, ...]:
        """The names of the arguments that this factor leaves out, and so takes from the model's parameters."""
        return tuple(name for name in KERNEL_ARGUMENTS[self.name] if name not in self.arguments)


@lru_cache(maxsize=64)
def parse_kernel(expression: str) -> tuple[KernelFactor, ...]:
    """Return the factors of a kernel expression in the order written, or raise `InputError` if it is not valid.

    A product has only one amplitude. If the expression gives none, the product's first factor takes the model's
    `amplitude` parameter. Every other factor that gives none gets an amplitude of 1.
    """
    text = " ".join(expression.lower().split()).replace("rational-quadratic", "rq").replace("×", "*")
    try:
        tree = ast.parse(text if len(text) <= MAX_CHARACTERS else "", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"Cannot read the kernel '{expression[:80]}'. {SYNTAX_HINT}") from error
    factors = []
    for term in operands(tree, ast.Add):
        calls = [parse_kernel_call(node) for node in operands(term, ast.Mult)]
        gives_amplitude = any("amplitude" in arguments for _, arguments in calls)
        for index, (name, arguments) in enumerate(calls):
            defaults = {"amplitude": 1.0} if gives_amplitude or index > 0 else {}
            factors.append(KernelFactor(name, defaults | arguments, index == len(calls) - 1))
    return tuple(factors)


def write_kernel(factors: Sequence[KernelFactor], digits: int = 17) -> str:
    """Return the expression that `parse_kernel` would read as these factors, with numbers rounded to `digits`."""
    text = ""
    for factor in factors:
        arguments = ", ".join(f"{name}={as_text(value, digits)}" for name, value in factor.arguments.items())
        text += f"{factor.name}({arguments}) {'+' if factor.ends_term else '*'} "
    return text.removesuffix(" + ")


def operands(node: ast.expr, operator: type[ast.operator]) -> list[ast.expr]:
    """Flatten a chain of one operator into its operands, so that `a + b + c` gives [a, b, c]."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, operator):
        return [*operands(node.left, operator), *operands(node.right, operator)]
    return [node]


def parse_kernel_call(node: ast.expr) -> tuple[str, dict[str, Any]]:
    """Return the kernel's name and its arguments, from the syntax tree of one factor such as `rbf(lengthscale=2)`."""
    function = node.func if isinstance(node, ast.Call) else node
    if not isinstance(function, ast.Name):
        raise InputError(f"'{ast.unparse(node)[:80]}' is not a kernel. {SYNTAX_HINT}")
    name = ALIASES.get(function.id, function.id)
    if name not in KERNEL_ARGUMENTS:
        raise unknown_name_error("kernel", name, KERNEL_ARGUMENTS)
    if not isinstance(node, ast.Call):
        return name, {}
    if node.args:
        raise InputError(f"In the kernel, name each argument of {name}: {', '.join(KERNEL_ARGUMENTS[name])}.")
    arguments = {}
    for keyword in node.keywords:
        if keyword.arg not in KERNEL_ARGUMENTS[name]:
            raise unknown_name_error(f"argument of the {name} kernel", str(keyword.arg), KERNEL_ARGUMENTS[name])
        if keyword.arg in arguments:
            raise InputError(f"In the kernel, {name} gives {keyword.arg} twice.")
        arguments[keyword.arg] = ast.unparse(keyword.value)  # kept as text, like any value that a user types
    return name, arguments
