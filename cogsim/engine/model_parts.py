"""What a model says about itself if the user can build it from parts: a prior, likelihoods and an algorithm."""

from typing import Any, Protocol

from cogsim.data.columns import ModelledKind
from cogsim.data.table import Table
from cogsim.figures import Figure


class ModelParts(Protocol):
    """The parts are chosen by the parameters whose `purpose` says so. This describes whichever have been chosen."""

    @property
    def column_kinds(self) -> tuple[ModelledKind, ...]:
        """The kinds that a column can be modelled as. There are none if the likelihood is fixed."""

    def depends_on_order(self, params: Any) -> bool:
        """Return whether the chosen prior depends on the order of the rows."""

    def in_words(self, params: Any, data: Table) -> str:
        """Return the prior and the likelihoods in sentences, for a paper's methods section."""

    def equations(self, params: Any, data: Table) -> list[tuple[str, list[str]]]:
        """Return how the data are generated, as a heading and some lines of TeX for each part."""

    def diagram(self, params: Any, data: Table) -> Figure:
        """Return the model's plate diagram."""
