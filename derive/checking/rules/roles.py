"""Which quantity the writer means by a name, where the formula after it says otherwise."""

from dataclasses import replace

from derive.checking.document import Document
from derive.checking.formulas.calculus import hats_in, is_elementary, logarithm
from derive.checking.formulas.glossary import LIKELIHOOD, LOG_LIKELIHOOD, key_of
from derive.checking.marks import Status
from derive.checking.rules.judging import judged
from derive.checking.rules.links import Finding, Kind, Knowledge, Link, kind_of
from derive.checking.rules.slips import find_slip
from derive.checking.rules.trials import holds, roughly_equal
from derive.checking.surroundings import is_numeric
from derive.checking.text import cues
from derive.notation.tree import ZERO, Formula, call, node, sym, walk


def in_another_role(
    document: Document, link: Link, known: Knowledge
) -> tuple[Link, Finding] | None:
    """At its first use, L may be the log-likelihood, and either letter the writer's own."""
    written, glossary, chain = link.first.written, document.glossary, link.chain
    key = key_of(written.args[0]) if written.op == "use" and not written.value[0] else ""
    role = glossary.role(key) if key and key not in glossary.settled else ""
    if role not in (LIKELIHOOD, LOG_LIKELIHOOD) or hats_in(link.left):
        return None
    is_gated = any(part.op == "indicator" and known.free(part) for part in walk(link.right))
    if not is_gated and chain.words.subject != (
        "likelihood" if role == LIKELIHOOD else "log_likelihood"
    ):
        glossary.roles[key] = LIKELIHOOD if role == LOG_LIKELIHOOD else LOG_LIKELIHOOD
        other = replace(link, first=document.resolved(written, {}))
        chain.start_with(other.first)
        finding = judged(other, known)
        if finding.stands or chain.words.subject in ("likelihood", "log_likelihood"):
            return other, replace(finding, note=finding.note or "other_role")
        glossary.roles[key] = role
        chain.start_with(link.first)
    if not chain.words.lead_with(cues.RESCALING) or not is_numeric(link.right):
        return None
    sizes = (call("abs", link.left), call("abs", link.right))
    if kind_of(link.right) is not Kind.PLAIN or holds(
        sizes[0], "=", sizes[1], known.trials.anywhere
    ):
        glossary.define_function(key, link.first.signature, link.right)
        chain.start_with(link.second)
        return link, Finding(Status.DEFINITION)
    return None


def attempted(body: Formula, known: Knowledge) -> Formula | None:
    """The score or the likelihood that a function of the writer's misses by one slip.

    A function that vanishes or is flat at the estimate is of use as it stands, and misses nothing.
    """
    model, trials = known.model, known.trials
    if len(model.parameters) > 1 or known.solution.irregular or not trials.interior:
        return None
    if not (body.uses_data and known.free(body) and is_elementary(body) and is_numeric(body)):
        return None
    parameter, likelihood = sym(model.parameters[0]), model.likelihood_symbol
    if any(
        holds(f, "=", ZERO, trials.interior) for f in (body, node("derivative", body, parameter))
    ):
        return None
    for quantity in (
        node("derivative", logarithm(likelihood), parameter),
        logarithm(likelihood),
        likelihood,
    ):
        if find_slip(quantity, body, lambda a, b: roughly_equal(a, b, trials.anywhere[:4])):
            return quantity
    return None
