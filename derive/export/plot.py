"""The picture: the log-likelihood with its maximum marked, and the fitted density over the data."""

import io
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derive.arguments import require_types
from derive.errors import DeriveError
from derive.export.document import Composer
from derive.export.files import write_file
from derive.export.landscape import DEPTH, Landscape
from derive.export.overlay import LINE, Overlay
from derive.fitting.sample import Sample
from derive.model.model import Model
from derive.notation.latex import LatexPrinter
from derive.notation.tree import Formula, apply, call, equal, hat, sym
from derive.notation.value import Point

_MARK, _WALL = "#c0392b", "#ececec"
_LEVELS = (-9, -DEPTH, -3, -2, -1, -0.5, -0.1)
_MOST_PROFILES = 11
_SETTINGS = {
    "font.family": "serif",
    "font.size": 10,
    "mathtext.fontset": "cm",
    "axes.labelsize": 12,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.usetex": False,
    "svg.hashsalt": "derive",
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class Plot:
    def __init__(
        self,
        model: Model,
        sample: Sample,
        estimates: Mapping[str, float],
        composer: Composer,
        truth: Mapping[str, float] | None = None,
    ) -> None:
        """`truth` holds the values that an example sample was simulated with."""
        self.model, self.sample, self.estimates = model, sample, estimates
        self._word, self._latex = composer.wording.word, LatexPrinter(composer.style)
        overlay = Overlay(model, sample, estimates, self._word, self._math, truth is not None)
        with np.errstate(all="ignore"), matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
            self._landscape = Landscape(model, sample, estimates)
            names = self._landscape.names
            self._has_contours = len(names) == 2 and not any(
                map(self._landscape.is_separate, names)
            )
            self.figure = self._draw(overlay)
        values = (
            equal(sym(name), Formula("decimal", (), f"{value:.4g}"))
            for name, value in (truth or {}).items()
        )
        slots = {
            "contours": self._has_contours,
            "profiles": len(names) > 1,
            "shown": _MOST_PROFILES if len(names) > _MOST_PROFILES else 0,
            "shows_data": overlay.is_possible,
            "truth": tuple(values),
            "size": sample.size,
        }
        self.caption = composer.words("labels", "plot_caption", slots)

    def save(self, path: str | PathLike[str]) -> None:
        require_types(path=path)
        format = Path(path).suffix.lower()[1:]
        if format not in ("png", "pdf", "svg"):
            raise DeriveError("export.not_an_image", path=path)
        write_file(path, self.image(format))

    def _repr_png_(self) -> bytes:
        return self.image("png")

    def image(self, format: str) -> bytes:
        """PNG, PDF or SVG."""
        buffer = io.BytesIO()
        with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
            self.figure.savefig(buffer, format=format, dpi=170, metadata=_UNDATED.get(format))
        return buffer.getvalue()

    def _draw(self, overlay: Overlay) -> Figure:
        names = self._landscape.names[:_MOST_PROFILES]
        count = (1 if self._has_contours else len(names)) + overlay.is_possible
        across = min(count, 2 if count <= 4 else 3) or 1
        down = math.ceil(count / across)
        figure = Figure((max(4.6, 3.9 * across), 3.1 * down + 0.2), layout="constrained")
        panels = [figure.add_subplot(down, across, k + 1) for k in range(count)]
        for panel in panels:
            panel.locator_params(axis="x", nbins=5)
        if self._has_contours:
            self._contours(panels[0])
        else:
            for panel, name in zip(panels, names, strict=False):
                self._curve(panel, name)
        if overlay.is_possible:
            overlay.draw(panels[-1])
        if overlay.is_example:
            figure.suptitle(self._word("plot_example", size=self.sample.size), fontsize=10)
        return figure

    def _math(self, formula: Formula) -> str:
        # Matplotlib's own typesetter cannot take arbitrary text.
        latex = self._latex(formula)
        return repr(formula).replace("$", r"\$") if "\\text" in latex else f"${latex}$"

    def _estimate(self, name: str) -> str:
        return f"{self._math(hat(name))} = {self.estimates[name]:.4g}".replace("-", "−")

    def _curve(self, panel: Axes, name: str) -> None:
        values, heights, separate = self._landscape.curve(name)
        top, finite = self._landscape.top, np.isfinite(heights)
        depth = min(top - heights[finite].min(), math.inf if separate else 1.6 * DEPTH) or 1.0
        bottom = top - 1.1 * depth
        if separate:
            panel.plot(values[finite], heights[finite], "o", color=LINE, markersize=3.5)
            panel.locator_params(axis="x", integer=True)
        else:
            panel.plot(values, np.where(finite, heights, np.nan), color=LINE)
            panel.set_xlim(values[0], values[-1])
        for inside, step in ((finite.argmax(), -1), (len(values) - 1 - finite[::-1].argmax(), 1)):
            end = 0 if step < 0 else len(values) - 1
            if abs(end - inside) > 1 and heights[inside] > bottom:
                wall = values[inside] + 0.5 * step * separate
                if not separate:
                    panel.vlines(wall, bottom, heights[inside], LINE, "dashed", linewidth=1)
                panel.axvspan(wall, values[end], color=_WALL, zorder=0)
                middle = (wall + values[end]) / 2, top - depth / 2
                label = self._wall(name, values[inside + step])
                panel.text(*middle, label, rotation=90, ha="center", va="center", color="dimgray")
        peak = self.estimates[name], top
        panel.plot(*peak, "o", color=_MARK, clip_on=False)
        place = (peak[0] - values[0]) / (np.ptp(values) or 1)
        side = "left" if place < 0.25 else "right" if place > 0.75 else "center"
        panel.annotate(
            self._estimate(name), peak, (0, 8), textcoords="offset points", ha=side, color=_MARK
        )
        panel.set_ylim(bottom, top + 0.18 * depth)
        title = self._word("plot_profile" if len(self._landscape.names) > 1 else "plot_curve")
        panel.set(
            xlabel=self._math(sym(name)), ylabel=self._math(call("log", apply("L"))), title=title
        )

    def _wall(self, name: str, value: float) -> str:
        values = {**self.sample.constants, **self.estimates, name: value}
        own = (c for c in self.model.space if c.names.isdisjoint(set(self.estimates) - {name}))
        allowed = all(map(Point(values).satisfies, own))
        return self._word("plot_zero" if allowed else "plot_not_allowed")

    def _contours(self, panel: Axes) -> None:
        landscape = self._landscape
        across, up, heights = landscape.grid()
        drops = np.ma.masked_invalid(heights - landscape.top)
        panel.set_facecolor(_WALL)
        shades = matplotlib.colormaps["Blues"](np.linspace(0, 0.6, len(_LEVELS) + 1))
        panel.contourf(across, up, drops, _LEVELS, colors=["white", *shades[1:]], extend="both")
        lines = panel.contour(
            across, up, drops, _LEVELS, colors=LINE, linewidths=0.7, linestyles="solid"
        )
        panel.clabel(lines, _LEVELS[1:-1:2], fontsize=7, fmt=lambda v: f"{v:g}".replace("-", "−"))
        label = ",  ".join(map(self._estimate, landscape.names))
        panel.plot(*landscape.best, "o", color=_MARK, label=label, clip_on=False)
        first, second = (self._math(sym(name)) for name in landscape.names)
        panel.set(xlabel=first, ylabel=second, title=self._word("plot_contours"))
        panel.legend(loc="best", frameon=True, framealpha=0.85, edgecolor="none", handletextpad=0)
