"""The parameters of the category hierarchy."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from cogsim.data.domains.patches import holds_images
from cogsim.data.table import Table
from cogsim.engine.params import Control, Learn, Params, Temperatures, Weight

WIDE_SLIDER_RANGE = (0.01, 100)  # the range of the slider for a concentration


def has_superclasses(params: "HierarchyParams", data: Table) -> bool:
    """True if the model has superclasses, so that the parameters about them apply."""
    return params.tree


def has_images(params: "HierarchyParams", data: Table) -> bool:
    """True if the stimuli are images, so that the parameters for cutting them into parts apply."""
    return holds_images(data)


class HierarchyParams(Params):
    """The parameters of the category hierarchy. category_hierarchy.py shows where each enters the model."""

    tree: Annotated[
        bool,
        Control(
            "tree", "Group the categories into superclasses. If not, all hang from the root: a flat model.", live=False
        ),
    ] = True
    alpha: Annotated[
        Weight | Learn,
        Control(
            "new superclasses",
            "How readily a category starts a superclass. If learnt, its prior is Gamma(1, 1).",
            "α",
            WIDE_SLIDER_RANGE,
            when=has_superclasses,
        ),
    ] = 1.0
    alpha_object: Annotated[
        Weight | Learn,
        Control("objects follow", "How closely an object's topics follow its category's.", "α₁", WIDE_SLIDER_RANGE),
    ] = "learn"
    alpha_category: Annotated[
        Weight | Learn,
        Control("categories follow", "How closely a category's topics follow those above it.", "α₂", WIDE_SLIDER_RANGE),
    ] = "learn"
    alpha_superclass: Annotated[
        Weight | Learn,
        Control(
            "superclasses follow",
            "How closely a superclass's topics follow the root's.",
            "α₃",
            WIDE_SLIDER_RANGE,
            when=has_superclasses,
        ),
    ] = "learn"
    gamma: Annotated[
        Weight | Learn, Control("new topics", "How readily the root makes a topic.", "γ", WIDE_SLIDER_RANGE)
    ] = 3.0
    eta: Annotated[
        Weight | Learn,
        Control(
            "part weight",
            "Imagined uses of each part in each topic. Small values give sharper topics.",
            "η",
            (0.001, 10),
        ),
    ] = 0.1
    shapes: Annotated[
        int,
        Field(ge=1, le=500),
        Control("shapes of patch", "How many shapes the images' patches are sorted into.", live=False, when=has_images),
    ] = 24
    regions: Annotated[
        int,
        Field(ge=1, le=8),
        Control(
            "regions a side",
            "How many regions an image has along each side. A part is one shape in one region.",
            live=False,
            when=has_images,
        ),
    ] = 3
    split_merge: Annotated[
        int, Field(ge=0, le=1000), Control("split-merge moves", "Proposals a sweep to split a topic or to merge two.")
    ] = 20
    temperatures: Temperatures = "auto"

    @classmethod
    def as_in_first_release(cls, saved: Mapping[str, Any], data: Table) -> dict[str, Any]:
        return super().as_in_first_release({"split_merge": 0, **saved}, data)
