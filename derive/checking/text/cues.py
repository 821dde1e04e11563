"""The few English words that say how a neighbouring formula is meant."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from derive.checking.text.clauses import Clause


def _any_of(words: str, ending: str = r"\b") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words}){ending}")


_LAST = r"(?: that| all| every| any| each| the| we have| also)*[\s,:(]*$"
SUPPOSING = _any_of(
    "if|when|whenever|unless|provided|providing|assum\\w+|suppos\\w+|for|given|case|except|"
    "long as|where|on|while|until",
    _LAST,
)
CHOOSING = _any_of("at|take|taking|fix|fixing|choose|choosing|pick|set|let|put|with|or|and", _LAST)
FIXING = _any_of("take|taking|fix|fixing|choose|choosing|pick|set|let|put", _LAST)
DEFINING = _any_of(r"let|defin\w+|writ\w+|put|denot\w+|where|with|here|set|call|introduc\w+")
NAMING = _any_of(r"let|defin\w+|writ\w+|put|denot\w+")
EXPLAINING = _any_of(r"where|with|here|writing|and|for", _LAST)
DENYING = _any_of(
    r"no|not|never|cannot|can't|impossible|\w+n't|nowhere|fails?|absurd|contradict\w+|useless|would"
)
REJECTING = _any_of(
    r"reject\w*|discard\w*|inadmissible|outside|negative|spurious|extraneous|ruled? out|exclud\w+|"
    r"minimum|not|cannot|impossible|or|roots|solutions"
)
ASIDE = _any_of(
    r"moments?|unbiased|bias\w*|mistake\w*|wrong\w*|tempting|naive\w*|incorrect\w*|rather than|"
    r"instead of|unlike|compare\w*"
)
CASE = _any_of("if|when|whenever|case|suppose|for|unless")
ALL_ALIKE = _any_of(r"(?:if|when|whenever|case) (?:\w+ ){0,3}(?:all|every|no|none)")
THE_REST = re.compile(r"[\s,]*\b(?:otherwise|else(?:where)?|outside)\b")
OTHERWISE = _any_of("otherwise|else|elsewhere|if|when|case")
AT_THE_ESTIMATE = _any_of(r"at|evaluat\w+|substitut\w+|plug\w*|insert\w*|there")
EVERYWHERE = _any_of(r"everywhere|always|for (?:all|every|any)|throughout|globally")
FOR_ANY = _any_of(r"for (?:all|every|any) (?:\w+ )?§", _LAST)
IN_PART = _any_of(
    r"below|above|left|right|small\w*|large\w*|before|after|near|when|if|for|beyond|until|then"
)
HOLDING_OTHERS = _any_of(r"fixed|function of|involv\w+|depend\w*|free of|without|holding")
ONE_AT_A_TIME = _any_of(r"fixed|function of|holding|§")
WANTING = _any_of(r"need|needs|want|require|requires|whether|check|verify|show", _LAST)
GIVING = _any_of("given|suppose|where|for", _LAST)
RECALLING = _any_of("given|where", _LAST)
SUMMING_UP = _any_of(
    r"(?:every|either|each|any|both|all|two|three) cases?|summar\w+|altogether|combin(?:ing|ed)|"
    r"overall|in general|together"
)
_CASE_OPENER = _any_of(
    r"(?<!every )(?<!either )(?<!each )(?<!any )case(?: \(?\w{1,3}\)?)?\.?|"
    r"if|when|suppos\w+|assum\w+",
    _LAST,
)
RANKED = re.compile(r"\s*(?:be|are|denote|for) the (?:order statistics|ordered|sorted)")
REPARAMETRISING = _any_of(r"let|writ\w+|put|set|substitut\w+|re-?param\w+|param\w+|in terms of")
MAXIMISING = _any_of(r"maximi[sz]\w+|mles?|maximum|estimat\w+")
ANY = _any_of(r"any|every|all|each|not unique|non-?unique\w*|interval|anywhere")
ANY_POINT_IN = _any_of(
    r"(?:any|every|all|each) (?:\w+ |§ ){1,3}(?:in|of)(?: the (?:closed )?interval)?", _LAST
)
COUNTING = re.compile(r"\b\d+\$? (?:\w+ )?(?:observations|trials|times|tosses|successes|heads)")
MINIMISING = _any_of(r"minimi[sz]\w+|negative log\S*|nll")
EACH_OBSERVATION = _any_of("one|single|each|per")
RESCALING = _any_of(r"negative|minus|averag\w+|normali[sz]ed|mean|per|scaled|defin\w+|let")
NUMERICAL = _any_of(r"numeric\w*|newton\w*|iterat\w+|closed[- ]form|analytic\w*|explicit\w*")
NO_MAXIMUM = _any_of(
    r"unbounded|not bounded|without bound|no (?:global |finite )?(?:maximum|maximi[sz]er|mle)|"
    r"(?:not|n't|fails to) exist|(?:not|never) (?:attained|reached|achieved)|arbitrarily large"
)
NOT_IDENTIFIABLE = _any_of(r"(?:un|non-?)?identifi\w+")
ONE_OBSERVATION = _any_of(
    r"(?:single|only one|just one|one) (?:\w+ )?(?:observation|draw|count|measurement|data point)"
)

_THE = r"(?:^|[,:;] |\b(?:so|and|then|hence|thus|therefore|that|now) )(?:the|our) "
_IS = r"(?: function)? (?:is|becomes|equals|reads)(?: then| therefore| thus| given by| just)*:?$"
_GIVES = r"(?: gives| yields|,? we (?:get|obtain|have|find)):?$"
_LOG_LIKELIHOOD = r"(?:log[- ]*likelihood|log(?:arithm)? of the likelihood)"
_NAMED = {
    "log_likelihood": re.compile(rf"{_THE}{_LOG_LIKELIHOOD}{_IS}|^log[- ]*likelihood:$"),
    "likelihood": re.compile(rf"{_THE}likelihood{_IS}|^likelihood:$"),
    "score": re.compile(rf"{_THE}(?:score|derivative of the {_LOG_LIKELIHOOD}){_IS}"),
    "derivative": re.compile(rf"{_THE}(?:first )?derivative{_IS}|^differentiating{_GIVES}"),
    "second_derivative": re.compile(rf"{_THE}second derivative{_IS}"),
    "logarithm": re.compile(rf"^taking (?:the )?(?:natural )?log(?:arithm)?s?{_GIVES}"),
    "estimate": re.compile(
        r"(?:\bmle|\bm\.l\.e\.|(?:likelihood|ml|the) estimat(?:e|or))(?: (?:of|for) §)?"
        r" (?:is|equals)(?: then| therefore| thus| given by| just| simply)*:?$"
    ),
}
_DESCRIBED = {
    statistic: re.compile(
        rf"\s*(?:be|is|denotes?|for) the (?:{words})(?:$|[,;:)]| and\b| so\b| in\b)"
    )
    for statistic, words in {
        "count": "(?:total )?number of (?:successes|ones|heads)",
        "sum": "(?:sum|total) of (?:all )?the (?:observations|data|sample|counts)",
        "mean": "sample (?:mean|average)",
        "median": "sample median",
        "largest": "sample maximum|largest observation",
        "smallest": "sample minimum|smallest observation",
    }.items()
}
_SENTENCE_END = re.compile(r"(?<!i\.e)(?<!e\.g)(?<!w\.r\.t)(?<!m\.l\.e)[.!?](?:\s|$)")


def is_reserved(name: str, has_arguments: bool) -> bool:
    """An equation that starts with such a name is a claim, and defines nothing."""
    is_moment = name in ("E", "V", "P") or name.lower() in ("var", "cov", "bias", "mse", "se", "sd")
    return is_estimate(name) or (has_arguments and is_moment)


def is_estimate(name: str) -> bool:
    return name.lower() in ("mle", "estimate", "estimator")


@dataclass(frozen=True)
class Words:
    before: str
    """Those of its sentence since the formula before."""
    after: str
    sentence: str
    opens_a_case: bool

    def lead_with(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.before))

    def have(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.sentence))

    def touch(self, cue: re.Pattern[str]) -> bool:
        return bool(cue.search(self.before) or cue.search(self.after))

    @property
    def described(self) -> str:
        """The statistic that the words after it say it is."""
        return next((name for name, cue in _DESCRIBED.items() if cue.match(self.after)), "")

    @property
    def subject(self) -> str:
        """What the words call the formula, as in "the score is"."""
        return next((name for name, cue in _NAMED.items() if cue.search(self.before)), "")


def words_around(clauses: Sequence[Clause]) -> list[Words]:
    """A bare symbol is part of the sentence around it, in which it is shown as §."""
    befores: list[str] = []
    sentences: dict[int, list[str]] = defaultdict(list)
    afters = [
        _SENTENCE_END.split(SUMMING_UP.sub("so", clause.after))[0][:200] for clause in clauses
    ]
    for k, clause in enumerate(clauses):
        *earlier, before = _SENTENCE_END.split(SUMMING_UP.sub("so", clause.before))
        if k and not earlier and not clauses[k - 1].relations and len(clauses[k - 1].sides[0]) < 8:
            before = f"{befores[-1]} § {before}"
        befores.append(before[-200:].strip())
        sentences[clause.sentence] += [befores[-1], afters[k]]
    whole = {k: " ".join(dict.fromkeys(parts))[:1000] for k, parts in sentences.items()}
    return [
        Words(before, after, whole[clause.sentence], bool(_CASE_OPENER.search(clause.before[-40:])))
        for before, after, clause in zip(befores, afters, clauses, strict=True)
    ]
