"""Turning the category hierarchy's stimuli, which are counts, features or images, into bags of parts."""

from dataclasses import replace

import numpy as np

from cogsim.data.domains import tuples
from cogsim.data.domains.corpora import MAX_TOKENS, Corpus
from cogsim.data.domains.patches import Codebook, codebook_of, holds_images
from cogsim.data.table import Table
from cogsim.errors import InputError, plural
from cogsim.models.base.query_rows import match_test_columns
from cogsim.models.hierarchy.params import HierarchyParams


class CategorisedObjects:
    """The training objects with their categories, and any test objects, each as a bag of parts.

    A bag is a count of each part. In a table, the parts are the columns other than the label. In an image, a part is
    one shape of patch in one region. If no `test` table is given, any rows of `data` that lack a category are the test
    objects. Remarks for the user are appended to `notes`.
    """

    def __init__(self, data: Table, test: Table | None, params: HierarchyParams, notes: list[str]) -> None:
        data = data.with_inferred_label()
        label = data.label
        if label is None or len(data.columns) < 2:
            raise InputError(
                f"category-hierarchy needs each object's parts and its category. Give a column of {data.source} the "
                "role 'label' or, for images, read them with folders=true."
            )
        self.rows = np.flatnonzero(~np.isnan(data.values[:, label]))  # the rows of the stimuli that have a category
        if not len(self.rows):
            raise InputError(f"No row of {data.source} has a category. Give at least one.")
        if unlabelled := len(data) - len(self.rows):
            notes.append(f"{plural(unlabelled, 'row')} with no category: {'tested' if test is None else 'left out'}.")
            if test is None:
                test = data.with_row_names.without_rows(self.rows)
            data = data.with_row_names.with_rows(self.rows)
        self.table = data  # the training objects

        levels, self.categories = np.unique(data.values[:, label], return_inverse=True)  # each object's category
        self.names = [data.columns[label].text(level) for level in levels]  # the categories' names
        self.columns = [column for column in range(len(data.columns)) if column != label]  # those that hold parts
        self.cells = replace(data.with_columns(self.columns), image_shape=data.image_shape)
        self.codebook: Codebook | None = None  # for images, the shapes of patch
        if holds_images(data):
            self.codebook, self.bags = codebook_of(data, params.shapes, params.regions)
        else:
            self.bags = self.count_parts(self.cells, notes)
        if not 0 < self.bags.sum() <= MAX_TOKENS:
            raise InputError(f"{data.source} has {self.bags.sum():,.0f} parts. It needs from 1 to {MAX_TOKENS:,}.")
        self.corpus = self._as_corpus()

        self.test: Table | None = None
        self.test_categories = np.empty(0, int)  # each test object's true category, or -1; empty if they have no labels
        if test is not None:
            self.set_test_objects(test, notes)

    def _as_corpus(self) -> Corpus:
        """Return the training objects as a corpus for a topic model, with objects as documents and parts as words."""
        token_cells = np.arange(self.bags.size).repeat(self.bags.ravel())
        objects, parts = np.divmod(token_cells, self.bags.shape[1])
        vocabulary = self.codebook.names if self.codebook else self.cells.column_names
        return Corpus(self.table, None, vocabulary, parts.astype(np.uint32), objects.astype(np.uint32), noun="part")

    def count_parts(self, cells: Table, notes: list[str]) -> np.ndarray:
        """Count the parts in each row of a table that has no label column, and return them as objects × parts."""
        if self.codebook:
            return self.codebook.bags(cells).astype(int)
        counts = tuples.counts_in(cells, slice(None), "category-hierarchy")
        if missing := int(np.isnan(counts).sum()):
            notes.append(f"{plural(missing, 'missing cell')} in {cells.source}: left out of the bags, as a 0 is.")
        return np.nan_to_num(counts).astype(int)

    def set_test_objects(self, test: Table, notes: list[str]) -> None:
        """Store the test objects as bags of parts. If the table has labels, store those as their true categories."""
        heading = self.table.columns[self.table.label or 0].name
        label = test.column_names.index(heading) if heading in test.column_names else test.label
        self.test = replace(
            match_test_columns(test, self.table, self.columns, notes), image_shape=self.table.image_shape
        )
        self.test_bags = self.count_parts(self.test, notes)
        if self.test_bags.sum() > MAX_TOKENS:
            raise InputError(f"{test.source} has more than {MAX_TOKENS:,} parts.")
        texts = [] if label is None else test.texts(label)
        self.test_categories = np.array([self.names.index(text) if text in self.names else -1 for text in texts], int)

    @property
    def tested_categories(self) -> np.ndarray:
        """The indices of the categories that at least one test object is labelled with."""
        return np.unique(self.test_categories[self.test_categories >= 0])
