"""Steps as plain data, for JSON."""

from typing import Any

from derive.export.document import Composer
from derive.export.plain import Plain
from derive.model.model import Model
from derive.notation.latex import LatexPrinter
from derive.notation.tree import Formula
from derive.steps import Step


class Recorder:
    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        self._latex = LatexPrinter(composer.style)
        self._plain = Plain(composer.style, composer.wording)

    def formula(self, formula: Formula) -> dict[str, str]:
        return {"latex": self._latex(formula), "text": self._plain.math(formula)}

    def model(self, model: Model) -> dict[str, Any]:
        return {
            "density": self.formula(model.density),
            "responses": list(model.responses),
            "covariates": list(model.covariates),
            "parameters": list(model.parameters),
            "constants": list(model.constants),
            "discrete": model.discrete,
            "support": list(map(self.formula, model.support)),
            "space": list(map(self.formula, model.space)),
            "inferred": list(map(self.formula, model.inferred)),
        }

    def step(self, step: Step) -> dict[str, Any]:
        words, text = self._composer.words, self._plain.text
        table = self._composer.table(step).rows if step.table else ()
        return {
            "stage": step.stage.value,
            "rule": step.rule,
            "sentence": text(words("steps", step.rule, step.slots)),
            "layout": step.layout.value,
            "lines": [
                {**self.formula(formula), "reason": text(reason)}
                for formula, reason in map(self._composer.statement, step.lines)
            ],
            "table": [list(map(text, row)) for row in table],
            "conditions": list(map(self.formula, step.conditions)),
            "substeps": list(map(self.step, step.substeps)),
        }
