"""The parameters of the Gaussian process model, and of the regression model, which adds a choice of basis to them."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from cogsim.engine.params import Auto, Control, Learn, Numbers, Params, Positive, PositiveNumbers
from cogsim.models.functions.kernel_expression import KERNEL_ARGUMENTS, parse_kernel
from cogsim.models.functions.training_points import TrainFrom, TrainTo

KERNEL_OF_BASIS = {"polynomial": "polynomial", "radial": "rbf", "fourier": "periodic"}


def kernel_uses(name: str) -> Callable[["GaussianProcessParams", object], bool]:
    """Return a function that tells whether the chosen kernel takes a value from the model's parameter `name`."""
    return lambda params, data: any(name in factor.inherited_arguments for factor in parse_kernel(params.expression))


class GaussianProcessParams(Params):
    """The Gaussian process's parameters: its kernel and hyperparameters, noise, prior mean and training range."""

    kernel: Annotated[
        str,
        Control(
            "kernel",
            f"One of {', '.join(KERNEL_ARGUMENTS)}, or a sum of products of them. "
            "An argument in brackets, as in rbf(lengthscale=2), stands in for the parameter of that name.",
            suggestions=(*KERNEL_ARGUMENTS, "rbf + linear", "periodic + linear", "rbf * periodic"),
            when=lambda params, data: getattr(params, "basis", "eigen") == "eigen",
        ),
    ] = "rbf"
    lengthscale: Annotated[
        Positive | PositiveNumbers | Auto | Learn,
        Control(
            "lengthscale",
            "How far the function keeps its value. 'auto' is each input's standard deviation; 1 for periodic.",
            "ℓ",
            "around",
            when=kernel_uses("lengthscale"),
        ),
    ] = "learn"
    amplitude: Annotated[
        Positive | Auto | Learn,
        Control(
            "amplitude",
            "How far the function strays from its mean. 'auto' matches the spread of y.",
            "θ₁",
            "around",
            when=kernel_uses("amplitude"),
        ),
    ] = "learn"
    noise: Annotated[
        Annotated[float, Field(ge=0)] | Auto | Learn,
        Control("noise", "The standard deviation of y about the function. 'auto' is a fifth of y's.", "σ", "around"),
    ] = "learn"
    period: Annotated[
        Positive | PositiveNumbers | Auto | Learn,
        Control(
            "period",
            "How often the function repeats. 'auto' is the peak of the periodogram.",
            "p",
            "around",
            when=kernel_uses("period"),
        ),
    ] = "learn"
    nu: Annotated[
        Literal["0.5", "1.5", "2.5"],
        Control("smoothness", "The Matérn kernel's smoothness: 0.5 is jagged.", "ν", when=kernel_uses("nu")),
    ] = "2.5"
    alpha: Annotated[
        Positive | Learn,
        Control(
            "scale mixture",
            "The larger it is, the more the rational quadratic is like rbf.",
            "α",
            (0.05, 50),
            when=kernel_uses("alpha"),
        ),
    ] = 1.0
    degree: Annotated[
        int, Field(ge=1, le=20), Control("degree", "The polynomial's highest power.", "d", when=kernel_uses("degree"))
    ] = 2
    offset: Annotated[
        Annotated[float, Field(ge=0)] | Auto | Learn,
        Control(
            "offset",
            "Weighs the intercept against the slope. 'auto' is the mean square of x less the centre.",
            "b",
            "around",
            when=kernel_uses("offset"),
        ),
    ] = "auto"
    centre: Annotated[
        float | Numbers | Auto,
        Control(
            "centre", "The x at which the intercept is taken. 'auto' is its mean.", "c", when=kernel_uses("centre")
        ),
    ] = "auto"
    mean: Annotated[
        float | Auto | Learn,
        Control("prior mean", "The function's value far from any data. 'auto' is the mean of y.", "m"),
    ] = "auto"
    train_from: TrainFrom = "auto"
    train_to: TrainTo = "auto"

    @property
    def expression(self) -> str:
        """The kernel expression that the model uses, such as "rbf + linear"."""
        return self.kernel

    @field_validator("nu", mode="before")
    @classmethod
    def _number_as_choice(cls, value: Any) -> str:
        """Accept the Matérn smoothness as a number, although its choices are held as text."""
        return str(value)

    @field_validator("kernel")
    @classmethod
    def _check_kernel(cls, kernel: str) -> str:
        """Raise an error if the kernel expression cannot be parsed, or gives an argument an invalid value."""
        for factor in parse_kernel(kernel):
            cls.parse(factor.arguments)
        return kernel


class BasisParams(Params):
    """The kind and the number of the regression model's basis functions."""

    basis: Annotated[
        Literal["polynomial", "radial", "fourier", "eigen"],
        Control(
            "basis",
            "What the function is a weighted sum of: powers of x, bumps, waves, or a kernel's first eigenfunctions.",
            live=False,
        ),
    ] = "polynomial"
    size: Annotated[
        int,
        Field(ge=1, le=200),
        Control(
            "basis functions",
            "How many basis functions there are. With more, it is nearer to the Gaussian process.",
            "M",
            when=lambda params, data: params.basis != "polynomial",
        ),
    ] = 7


class RegressionParams(GaussianProcessParams, BasisParams):
    """The regression model's parameters: a basis, and the hyperparameters of the kernel that it matches."""

    @property
    def expression(self) -> str:
        """The kernel that the basis matches. Only the basis of eigenfunctions uses the `kernel` parameter."""
        return KERNEL_OF_BASIS.get(self.basis, self.kernel)
