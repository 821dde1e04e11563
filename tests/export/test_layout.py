"""Long formulas break, stay inside the margins, and keep their meaning."""

import random
import re

import pytest
from printing import overflows, pdflatex, random_formula

from derive.export.breaking import break_up
from derive.export.measure import columns
from derive.export.plain import WIDTH
from derive.export.wording import load_wording
from derive.export.worked import Worked
from derive.model.model import Model
from derive.notation.printing.printer import unmarked
from derive.notation.reading import read_conditions, read_formula
from derive.notation.style import Style
from derive.notation.text import TextPrinter, to_text
from derive.notation.tree import ONE, ZERO, call, equal, hat, node, num, obs, sym
from derive.notation.value import Point
from derive.steps import Layout, Line, Stage, Step

MODEL = Model(ONE, ("y",), (), ("mu", "theta"), (), (), ())
SUMS = [node("sum", obs("y")), node("sum", call("log", obs("y"))), node("mean", obs("y"))]


def worked(*lines, layout=Layout.LINES):
    return Worked(MODEL, [Step(Stage.SOLVE, "sums_of_products", {}, lines, layout)])


def long_formula(rng, leaves=SUMS):
    parts = [random_formula(rng, 2, leaves) for _ in range(rng.randint(3, 12))]
    whole = node(rng.choice(["add", "add", "mul"]), *parts)
    other = random_formula(rng, 2, leaves)
    return rng.choice(
        [
            whole,
            node("div", whole, other),
            node("div", other, whole),
            call("sqrt", whole),
            call("log", whole),
        ]
    )


def long_steps(count):
    rng = random.Random(3)
    for _ in range(count):
        layout = rng.choice(list(Layout))
        reason = "" if layout is Layout.BOXED else rng.choice(["", "log_of_exponential"])
        lines = [
            Line(equal(rng.choice([sym("mu"), long_formula(rng)]), long_formula(rng)), reason)
            for _ in range(rng.randint(1, 3))
        ]
        yield Step(Stage.SOLVE, "sums_of_products", {}, tuple(lines), layout)


@pytest.mark.parametrize("sums", ["sigma", "dots"])
def test_long_formulas_stay_inside_the_margins(sums, tmp_path):
    long = Worked(MODEL, list(long_steps(40)))
    assert not overflows(pdflatex(long.to_latex(standalone=True, sums=sums), tmp_path))


def test_a_fragment_fits_the_narrowest_standard_page(tmp_path):
    fragment = Worked(MODEL, list(long_steps(30))).to_latex()
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb}"
    log = pdflatex(rf"{preamble}\begin{{document}}{fragment}\end{{document}}", tmp_path)
    assert not overflows(log)


def test_long_formulas_fit_a_terminal():
    text = Worked(MODEL, list(long_steps(40))).to_text()
    assert max(map(columns, text.splitlines())) <= WIDTH + 2


def test_a_broken_line_has_the_same_value():
    rng, broken = random.Random(4), 0
    for _ in range(150):
        formula = long_formula(rng, [])
        point = Point({name: rng.uniform(0.5, 1.5) for name in sorted(formula.names)})
        rows = re.search(
            r"\\begin\{align\*\}\nq &=(.*)\.\n",
            worked(Line(equal(sym("q"), formula))).to_latex(),
            re.S,
        )
        if rows and 1e-30 < abs(point(formula)) < 1e30:
            joined = rows[1].replace("\\\\\n &\\qquad", " ")
            assert point(read_formula(joined)) == pytest.approx(point(formula), rel=1e-6), joined
            broken += 1
    assert broken > 20


def test_a_break_between_terms_is_preferred_to_one_inside_brackets():
    marked = TextPrinter(Style()).show(read_formula("a (b + c + d) + q (h + k + m)"))[0]
    rows = [unmarked(row).strip() for row in break_up(marked, columns, 22, 2)]
    assert rows == ["a(b + c + d)", "+ q(h + k + m)"]


def test_a_reason_that_does_not_fit_gets_its_own_row():
    wide = node("add", *(sym(f"a_{k}") for k in range(12)))
    latex = worked(Line(equal(sym("mu"), wide), "log_of_exponential")).to_latex()
    assert "a_{11}. \\\\\n & \\qquad \\text{(log of an exponential)}" in latex


def test_many_results_wrap(tmp_path):
    results = [Line(equal(hat(f"p_{k}"), SUMS[1])) for k in range(12)]
    latex = worked(*results, layout=Layout.BOXED).to_latex(standalone=True)
    assert latex.count("\\boxed") == 12
    assert not overflows(pdflatex(latex, tmp_path))


def test_a_table_of_sixty_cases_fits(tmp_path):
    cases = [
        p for k in range(60) for p in (node("div", sym("mu"), num(k + 2)), equal(sym("y"), num(k)))
    ]
    latex = worked(Line(equal(MODEL.density_symbol, node("cases", *cases)))).to_latex(
        standalone=True
    )
    assert "\\frac{\\mu}{61} && \\text{if $y = 59$.}" in latex
    assert not overflows(pdflatex(latex, tmp_path))


def test_a_case_keeps_a_condition_that_is_wider_than_the_page(tmp_path):
    wide = equal(node("add", *(sym(f"a_{k}") for k in range(30))), ZERO)
    table = node("cases", ONE, wide, ZERO, node("and"))
    result = worked(Line(equal(sym("q"), table)))
    assert "a₂₉ = 0" in result.to_text() and r"\text{if }a_0" in result.to_latex()
    assert not overflows(pdflatex(result.to_latex(standalone=True), tmp_path))


def test_a_bulky_repeated_statistic_gets_a_name():
    bulky = node("sum", MODEL.indexed(read_formula(r"y^2 \ln(1 + y) / (3 + y)")))
    lines = [Line(equal(node("mul", num(k), bulky), sym("mu"))) for k in range(2, 8)]
    result = Step(
        Stage.MAXIMUM, "sums_of_products", {}, (Line(equal(hat("mu"), bulky)),), Layout.BOXED
    )
    text = Worked(MODEL, [*worked(*lines).steps, result]).to_text()
    assert "7S = μ,\n\nwhere S = ∑ yᵢ² ln(1 + yᵢ)/(3 + yᵢ)." in text
    assert "μ̂ = ∑ yᵢ² ln(1 + yᵢ)/(3 + yᵢ)" in text


def test_centred_sums_get_their_usual_names():
    x, y = (node("add", obs(c), node("neg", node("mean", obs(c)))) for c in "xy")
    ratio = node("div", node("sum", node("mul", x, y)), node("sum", node("pow", x, num(2))))
    text = worked(*(Line(equal(node("mul", num(k), sym("mu")), ratio)) for k in range(2, 8)))
    assert "S_xy/S_xx,\n\nwhere S_xy = ∑ (xᵢ − x̄)(yᵢ − y\u0304) and S_xx =" in text.to_text()


def test_a_long_run_of_numbered_names_keeps_its_ends():
    def listed(items):
        return "".join(p if isinstance(p, str) else to_text(p) for p in load_wording().text(items))

    names = (*(sym(f"b_{k}") for k in (0, 1, 2, 3, 4, 6)), sym("sigma"))
    assert listed(names) == "b₀, …, b₄, b₆ and σ"
    assert listed(names[1:]) == "b₁, b₂, b₃, b₄, b₆ and σ"
    ranges = read_conditions(", ".join(rf"b_{k} \in \mathbb{{R}}" for k in range(6)) + ", s > 0")
    assert listed(tuple(ranges)) == "b₀, …, b₅ ∈ ℝ and s > 0"


def test_a_long_set_is_elided_only_if_it_has_no_gap():
    assert to_text(node("set", *map(num, range(3, 11)))) == "{3, 4, …, 10}"
    assert "…" not in to_text(node("set", *map(num, [*range(3, 11), 12])))


def test_a_fraction_has_one_storey():
    latex = worked(Line(equal(sym("q"), read_formula("(n/4 - k)/s")))).to_latex()
    assert r"\frac{n/4 - k}{s}" in latex


def test_a_small_statistic_keeps_its_form():
    lines = [Line(equal(node("mul", num(k), SUMS[1]), ZERO)) for k in range(2, 12)]
    assert "where" not in worked(*lines).to_text()
