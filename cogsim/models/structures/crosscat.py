"""CrossCat."""

from typing import Any

from cogsim.engine.protocol import Model, ModelView, Need
from cogsim.models.clusters.views import categories
from cogsim.models.structures import params
from cogsim.models.structures.crosscat_sampler import CrossCat
from cogsim.models.structures.family import FAMILY
from cogsim.models.structures.gaps import partly_missing
from cogsim.models.structures.views import crosscat


def has_gaps(setup: Any) -> bool:
    return bool(partly_missing(setup.data))


CROSSCAT = Model(
    name="crosscat",
    title="Cross-cutting (CrossCat)",
    family=FAMILY,
    about="Finds several systems of categories for the same items, each accounting for some of the columns.",
    assumes="A Chinese restaurant process grouped the columns into views, and another the rows within each view. "
    "Categorical columns had a symmetric Dirichlet(β) prior, and continuous ones a normal-inverse-χ² prior.",
    citation="Shafto, Kemp, Mansinghka & Tenenbaum (2011), Cognition 120, 1-25",
    stimuli="cells",
    params=params.CrossParams,
    build=CrossCat,
    views=(
        ModelView("views", "The table, by view", crosscat.split_table),
        ModelView("dependence", "Dependence", crosscat.dependence),
        ModelView("missing", "Missing cells", crosscat.missing_cells, Need("a missing cell", has_gaps)),
        categories.PREDICTIONS,
        ModelView("count", "Number of views", crosscat.count),
    ),
    inputs={"test": "rows to predict the label of or, without a label column, the density of"},
    compiled_with="crosscat",
)
