"""The spellings that only workings use, rewritten as ones that the tokenizer knows."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from derive.checking.text.source import Token, text_of
from derive.notation.names import LETTERS
from derive.notation.reading import vocabulary

_COMMANDS = {
    **{word: f"\\{word} " for word in ("median", "mean", "det", "lim", "arg")},
    **{word: f"\\{word} " for word in ("hat", "bar", "partial")},
    "sum": r"\sumof ",
    "prod": r"\prod ",
    "product": r"\prod ",
    "med": r"\median ",
    "argmax": r"\arg\max ",
    "argmin": r"\arg\min ",
    "sup": r"\max ",
    "const": "C_{const}",
    "constant": "C_{const}",
    "constants": "C_{const}",
    "cst": "C_{const}",
    **dict.fromkeys(("loglik", "loglikelihood", "ll"), r"\ell "),
    **dict.fromkeys(("lik", "likelihood"), " L_{cal}"),
    "score": r"\ell'",
    "trigamma": r"\psi_1",
}
_KEPT = frozenset(
    (*LETTERS, *vocabulary.FUNCTION_NAMES, *vocabulary.DENSITY_NAMES, "inf", "infinity", "pi")
)
_IN_CONDITIONS = frozenset(
    ["if", "for", "when", "and", "or", "otherwise", "else", "elsewhere", "in"]
)
_PIECES = re.compile("|".join(sorted((*LETTERS, "exp", "ln", "log"), key=len, reverse=True)) + "|.")
_LETTER = rf"(?:\\?(?:{'|'.join(sorted(LETTERS, key=len, reverse=True))})|[^\W\d_])"
_STYLED = r"\\(?:text\w*|mathrm|mathit|operatorname\*?|mbox)\s*"
_SPACES = r"(?:\\[,; ]|\\q?quad|\s){0,6}"
_FOR_ALL = rf"{_STYLED}\{{\s*for (?:all|every|each)"
_FREE = r"(?=[^{}]*(?:const|free of|not depend|independent of|terms))[^{}]*"
_RANGE_END = r"[\s,2]*\\[lc]?dots[\s,]*[nNm]"
_RANGE = rf"(?:\s*=\s*1\s*,{_RANGE_END})?"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\math(?:cal|scr|frak)\s*(?:\{\s*L\s*\}|L)|ℒ|𝓛", " L_{cal}"),
        (r"\\math(?:cal|scr)\s*(?:\{\s*l\s*\}|l)", r"\\ell "),
        (r"\\(?:mathbf|boldsymbol|vec)\s*(?:\{\s*([a-zA-HJ-Z])\s*\}|([a-z]))", r"\\whole{\1\2}"),
        (
            rf"\(?{_STYLED}\{{{_FREE}\b(?:of|on|in|without|\w+ing)\s*\}}{_SPACES}{_LETTER}"
            rf"(?:\^2|,\s*{_LETTER})*(?:\)|{_STYLED}\{{\)\}})?$",
            " const",
        ),
        (rf"{_STYLED}\{{{_FREE}\}}", " const"),
        (r"^((?!.*_\{?[12]).*\+)\s*\\[lc]?dots$", r"\1 const"),
        (rf"{_STYLED}\{{\s*(?:the )?sample (mean|median)\s*\}}", r" \1"),
        (r"(?<![A-Za-z])const\.", "const"),
        (r"\^\s*\{\s*((?:\\prime\s*|')+)\}|\^\s*(\\prime)", r"\1\2 "),
        ("″", "''"),
        (rf"(?:\\mid|[|;])\s*(?:{_STYLED}\{{[Dd]ata\}}|data)(?=\s*(?:\\right)?\))", ""),
        (r"(\\[dt]?frac) ([A-Za-z])([A-Za-z])", r"\1{\2}{\3}"),
        (r"(\\hat[^_]{1,12}\}(?:\^2|\^\{2\})?)_\{(?:\\\w+\{MLE?\}|MLE?)\}", r"\1"),
        (rf"\b([nm])(?:\\?\s)*{_STYLED}\{{\s*(?:is )?odd\W*?\}}", r"\1/2 > \\lfloor \1/2\\rfloor"),
        (
            rf"\b([nm])(?:\\?\s)*{_STYLED}\{{\s*(?:is )?even\W*?\}}",
            r"\1/2 \\le \\lfloor \1/2\\rfloor",
        ),
        (r"(\\(?:bar|overline)\s*(?:\{\w\}|\w))\s*[_^]\s*(?:\+|\{\+\})", r"\\max(\1, 0)"),
        (r"_\s*(?:\\(?:cdot|bullet)\b|\{\s*\\(?:cdot|bullet)\s*\})", "_{tot}"),
        (r"(?<=[\d)}])\^\s*(?:[-+]|\{\s*[-+]\s*\})(?=\s*(?:\}|$))", ""),
        (
            rf"(?:,{_SPACES})?(?:\\forall|∀|{_FOR_ALL}\s*\}}){_SPACES}i\b{_RANGE}",
            "",
        ),
        (
            rf"{_FOR_ALL} \$?i\$?\s*\}}|,{_SPACES}i\s*=\s*1\s*,{_RANGE_END}",
            "",
        ),
        (r"\b(if|when) all\b", r"\1"),
        (rf"{_STYLED}\{{atan2\}}\s*(?:\\left|\\[bB]igg?l?)?\s*\(", " atan2("),
        (rf"({_LETTER})\u0302", r"\\hat{\1}"),
        (rf"({_LETTER})[\u0304\u0305]", r"\\bar{\1}"),
        (r"(?<![\\A-Za-z])(sigma)\^?2_?(hat)", r"\\\2{\1}^2"),
        (rf"(?<![\\A-Za-z])(n?)({_LETTER})[_-]?(hat|bar)(?![A-Za-z])", r"\1\\\3{\2}"),
        (r"Σ|\\Sigma(?![A-Za-z])", r"\\sum "),
        (r"Π|\\Pi(?![A-Za-z])", r"\\prod "),
        (r"\\sup(?![A-Za-z])", r"\\max "),
        (r"\\inf(?![A-Za-z])", r"\\min "),
        (r"\\begin\{vmatrix\}", r"\\det\\begin{pmatrix}"),
        (r"\\(begin|end)\{[bvB]matrix\}", r"\\\1{pmatrix}"),
        (r"(?:\\right|\\[bB]igg?r?)?\s*(?:\||\\r?vert)\s*_", r"\\evaluated_"),
        (r"\\partial\^\{1\}(.*?)\^\{1\}", r"\\partial \1"),
        (r"\{d\^\{1\}(.*?)\^\{1\}", r"{d \1"),
    )
]
_RUN = re.compile(
    rf"\\(?:begin|end)\{{\w+\*?\}}|{_STYLED}\{{(?P<styled>[^{{}}]*)\}}|\\[A-Za-z]+|\\."
    r"|(?P<lower>_[A-Za-z]+)|\d[eE][-+]?\d|atan2|(?P<run>[A-Za-z]{2,})"
)


def is_known_word(word: str) -> bool:
    """A run of letters that means something in a formula."""
    if word in _KEPT or word in _COMMANDS:
        return True
    return bool(re.fullmatch(rf"n?{_LETTER}(?:hat|bar)|d(?:{_LETTER}|ln|log|lnL|logL)", word))


def spells_product(word: str, letters: Collection[str]) -> bool:
    return all(piece in letters or len(piece) > 1 for piece in _PIECES.findall(word))


def respelled(tokens: Sequence[Token], long_names: Collection[str], latex: bool) -> str:
    """Letters side by side are a product, unless they spell a function or one of `long_names`."""
    text = text_of(_evaluation_grouped(tokens))
    if not text.isascii():
        text = unicodedata.normalize("NFD", text).replace("=\u0338", "≠")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)

    def respell(match: re.Match[str]) -> str:
        word = match["run"] or (match["styled"] or "").replace("\\,", "").strip()
        if match["lower"] and not latex:
            return f"_{{{match['lower'][1:]}}}"
        if word in long_names:
            return f"\\operatorname{{{word}}}"
        if word.lower() in _COMMANDS:
            return _COMMANDS[word.lower()]
        if not match["run"] or word in _KEPT or word in _IN_CONDITIONS:
            return match[0]
        return " ".join(_PIECES.findall(word))

    # The thin negative space is skipped, but makes the tokenizer read the rest as LaTeX.
    return r"\!" * latex + _RUN.sub(respell, text)


def _evaluation_grouped(tokens: Sequence[Token]) -> list[Token]:
    """Braces around what stands between `\\left.` and `\\right|`."""
    result: list[Token] = []
    opened: list[int | None] = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        after = following.text if following else ""
        if token.text == r"\left":
            opened.append(len(result) if after == "." else None)
        elif token.text == r"\right" and opened:
            start = opened.pop()
            if start is not None and after in ("|", r"\vert", r"\rvert"):
                result[start : start + 2] = [Token("{", token.line), Token(" ", token.line)]
                result.append(Token("}", token.line))
        result.append(token)
    return result
