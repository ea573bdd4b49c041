"""CrossCat, which finds several cross-cutting systems of categories for the same items.

The model assumes that the columns of a table X fall into groups, called views, and that each view has its own partition
of the rows. Given those, the cells of each column in each cluster are independent of all the other cells:

    v ~ CRP(αᵥ) gives each column d a view v(d),   z ~ CRP(α) partitions the rows, separately in each view
    p(X | v, z) = ∏ over columns d  ∏ over clusters k of view v(d)   p(the cells of column d in cluster k)

The columns have the same conjugate priors as in the mixture model. CrossCat's views are groups of columns, and are
unrelated to a `ModelView`, which is a figure.

Source: Shafto, Kemp, Mansinghka & Tenenbaum (2011). crosscat_sampler.py sets up the Markov chain, whose moves are in
compiled/samplers/crosscat.py. crosscat_imputation.py predicts missing cells, and views/crosscat.py draws the figures.
"""

from cogsim.engine.protocol import Model, ModelView, Need, SetupLike
from cogsim.models.clusters.views import categories
from cogsim.models.drawing.markov_chain_views import MARKOV_CHAIN_VIEWS
from cogsim.models.drawing.shared_views import diagram_view
from cogsim.models.structures import params
from cogsim.models.structures.crosscat_imputation import partly_missing_columns
from cogsim.models.structures.crosscat_sampler import COLUMN_KINDS, CrossCatSampler
from cogsim.models.structures.family import FAMILY
from cogsim.models.structures.views import crosscat
from cogsim.parts.descriptions import PartitionParts


def has_cells_to_impute(setup: SetupLike) -> bool:
    """True if some column has both missing and observed cells, so that there is something to impute."""
    return bool(partly_missing_columns(setup.data))


PARTS = PartitionParts(
    COLUMN_KINDS, partitioned="Within each view, the partition of the rows", has_views=True, sharing_prior="views"
)
CROSSCAT = Model(
    name="crosscat",
    title="Cross-cutting (CrossCat)",
    family=FAMILY,
    about="Finds several systems of categories for the same items, each accounting for some of the columns.",
    assumes="A Chinese restaurant process grouped the columns into views.",
    citation="Shafto, Kemp, Mansinghka & Tenenbaum (2011), Cognition 120, 1-25",
    stimuli="cells",
    params=params.CrossCatParams,
    build=CrossCatSampler,
    views=(
        ModelView("views", "The table, by view", crosscat.table_by_view),
        ModelView("dependence", "Dependence", crosscat.dependence),
        ModelView("missing", "Missing cells", crosscat.missing_cells, Need("a missing cell", has_cells_to_impute)),
        categories.PREDICTIONS,
        ModelView("count", "Number of views", crosscat.number_of_views),
        *MARKOV_CHAIN_VIEWS,
        diagram_view(PARTS),
    ),
    inputs={"test": "rows to predict the label of or, without a label column, the density of"},
    parts=PARTS,
)
