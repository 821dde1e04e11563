"""The signs that give a working its structure: relations, arrows, brackets and spaces."""


def set_of(spellings: str) -> frozenset[str]:
    return frozenset(spellings.split())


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
OPERATORS = set_of(r"+ - − – \pm \mp ± \times \cdot * × · / ^ _")
MINUS = ("-", "−", "–")
OPENING = set_of(r"( [ { \{ \lbrace \lbrack \lfloor \lceil \langle")
CLOSING = set_of(r") ] } \} \rbrace \rbrack \rfloor \rceil \rangle")
ROW_BREAKS = ("\\\\", r"\newline", r"\cr")
GAPS = frozenset([r"&", r"\quad", r"\qquad"])
THIN_SPACES = frozenset((*set_of(r"\, \; \: \! \> ~ \enspace \thinspace \space %"), "\\ "))
TEXT = set_of(r"\text \textrm \textit \textbf \textnormal \mbox \hbox \intertext \emph")
WORDS = {r"\forall": "for all", "∀": "for all", r"\land": "and", r"\wedge": "and", r"\lor": "or"}
"""Signs that are read as prose."""
