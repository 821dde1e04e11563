"""The panel of a picture that lays the fitted density over the data."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from derive.fitting.arrays import ARRAYS
from derive.fitting.sample import Sample
from derive.model.model import Model
from derive.notation.tree import Formula, node, sym
from derive.notation.value import Point

LINE, _BARS = "#1f5a96", "#c9d3dd"
_MOST_BARS, _MOST_POINTS, _MOST_COUNTS = 60, 2000, 5000


@dataclass(frozen=True)
class Overlay:
    model: Model
    sample: Sample
    estimates: Mapping[str, float]
    word: Callable[..., str]
    math: Callable[[Formula], str]
    is_example: bool

    @property
    def is_possible(self) -> bool:
        model = self.model
        return not model.contribution and (len(model.responses) == 1 or self._is_plane())

    def _is_plane(self) -> bool:
        """Two columns, of which the second is spread out, and no response is a count."""
        model, facts = self.model, self.model.facts
        separate = (sym(r) in facts.integers or sym(r) in facts.choices for r in model.responses)
        return self._has_one_spread_partner() and not model.discrete and not any(separate)

    def _has_one_spread_partner(self) -> bool:
        others = self.model.columns[1:]
        return len(others) == 1 and len(np.unique(self.sample.thinned(200).columns[others[0]])) > 5

    def draw(self, panel: Axes) -> None:
        response = self.sample.columns[self.model.responses[0]]
        counted = self.model.discrete and bool((response % 1 == 0).all())
        if self._is_plane():
            self._plane(panel)
        elif self._has_one_spread_partner() and counted and np.ptp(response) < _MOST_COUNTS:
            self._mean(panel, response)
        else:
            self._histogram(panel, counted)

    def _density(self, at: Mapping[str, np.ndarray]) -> np.ndarray:
        point = Point({**self.sample.constants, **self.estimates, **at}, arithmetic=ARRAYS)
        inside = point(node("and", *self.model.support))
        shape = np.broadcast_shapes(*(np.shape(value) for value in at.values()))
        return np.broadcast_to(np.where(inside, point(self.model.density), 0.0), shape)

    def _points(self, panel: Axes) -> tuple[str, str]:
        """Draws the data, and returns the names across and up."""
        across, up = self.model.columns[:: -1 if self.model.covariates else 1]
        columns = self.sample.thinned(_MOST_POINTS).columns
        panel.plot(columns[across], columns[up], "o", color="black", markersize=2.5)
        panel.set(xlabel=self.math(sym(across)), ylabel=self.math(sym(up)))
        return across, up

    def _plane(self, panel: Axes) -> None:
        across, up = self._points(panel)
        xs, ys = (_around(self.sample.columns[name], 0.15, 150) for name in (across, up))
        density = np.nan_to_num(self._density({across: xs[None], up: ys[:, None]}), posinf=0)
        panel.contourf(xs, ys, density, 12, cmap="Blues", vmin=0, vmax=1.7 * density.max())
        panel.set_title(self.word("plot_fit"))

    def _mean(self, panel: Axes, response: np.ndarray) -> None:
        across, up = self._points(panel)
        reach = 3 * np.ptp(response) + 30
        xs = _around(self.sample.columns[across], 0, 150)
        ys = np.arange(response.min() - reach, response.max() + reach)
        masses = np.nan_to_num(self._density({across: xs[None], up: ys[:, None]}), posinf=0)
        whole = abs(masses.sum(axis=0) - 1) < 1e-3  # elsewhere the sum has lost its tail
        panel.plot(xs, np.where(whole, ys @ masses, np.nan), color=LINE)
        panel.set_title(self.word("plot_fitted_mean"))

    def _histogram(self, panel: Axes, counted: bool) -> None:
        name, discrete = self.model.responses[0], self.model.discrete
        column, counts = self.sample.columns[name], self.sample.counts
        edges = self._edges(column, counted)
        shares = (np.ones(len(column)) if counts is None else counts) / self.sample.size
        heights = np.histogram(column, edges, weights=shares)[0] / np.diff(edges)
        values = _around(edges, 0.12, 700)
        if discrete:
            values = np.unique(values.round() if counted else column)
        few = self.sample.thinned(300)
        given = {other: few.columns[other][:, None] for other in self.model.covariates}
        fitted = self._density({name: values[None], **given})
        fitted = np.average(fitted, axis=0, weights=few.counts if given else None)

        label = self.word("plot_example_data" if self.is_example else "plot_data")
        middles, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges) * (0.8 if discrete else 1)
        panel.bar(middles, heights, widths, color=_BARS, edgecolor="white", label=label)
        shown = fitted > 0 if discrete else slice(None)
        style = "o" if discrete and len(values) <= 2 * _MOST_BARS else "-"
        label = self.word("plot_fitted")
        panel.plot(values[shown], fitted[shown], style, color=LINE, markersize=4, label=label)
        panel.locator_params(axis="x", integer=counted)
        peak = np.max(fitted[np.isfinite(fitted)], initial=0)
        panel.set_ylim(0, 1.3 * max(heights.max(), min(peak, 2 * heights.max())))
        title = self.word("plot_fit", discrete=discrete, averaged=bool(given))
        panel.set(xlabel=self.math(sym(name)), title=title)
        panel.legend(loc="best")

    def _edges(self, column: np.ndarray, counted: bool) -> np.ndarray:
        """Far tails are left off, since they would squeeze everything else into one bar."""
        first, lower, upper, last = np.quantile(column, [0.1, 0.25, 0.75, 0.9], method="nearest")
        reach = (3 * (last - first) if self.sample.counts is None else 0) or math.inf
        near = column[(column >= first - reach) & (column <= last + reach)]
        low, high = near.min(), near.max()
        if counted or low == high:
            step = math.ceil((high - low + 1) / _MOST_BARS)
            return low - 0.5 + step * np.arange(math.ceil((high - low + 1) / step) + 1)
        root = self.sample.size ** (1 / 3)
        bars = max(2 * root, root * (high - low) / (2 * (upper - lower) or math.inf))
        return np.linspace(low, high, int(np.clip(bars, 6, _MOST_BARS)) + 1)


def _around(values: np.ndarray, margin: float, count: int) -> np.ndarray:
    beyond = margin * (np.ptp(values) or 1.0)
    return np.linspace(values.min() - beyond, values.max() + beyond, count)
