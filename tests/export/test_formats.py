"""Whole derivations in every format, tried with the programs that read them."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import nbclient
import nbformat
import pytest
from cases import load
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from printing import overflows, pdf_text, pdflatex

import derive
from derive.export.html import mathml, whole_page
from derive.export.measure import columns
from derive.export.plain import WIDTH
from derive.export.wording import load_wording

NORMAL = r"P (x | μ, σ) = \frac{1}{\sqrt{2 π} σ} e^{- \frac{(x - μ)^{2}}{2 σ^{2}}}"


@cache
def derivations():
    return [derive.mle(case["problem"], case["for"]) for case in load("problems")]


def in_article(documents):
    bodies = (
        re.search(r"\\begin\{document\}(.*)\\end\{document\}", d, re.DOTALL) for d in documents
    )
    return load_wording().layout("article.tex", body="\n".join(body[1] for body in bodies))


@pytest.mark.parametrize(
    "house", [{}, {"sums": "dots", "detail": "full", "log": "log", "loglik": "ell"}], ids=str
)
def test_every_case_compiles_inside_the_margins(house, tmp_path):
    source = in_article(result.to_latex(standalone=True, **house) for result in derivations())
    assert not overflows(pdflatex(source, tmp_path))


def test_no_frame_overflows(tmp_path):
    frames = "\n".join(d.to_beamer(False, detail="full") for d in derivations()[::4])
    assert not overflows(pdflatex(load_wording().layout("beamer.tex", body=frames), tmp_path))


def test_slides_with_a_table_and_a_picture(tmp_path):
    fit = derive.mle(NORMAL).extended("information").fit([1.5, 2.0, 4.5, 3.0, 2.5])
    fit.save(tmp_path / "slides.tex", format="beamer", plot=fit.plot())
    assert not overflows(pdflatex((tmp_path / "slides.tex").read_text("utf-8"), tmp_path))
    assert "Standard error" in pdf_text(tmp_path / "test.pdf")


def test_latex_is_the_portable_kind():
    for result in derivations():
        latex = result.to_latex()
        assert latex.isascii()
        assert not re.search(
            r"\\(operatorname|label|mathbbm|bm)\b|(?<![a-z])\{x\}_|(?<![\d.])1 \\cdot ", latex
        )


def test_text_fits_a_terminal():
    for result in derivations():
        text = result.to_text()
        assert max(map(columns, text.splitlines())) <= WIDTH + 2
        assert not re.search(r"[\x00-\x09\\]", text)


def test_markdown_has_only_mathematics_that_renders():
    reader = MarkdownIt().use(dollarmath_plugin, allow_space=False)
    for result in derivations():
        markdown = result.to_markdown()
        blocks = reader.parse(markdown)
        tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
        assert not any("$" in token.content for token in tokens if token.type == "text")
        assert not {"em_open", "bullet_list_open", "code_block"} & {t.type for t in tokens}
        assert not re.search(r"(?<!\\)\\[{},]", markdown), "GitHub would drop the backslash"
        assert not re.search(r"\\\\.", markdown), "GitHub would drop one of the two"
        assert "<em>" not in MarkdownIt().render(markdown), "GitHub reads emphasis first"
        formulas = [token.content for token in tokens if token.type.startswith("math")]
        assert len(formulas) > 5
        assert all(mathml(formula).startswith("<math") for formula in formulas)


def test_html_shows_its_mathematics_offline_and_folds(tmp_path):
    body = "".join(d.to_html(standalone=False, detail="full") for d in derivations()[::3])
    assert not re.search(r"<script|<link|https?://|url\(", whole_page("", body, load_wording()))
    assert "3pt" not in body and "\\" not in body
    probe = """<script>
    const all = selector => [...document.querySelectorAll(selector)];
    const level = part => part.getBoundingClientRect().top;
    const stacked = f => level(f.children[0]) < level(f.children[1]);
    const seen = selector => all(selector).filter(part => part.checkVisibility());
    const look = () => ({
        fractions: seen("mfrac").length,
        flat: seen("mfrac").filter(f => !stacked(f)).length,
        wide: seen(".display").filter(d => d.scrollWidth > d.clientWidth + 1).length,
        reasons: seen(".reason").length,
        ends: seen("details.calculation + .display").length,
    });
    const unfolded = look();
    all("summary").forEach(summary => summary.click());
    document.title = JSON.stringify([unfolded, look()]);
    </script>"""
    page = tmp_path / "page.html"
    page.write_text(whole_page("", body + probe, load_wording()), "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync window-size=1100,800 dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [shutil.which("chromium"), *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    unfolded, folded = json.loads(re.search(r"<title>(.*?)</title>", dom)[1])
    assert unfolded["fractions"] > folded["fractions"] > 300
    assert unfolded["flat"] == unfolded["wide"] == folded["flat"] == folded["wide"] == 0
    assert (unfolded["ends"], folded["ends"]) == (0, body.count('class="calculation"'))
    assert folded["reasons"] < unfolded["reasons"] / 2


def test_the_example_notebook_runs_and_shows_mathematics():
    path = Path(__file__).parents[2] / "examples" / "derivations.ipynb"
    notebook = nbformat.read(path, 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert sum(r"\boxed" in data.get("text/markdown", "") for data in shown) >= 3
    assert any("<math" in data.get("text/html", "") for data in shown)
    assert any("image/png" in data for data in shown)


def test_a_pdf_holds_the_derivation_and_is_the_same_each_time(tmp_path):
    for name in ("a.pdf", "b.pdf"):
        derive.mle(NORMAL).save(tmp_path / name)
    assert "Score equations" in pdf_text(tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()


def test_tex_runs_with_shell_escape_off(tmp_path):
    (tmp_path / "layouts").mkdir()
    layout = r"\documentclass{article}\begin{document}Escape is \the\pdfshellescape.\end{document}"
    (tmp_path / "layouts" / "article.tex").write_text(layout)
    derive.mle(NORMAL).save(tmp_path / "a.pdf", templates=tmp_path)
    assert "Escape is 0." in pdf_text(tmp_path / "a.pdf")


def test_json_has_the_steps_and_the_results():
    record = json.loads(json.dumps(derive.mle(NORMAL).to_dict()))
    assert (record["outcome"], record["certainty"]) == ("closed_form", "proved")
    assert record["estimators"]["mu"] == {"latex": r"\bar{x}", "text": "x̄"}
    assert record["model"]["parameters"] == ["mu", "sigma"]
    assert record["steps"][-1]["conditions"] == record["conditions"] != []
    assert "log of a power" in [line["reason"] for s in record["steps"] for line in s["lines"]]


def test_brief_keeps_the_ends_of_each_calculation():
    result = derive.mle(NORMAL)
    brief, normal = result.to_text(detail="brief"), result.to_text()
    assert "log of a product" in normal and "log of a product" not in brief
    assert "multiply by" in normal and "multiply by" not in brief
    assert "(x; μ, σ) = −(1/2) ln(2π) − ln σ − (x − μ)²/(2σ²)." in brief
    assert "μ̂ = x̄" in brief


def test_full_adds_the_derivative_of_each_term():
    result, line = derive.mle(NORMAL), "∂/∂σ (−n ln σ) = −n/σ,"
    assert line in result.to_text(detail="full") and line not in result.to_text()
    assert '<details class="working">' in result.to_html()
    assert '<details class="working" open>' in result.to_html(detail="full")


def test_a_symbol_is_explained_where_it_is_first_used():
    text = " ".join(derive.mle("gamma").to_text(detail="full").split())
    assert text.index("is the digamma function") < text.index("In detail")
    text = " ".join(derive.mle(r"1/\theta^2, 0<x<\theta, 0<y<\theta", var="x,y").to_text().split())
    assert "are the xᵢ in increasing order, and likewise for the yᵢ." in text


def test_house_notation_reaches_sentences_and_formulas():
    latex = derive.mle(NORMAL).to_latex(log="log", loglik="ell", sums="dots")
    assert not re.search(r"\\ln|\\sum|\\prod|\\log L", latex)
    assert r"$\ell$ peaks" in latex and r"\ell(\mu, \sigma)" in latex


def test_an_unknown_house_style_is_refused():
    with pytest.raises(derive.DeriveError, match="sigma, dots"):
        derive.mle(NORMAL).to_latex(sums="capital")
