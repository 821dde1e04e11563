"""The signs that give a working its structure: relations, arrows, brackets and spaces."""


def _each(meaning: str, spellings: str) -> dict[str, str]:
    return dict.fromkeys(spellings.split(), meaning)


RELATIONS = {
    **_each("=", r"= == \equiv ≡ ＝"),
    **_each(":=", r":= =: \coloneqq \coloneq \eqqcolon \triangleq \doteq ≔"),
    **_each("<", r"< \lt \ll"),
    **_each(">", r"> \gt \gg"),
    **_each("<=", r"<= \le \leq \leqslant \leqq ≤ ⩽"),
    **_each(">=", r">= \ge \geq \geqslant \geqq ≥ ⩾"),
    **_each("!=", r"!= \ne \neq ≠"),
    **_each("~", r"\approx \simeq \cong ≈ ≃"),
    **_each("propto", r"\propto ∝"),
    **_each("in", r"\in ∈"),
    **_each("not in", r"\notin ∉"),
    **_each("follows", r"\sim ∼"),
    **_each("gets", r"\leftarrow \gets ←"),
    **_each("to", r"\to \rightarrow \longrightarrow -> --> → ⟶"),
    **_each("up", r"\uparrow \nearrow ↑"),
    **_each("down", r"\downarrow \searrow ↓"),
}
ARROWS = {
    **_each("implies", r"\Rightarrow \implies \Longrightarrow => ==> ⇒ ⟹ \leadsto \therefore ∴"),
    **_each("iff", r"\iff \Leftrightarrow \Longleftrightarrow \leftrightarrow <=> <==> ⇔ ⟺"),
    **_each("since", r"\because \Leftarrow \impliedby ∵"),
}
OPERATORS = frozenset(
    [
        r"+",
        r"-",
        r"−",
        r"–",
        r"\pm",
        r"\mp",
        r"±",
        r"\times",
        r"\cdot",
        r"*",
        r"×",
        r"·",
        r"/",
        r"^",
        r"_",
    ]
)
MINUS = ("-", "−", "–")
OPENING = frozenset(
    [r"(", r"[", r"{", r"\{", r"\lbrace", r"\lbrack", r"\lfloor", r"\lceil", r"\langle"]
)
CLOSING = frozenset(
    [r")", r"]", r"}", r"\}", r"\rbrace", r"\rbrack", r"\rfloor", r"\rceil", r"\rangle"]
)
GAPS = frozenset([r"&", r"\quad", r"\qquad"])
THIN_SPACES = frozenset(
    (*[r"\,", r"\;", r"\:", r"\!", r"\>", r"~", r"\enspace", r"\thinspace", r"\space", r"%"], "\\ ")
)
TEXT = frozenset(
    [
        r"\text",
        r"\textrm",
        r"\textit",
        r"\textbf",
        r"\textnormal",
        r"\mbox",
        r"\hbox",
        r"\intertext",
        r"\emph",
    ]
)
WORDS = {r"\forall": "for all", "∀": "for all", r"\land": "and", r"\wedge": "and", r"\lor": "or"}
"""Signs that are read as prose."""
