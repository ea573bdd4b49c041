"""People's data from a table, laid over a model's plot as points with error bars."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from cogsim.data.table import Table
from cogsim.errors import InputError, plural, quoted_list, unknown_name_error
from cogsim.figures.figure import Axis, Figure, is_number_at, padded_limits
from cogsim.figures.layers import Layers
from cogsim.figures.marks import Line, Points, Tone, error_bars
from cogsim.figures.view_options import limited


@dataclass(frozen=True)
class Observations:
    """A table, and the headings of the columns to plot. The column of the rows' names can serve as `x` or `group`.

    With no column of errors, rows that have the same x and group are averaged, with a bar of one standard error.
    """

    table: Table
    x: str
    y: str
    error: str = ""  # the length of each bar, above and below its point
    group: str = ""  # each of its values gets a series
    label: str = "people"

    @property
    def headings(self) -> list[str]:
        return list(filter(None, (self.x, self.y, self.error, self.group)))

    @property
    def series_labels(self) -> list[str]:
        """The label of each series that the column `group` gives, in the order of their first rows."""
        return [self._label_of(name) for name in dict.fromkeys(self._texts(self.group)) if name] if self.group else []

    def _label_of(self, group: str) -> str:
        return ": ".join(filter(None, [self.label, group])) if self.group else self.label

    def laid_over(self, figure: Figure) -> Figure:
        """Return the figure with these points on top, and with its axes widened if they need to be."""
        marks = self._marks(figure)
        x = widened(figure.x, np.concatenate([mark.x for mark in marks]))
        y = widened(figure.y, np.concatenate([mark.y for mark in marks]))
        return replace(figure, x=x, y=y, marks=[*figure.marks, *marks])

    def _marks(self, figure: Figure) -> list[Points | Line]:
        if not (figure.x.is_drawn and figure.y.is_drawn and figure.y.is_scale):
            raise InputError("Data can be laid only over a plot that has numbers on its vertical axis.")
        if self.label in Layers(figure).with_their_marks:
            raise InputError(f"The panel already has something called '{self.label}'. Give these data another label.")
        x, y = self._positions(figure.x), self._numbers(self.y)
        groups = np.array(self._texts(self.group) if self.group else [self.label] * len(y), dtype=str)
        errors = self._numbers(self.error) if self.error else None
        if errors is not None and (errors < 0).any():
            raise InputError(f"The column '{self.error}' has a number below 0, so it cannot be the length of a bar.")
        is_known = np.isfinite(x + y) & (groups != "" if self.group else True)
        if not is_known.any():
            raise InputError(f"No row of {self.table.source} has a value in each of {quoted_list(self.headings)}.")
        marks: list[Points | Line] = []
        names = list(dict.fromkeys(groups[is_known].tolist()))
        meaning = self._meaning(list(zip(groups[is_known].tolist(), x[is_known].tolist(), strict=True)))
        for name, tone in zip(names, tones_for(names, figure, is_grouped=bool(self.group)), strict=True):
            rows = is_known & (groups == name)
            own_errors = None if errors is None else errors[rows]
            marks += self._series(x[rows], y[rows], own_errors, tone, self._label_of(name), meaning)
        return marks

    def _meaning(self, places: list[tuple[str, float]]) -> str:
        """Return what the caption says of the error bars, given the group and the x of each row."""
        if self.error:
            return f"Error bars reach '{self.error}' either side of each point."
        counts = Counter(places).values()
        sizes = plural(max(counts), "row") if min(counts) == max(counts) else f"{min(counts)} to {max(counts):,} rows"
        return f"Points for {self.label or 'the data'} are means of {sizes}, with bars of ±1 standard error."

    def _series(
        self, x: np.ndarray, y: np.ndarray, errors: np.ndarray | None, tone: Tone, label: str, meaning: str
    ) -> list[Points | Line]:
        if errors is None:
            x, y, errors = means_with_standard_errors(x, y)
        points = Points(x, y, size=5.5, hollow=True, tone=tone, label=label, layer=self.label)
        if not np.isfinite(errors).any():
            return [points]
        return [replace(error_bars(x, y - errors, y + errors, tone, meaning), layer=self.label), points]

    def _texts(self, heading: str) -> list[str]:
        table = self.table
        if heading in table.column_names:
            return table.texts(table.column_names.index(heading))
        if heading != names_heading(table):
            raise unknown_name_error(f"column of {table.source}", heading, headings_of(table))
        return list(table.row_names)

    def _numbers(self, heading: str) -> np.ndarray:
        """Return a column as numbers, with NaN for a missing cell."""
        if heading in self.table.column_names:
            index = self.table.column_names.index(heading)
            if not self.table.columns[index].levels:
                return self.table.values[:, index]
        try:
            return np.array([float(text or "nan") for text in self._texts(heading)])
        except InputError:
            raise
        except ValueError:
            raise InputError(f"The column '{heading}' has text in it, where the plot needs numbers.") from None

    def _positions(self, axis: Axis) -> np.ndarray:
        """Return where each row lies along an axis. On an axis of names, the cells must be those names."""
        if axis.is_scale:
            return self._numbers(self.x)
        texts = self._texts(self.x)
        positions = {text: position_named(text, axis) for text in dict.fromkeys(texts)}
        return np.array([positions[text] for text in texts], dtype=float)


def names_heading(table: Table) -> str:
    return table.names_heading or "name"


def headings_of(table: Table) -> list[str]:
    """Return the headings that can be plotted, beginning with that of the rows' names if they have any."""
    return list(dict.fromkeys([names_heading(table), *table.column_names] if table.names else table.column_names))


def position_named(text: str, axis: Axis) -> float:
    """Return the position of the tick with this name. A name such as 0110 may have been read as the number 110."""
    if not text:
        return np.nan
    ticks = axis.ticks or ()
    matches = [at for at, name in ticks if name == text]
    if not matches and text.replace(".", "", 1).isdecimal():
        matches = [at for at, name in ticks if is_number_at(float(text), name, tolerance=0)]
    if not matches:
        raise unknown_name_error("place on the horizontal axis", text, [name for _, name in ticks])
    if len(matches) > 1:
        raise InputError(f"'{text}' is at {len(matches)} places on the horizontal axis, so it cannot be placed.")
    return matches[0]


def means_with_standard_errors(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each distinct x, with the mean of its y and that mean's standard error, which is NaN for one row."""
    distinct, places, counts = np.unique(x, return_inverse=True, return_counts=True)
    means = np.bincount(places, y) / counts
    squares = np.bincount(places, (y - means[places]) ** 2)
    return distinct, means, np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan) / counts)


def tones_for(names: list[str], figure: Figure, is_grouped: bool) -> list[Tone]:
    """Return a colour for each series of data: that of the model's series with the same name, or else an unused one."""
    is_first = not any(isinstance(mark, Points) and mark.hollow and mark.tone == "ink" for mark in figure.legend)
    if is_first and not is_grouped:
        return ["ink"]
    series = {mark.label.casefold(): mark.tone for mark in figure.legend}
    used = {tone for marks in Layers(figure).with_their_marks.values() for _, tone in marks}
    unused = (tone for tone in range(len(used) + len(names)) if tone not in used)
    return [series[name.casefold()] if name.casefold() in series else next(unused) for name in names]


def widened(axis: Axis, values: np.ndarray) -> Axis:
    if not axis.is_scale or axis.contains(values[np.isfinite(values)]).all():
        return axis
    low, high = sorted(axis.limits)
    return limited(axis, padded_limits(np.r_[values, low, high], 0.03, (low, high)))
