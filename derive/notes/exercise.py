"""A problem as a question, without its solution."""

from typing import TYPE_CHECKING

from derive.export.document import Block, Composer, Paragraph, Table
from derive.export.wording import Text
from derive.model.model import Model
from derive.notation.tree import Formula, equal, sym
from derive.notes.course import Entry
from derive.steps import Slots, Solution, Stage, Step

if TYPE_CHECKING:
    from derive.fitting.data.sources import Data

_MOST_ROWS_PRINTED, _ACROSS = 60, 70  # rows; characters


def exercise(entry: Entry, solution: Solution, composer: Composer) -> tuple[Block, ...]:
    model = solution.model

    steps = [solution.steps[0]]

    def say(rule: str, slots: Slots | None = None) -> None:
        steps.append(
            Step(Stage.MODEL, rule, {"several": len(model.parameters) > 1, **(slots or {})})
        )

    if model.support or model.space:
        say("exercise_ranges", {"conditions": model.support + model.space})
    if model.constants:
        say("exercise_constants", {"constants": tuple(map(sym, model.constants))})
    say("exercise", {"parameters": tuple(map(sym, model.parameters)), "outcome": solution.outcome})
    if entry.topics or entry.functions:
        from derive.stages.properties.topics import read_functions, read_topics

        for topic in read_topics(entry.topics):
            say(f"exercise_{topic}")
        if functions := read_functions(entry.functions, model):
            say("exercise_function", {"functions": tuple(functions.values())})
    if "data" not in entry.fields:
        return composer.blocks(steps)

    from derive.fitting.data.sources import load

    data = load(model, **entry.data)
    is_long = len(data.table.rows) > _MOST_ROWS_PRINTED
    file = entry.data_file.name if entry.data_file and is_long else ""
    given = tuple(equal(sym(name), _number(value)) for name, value in data.sample.constants.items())
    say("exercise_data", {"given": given, "file": file})
    return composer.blocks(steps) + (() if file else _printed(data, model, composer))


def _number(value: float) -> Formula:
    return Formula("decimal", (), f"{value:.15g}")


def _printed(data: "Data", model: Model, composer: Composer) -> tuple[Block, ...]:
    """One column is a list. Several are a table that runs across the page."""
    columns = {name: list(map(_number, column)) for name, column in data.table.columns.items()}
    if len(columns) == 1:
        items = [part for value in columns[model.columns[0]] for part in (value, ", ")]
        return (Paragraph((*items[:-1], ".")),)
    names: dict[str, Text] = {
        name: (sym(name),) if name in model.columns else composer.wording.label("exercise_count")
        for name in columns
    }
    across = _ACROSS // (3 + max(len(cell.value) for cells in columns.values() for cell in cells))
    return tuple(
        Table(
            tuple(
                (names[n], *((c,) for c in cells[k : k + across])) for n, cells in columns.items()
            )
        )
        for k in range(0, len(data.table.rows), across)
    )
