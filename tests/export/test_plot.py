import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import derive
from derive.cli import main
from derive.export.landscape import Landscape

UNIFORM = r"f(x;\theta) = \frac{1}{\theta}, \quad 0 \le x \le \theta"
DATA = np.array([0.7, 2.9, 1.4, 4.2, 3.3, 0.4, 2.2])


def test_the_curve_is_the_log_likelihood_and_the_fit_is_the_density():
    curve, data = derive.mle("lambda*exp(-lambda*x)").fit(DATA).plot().figure.axes
    rates, heights = curve.lines[0].get_data()
    assert heights == pytest.approx([stats.expon.logpdf(DATA, scale=1 / r).sum() for r in rates])
    assert curve.lines[-1].get_xdata() == pytest.approx([1 / DATA.mean()])
    xs, density = data.lines[0].get_data()
    assert density == pytest.approx(stats.expon.pdf(xs, scale=DATA.mean()))
    assert sum(bar.get_height() * bar.get_width() for bar in data.patches) == pytest.approx(1)


def test_the_jump_of_the_uniform_is_visible():
    curve = derive.mle(UNIFORM).fit(DATA).plot().figure.axes[0]
    thetas, heights = curve.lines[0].get_data()
    assert np.isnan(heights[thetas < 4.2]).all()
    assert heights[thetas >= 4.2] == pytest.approx(-7 * np.log(thetas[thetas >= 4.2]))
    low, high = curve.get_xlim()
    assert (4.2 - low) / (high - low) > 0.15
    assert curve.collections[0].get_segments()[0][:, 0] == pytest.approx([4.2, 4.2])


def test_two_parameters_give_contours_round_the_maximum():
    fit = derive.mle("normal").fit(DATA)
    means, variances, heights = Landscape(fit.model, fit.sample, fit.estimates).grid()
    expected = stats.norm.logpdf(DATA, means[:, None], np.sqrt(variances)[:, None, None]).sum(-1)
    assert heights == pytest.approx(expected)
    assert max(heights[0].max(), heights[:, 0].max()) < heights.max() - 3


def test_more_parameters_give_profiles():
    problem = r"f(y | x; a, b, s) = \frac{1}{s\sqrt{2\pi}} e^{-(y-a-bx)^2/(2s^2)}, s > 0"
    x = np.arange(7.0)
    panels = derive.mle(problem).fit({"x": x, "y": DATA}).plot().figure.axes
    assert len(panels) == 4
    slopes, heights = panels[1].lines[0].get_data()
    spreads = [np.var(DATA - slope * x) for slope in slopes]
    assert heights == pytest.approx(-3.5 * (np.log(2 * np.pi * np.array(spreads)) + 1), abs=0.03)


def test_contours_of_a_long_sample_are_true_between_the_knots():
    x = stats.weibull_min.rvs(2, size=6000, random_state=1)
    fit = derive.mle("weibull").fit(x)
    shapes, scales, heights = Landscape(fit.model, fit.sample, fit.estimates).grid()
    for j, k in [(7, 100), (52, 68), (113, 22)]:
        expected = stats.weibull_min.logpdf(x, shapes[j], scale=scales[k]).sum()
        assert heights[k, j] == pytest.approx(expected, abs=1e-3)


def test_a_picture_has_a_time_limit():
    with pytest.raises(derive.DeriveError, match="--timeout"):
        derive.mle("gamma").plot(timeout=1e-9)


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_window_follows_the_scale_of_the_data(scale):
    fit = derive.mle("gamma").fit(DATA * scale)
    heights = Landscape(fit.model, fit.sample, fit.estimates).grid()[2]
    assert 0.02 < np.mean(heights > fit.loglik - 3) < 0.9


def test_an_example_is_seeded_and_says_what_it_is():
    first, second = (derive.mle("poisson").plot() for _ in range(2))
    assert first.image("png") == second.image("png")
    assert "simulated" in first.figure.get_suptitle()


def test_there_is_no_picture_without_a_maximum():
    with pytest.raises(derive.DeriveError, match="no single maximum"):
        derive.mle(r"f(x;a,b) = a b e^{-a b x}, x > 0, a > 0, b > 0").plot()


def test_the_command_embeds_or_saves_the_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for options in (["--plot", "-o", "a.html"], ["--plot", "b.svg"], ["--plot", "-o", "c.tex"]):
        assert CliRunner().invoke(main, ["mle", UNIFORM, *options]).exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "a.html",
        "b.svg",
        "c-plot.pdf",
        "c.tex",
    ]
    assert "data:image/png" in (tmp_path / "a.html").read_text("utf-8")
    assert "{c-plot.pdf}" in (tmp_path / "c.tex").read_text("utf-8")
