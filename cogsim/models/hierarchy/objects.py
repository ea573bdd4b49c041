"""Objects in categories, as bags of parts: from a table of counts or features, or from images."""

from dataclasses import replace
from typing import Any

import numpy as np

from cogsim.data.domains import tuples
from cogsim.data.domains.corpora import MAX_TOKENS, Corpus
from cogsim.data.domains.patches import Codebook, codebook_of, holds_images
from cogsim.data.table import Table
from cogsim.errors import InputError, plural
from cogsim.models.base.query_rows import match_test_columns


class Objects:
    def __init__(self, data: Table, test: Table | None, params: Any, notes: list[str]) -> None:
        self.table = data = data.with_inferred_label()
        if (label := data.label) is None or len(data.columns) < 2:
            raise InputError(
                f"category-hierarchy needs each object's parts and its category. Give a column of {data.source} the "
                "role 'label' or, for images, read them with folders=true."
            )
        self.rows = np.flatnonzero(~np.isnan(data.values[:, label]))
        if not len(self.rows):
            raise InputError(f"No row of {data.source} has a category. Give at least one.")
        if left := len(data) - len(self.rows):
            notes.append(f"{plural(left, 'row')} with no category: {'tested' if test is None else 'left out'}.")
            test = data.with_row_names.without_rows(self.rows) if test is None else test
            self.table = data = data.with_row_names.with_rows(self.rows)
        used, self.categories = np.unique(data.values[:, label], return_inverse=True)
        self.names = [data.columns[label].text(level) for level in used]
        self.columns = [at for at in range(len(data.columns)) if at != label]
        self.cells = replace(data.with_columns(self.columns), image_shape=data.image_shape)
        self.codebook: Codebook | None = None
        if holds_images(data):
            self.codebook, self.bags = codebook_of(data, params.shapes, params.regions)
        else:
            self.bags = self.bags_in(self.cells, notes)
        if not 0 < self.bags.sum() <= MAX_TOKENS:
            raise InputError(f"{data.source} has {self.bags.sum():,.0f} parts. It needs from 1 to {MAX_TOKENS:,}.")
        owners, words = np.divmod(np.arange(self.bags.size).repeat(self.bags.ravel()), self.bags.shape[1])
        vocabulary = self.codebook.names if self.codebook else self.cells.column_names
        self.corpus = Corpus(data, None, vocabulary, words.astype(np.uint32), owners.astype(np.uint32), noun="part")
        self.test: Table | None = None
        self.answers = np.empty(0, int)
        if test is not None:
            self.take_test(test, notes)

    def bags_in(self, cells: Table, notes: list[str]) -> np.ndarray:
        if self.codebook:
            return self.codebook.bags(cells).astype(int)
        counts = tuples.counts_in(cells, slice(None), "category-hierarchy")
        if gaps := int(np.isnan(counts).sum()):
            notes.append(f"{plural(gaps, 'missing cell')} in {cells.source}: left out of the bags, as a 0 is.")
        return np.nan_to_num(counts).astype(int)

    def take_test(self, test: Table, notes: list[str]) -> None:
        """Its own labels, if it has any, are the right answers."""
        heading = self.table.columns[self.table.label or 0].name
        label = test.column_names.index(heading) if heading in test.column_names else test.label
        self.test = replace(
            match_test_columns(test, self.table, self.columns, notes), image_shape=self.table.image_shape
        )
        self.test_bags = self.bags_in(self.test, notes)
        if self.test_bags.sum() > MAX_TOKENS:
            raise InputError(f"{test.source} has more than {MAX_TOKENS:,} parts.")
        texts = [] if label is None else [test.text(row, label) for row in range(len(test))]
        self.answers = np.array([self.names.index(text) if text in self.names else -1 for text in texts], int)

    @property
    def offered(self) -> np.ndarray:
        """The categories that the test rows are known to have."""
        return np.unique(self.answers[self.answers >= 0])
