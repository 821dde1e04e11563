"""Tokens, and the many spellings of each sign, function and word."""

from typing import NamedTuple

from derive.notation.functions import FUNCTIONS
from derive.notation.names import LETTERS


class Token(NamedTuple):
    kind: str
    """number, letter, function, word, sign (commands too), unknown (letters that spell nothing),
    or end."""
    text: str
    """Its one spelling: `mu`, `log`, `<=`, `\\frac`, `otherwise`."""
    start: int
    end: int
    gap: int = 0
    """The widest space before it, from 0 to `WIDE`."""


def _table(spellings: dict[str, str]) -> dict[str, str]:
    return {each: meaning for meaning, many in spellings.items() for each in many.split()}


SIGNS = _table(
    {
        "-": "− – — ‐ ‑ ﹣",
        "*": r"\cdot \times \ast \cdotp \bullet · ⋅ × ∙ • ∗ .*",
        "/": r"\div \slash ÷ ∕ ⁄ ./",
        "^": "** ˆ .^",
        "=": r"== := \equiv \coloneqq \triangleq ≡ ≔",
        "<": r"\lt",
        ">": r"\gt",
        "<=": r"\le \leq \leqslant \leqq ≤ ⩽ ≦ =<",
        ">=": r"\ge \geq \geqslant \geqq ≥ ⩾ ≧",
        "!=": r"\ne \neq ≠ <>",
        "|": r"\vert \| \Vert ‖",
        r"\lvert": r"\lVert",
        r"\rvert": r"\rVert",
        r"\notin": "∉",
        "[": r"\lbrack \llbracket ⟦ [\![",
        "]": r"\rbrack \rrbracket ⟧ ]\!]",
        "(": r"\lparen",
        ")": r"\rparen",
        ":": r"\colon",
        "'": r"\prime ′ ’",
        "\\\\": r"\cr \newline",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        r"\mid": "∣",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\sqrt": r"√ \surd",
        r"\infty": r"∞ \infin",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotso \hdots … ⋯",
        r"\in": "∈ ∊",
        r"\cup": "∪",
        r"\setminus": r"\backslash \smallsetminus ∖",
        r"\pm": "±",
        r"\mp": "∓",
        r"\sum": "∑",
        r"\prod": "∏",
        r"\int": "∫",
        r"\partial": "∂",
        r"\propto": "∝",
        r"\approx": r"≈ \simeq",
        r"\sim": "∼",
        r"\hat": r"\widehat",
        r"\bar": r"\overline",
        r"\tilde": r"\widetilde",
        r"\to": r"→ \rightarrow \longrightarrow ->",
        r"\implies": r"⇒ ⟹ \Rightarrow \Longrightarrow =>",
        r"\iff": r"⇔ ⟺ \Leftrightarrow \Longleftrightarrow <=>",
        r"\therefore": "∴",
        r"\lfloor": "⌊",
        r"\rfloor": "⌋",
        r"\lceil": "⌈",
        r"\rceil": "⌉",
        r"\R": r"ℝ \Reals \reals \RR",
        r"\N": r"ℕ \NN",
        r"\Z": r"ℤ \ZZ",
        r"\1": r"𝟙 𝟏 𝕀 \ind \indicator",
    }
)
SIGN_WORDS = _table({"and": r"\land \wedge ∧ &&", "or": r"\lor \vee ∨", "for": r"\forall ∀"})
SPELLED_SIGNS = _table(
    {r"\infty": "inf Inf infinity Infinity infty oo", r"\in": "in", r"\dots": "etc"}
)

RELATIONS = ("=", "!=", "<", "<=", ">", ">=")
SEPARATORS = (",", ";", ":", ".", "for", "and")
ADJECTIVES = ("is", "known", "unknown", "positive", "negative", "nonnegative", "integer", "real")
NUMBER_SETS = (r"\R", r"\N", r"\Z")
CLOSERS = {
    "(": ")",
    "[": "]",
    "{": "}",
    r"\{": r"\}",
    r"\lvert": r"\rvert",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
    r"\begin": r"\end",
}

UNICODE_LETTERS = {character: name for name, character in reversed(LETTERS.items())} | {
    "µ": "mu",
    "ϕ": "phi",
    "ϵ": "epsilon",
    "ℯ": "e",
    "ⅇ": "e",
    "Β": "B",
    "ℙ": "P",
}
LETTER_COMMANDS = (
    {name: name for name in LETTERS}
    | {f"var{name}": name for name in LETTERS if name[0].isupper()}
    | {f"up{name}": name for name in LETTERS if name[0].islower()}
    | {"Pr": "P", "P": "P", "e": "e"}
)

# These are also ordinary letters, so the parser decides from what follows them.
_LETTER_FUNCTIONS = ("gamma", "beta", "zeta")
FUNCTION_NAMES = {name: name for name in FUNCTIONS if name not in _LETTER_FUNCTIONS} | _table(
    {
        "log": "ln Ln Log LN LOG",
        "exp": "Exp EXP",
        "sqrt": "Sqrt SQRT",
        "abs": "Abs ABS fabs",
        "sign": "sgn Sign signum",
        "min": "Min MIN minimum pmin",
        "max": "Max MAX maximum pmax",
        "csc": "cosec",
        "ceil": "ceiling",
        "factorial": "fact Factorial FACT",
        "binomial": "choose binom comb nchoosek Binomial COMBIN",
        "beta": "Beta",
        "gamma": "tgamma GAMMA",
        "lbeta": "lbeta betaln",
        "lchoose": "lchoose",
        "lfactorial": "lfactorial",
        "heaviside": "Heaviside heaviside HeavisideTheta UnitStep",
        "ifelse": "ifelse IF",
        "piecewise": "Piecewise",
        "besselI": "besselI",
        "besselK": "besselK",
        "erf": "Erf",
        "erfc": "Erfc",
        "normal_pdf": "dnorm normpdf npdf norm.pdf",
        "normal_cdf": "pnorm ndtr normcdf ncdf norm.cdf",
        "bessel_i": "iv besseli BesselI",
        "i0": "i0",
        "bessel_k": "kv besselk BesselK",
        "indicator": "Indicator ind Ind",
        "lgamma": "lgamma gammaln loggamma",
        "pow": "pow power POWER Power",
        "square": "square",
        "logistic": "expit sigmoid plogis invlogit",
        **{name: name for name in ("log10", "log2", "log1p", "expm1", "logit", "i1")},
        **{name: name.title() for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "sech")},
        **{f"a{name}": f"arc{name} Arc{name.title()}" for name in ("sin", "cos", "tan")},
        **{f"a{name}": f"arc{name} ar{name}" for name in ("sinh", "cosh", "tanh")},
    }
)
UNKNOWN_FUNCTIONS = frozenset(_table({"": "Li Ai Bi Ei Si Ci In lg sh ch th tg Re Im jv"}))
"""Too short to be told from a product of two letters in any other way."""
FUNCTION_LETTERS = frozenset(_table({"": "f g h u F G H J Q S U W Theta Psi Lambda delta"}))
"""Before a bracket, and nowhere else, these name a function and not a factor."""

LONG_NAMES = frozenset(
    _table({"": "rate scale shape loc location mean sd sdlog meanlog df prob size lam lamb lmbda"})
)
DENSITY_NAMES = _table({"P": "Pr Prob", "f": "pdf pmf PDF PMF density dens"})

WORDS = _table(
    {
        "for": "for if when whenever where with given provided such that s.t. on "
        "all every any some",
        "and": "and",
        "or": "or",
        "between": "between",
        "otherwise": "otherwise elsewhere else other true o.w. o/w e.w.",
        "zero": "zero",
        "is": "is are an the both being denote denotes "
        "number numbers parameter parameters constant constants",
        "known": "known fixed",
        "unknown": "unknown",
        "positive": "positive",
        "negative": "negative",
        "nonnegative": "nonnegative non-negative",
        "integer": "integer integers whole",
        "real": "real reals",
    }
)

GAPS = {
    **dict.fromkeys((r"\,", r"\:", r"\>", r"\thinspace", r"\medspace"), 2),
    **dict.fromkeys((r"\;", "\\ ", "\\\n", "~", r"\enspace", r"\thickspace", r"\space"), 3),
    **dict.fromkeys((r"\quad", r"\qquad", r"\hfill", "$", r"\(", r"\)", r"\[", r"\]"), 4),
}
"""How wide each space is. A typed space is 1, several are 3, and a new line is 4."""

_SIZES = [f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", *"lrm")]
SIZES = frozenset((*_SIZES, r"\left", r"\right", r"\middle", r"\mleft", r"\mright"))
IGNORED = frozenset(
    _table(
        {
            "": r"\! \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag "
            r"\rm \it \bf \cal \negthinspace \allowbreak \mathstrut \strut \boxed \mathop "
            r"\mathord \mathbin \mathrel \mathopen \mathclose \ensuremath \smash "
            r"\scriptscriptstyle "
            r"\tiny \footnotesize \small \normalsize \large \Large \LARGE \huge \Huge"
        }
    )
)
TEXT_STYLES = frozenset(_table({"": "text textrm textit textbf textnormal textup mbox hbox"}))
MATH_STYLES = frozenset(
    _table(
        {
            "": "mathrm operatorname mathit mathbf mathsf mathcal mathscr boldsymbol bm pmb "
            "mathbb mathbbm mathds Bbb"
        }
    )
)
PIECE_ENVIRONMENTS = frozenset(_table({"": "cases dcases rcases array matrix pmatrix"}))
LINE_ENVIRONMENTS = frozenset(
    _table({"": "equation align aligned gather gathered split multline displaymath eqnarray math"})
)
