"""`derive mle`"""

import os
from pathlib import Path
from typing import Any

import click

from derive.cli import common, data
from derive.errors import DeriveError, OutOfTime, message
from derive.export.formats import DOCUMENTS
from derive.export.house import House

FORMATS = (*DOCUMENTS, "json", "python")
_INCLUDED = ""


@click.command(cls=common.TakesProblem)
@click.argument("problem")
@common.model_options
@data.options
@click.option(
    "--plot",
    is_flag=False,
    flag_value=_INCLUDED,
    metavar="[FILE]",
    help="Draw the log-likelihood and the fit: in the document, or as a .png, .pdf or .svg FILE.",
)
@common.output_options(*FORMATS)
@common.house_options
@common.timeout_option
def mle(
    problem: str,
    params: tuple[str, ...],
    var: tuple[str, ...],
    where: tuple[str, ...],
    likelihood: bool,
    plot: str | None,
    format: str | None,
    output: Path | None,
    fragment: bool | None,
    timeout: float,
    **house: Any,
) -> None:
    """Derive the maximum likelihood estimators, step by step.

    PROBLEM is a density in LaTeX or plain text, a name from `derive list`, @FILE, or - for
    standard input.
    """
    from derive import api
    from derive.steps import Outcome

    target = common.target(format, output, fragment, FORMATS)
    request = data.Request(house, problem, target.format, plot is not None)
    house = common.chosen(house)
    common.protect(output, common.problem_file(problem), request.data)
    if plot:
        inputs = common.problem_file(problem), request.data
        common.protect(Path(plot), *inputs, refusal="arguments.plot_is_input")
        # Neither file need exist yet, and many file systems ignore case.
        if output and os.path.realpath(plot).casefold() == os.path.realpath(output).casefold():
            raise DeriveError("arguments.plot_is_output", path=output)
    if plot == _INCLUDED and target.format not in DOCUMENTS:
        raise DeriveError("export.no_place_for_plot", format=target.format)
    text = common.problem_text(problem)
    with common.busy(message("export.deriving")):
        derivation = api.mle(text, params, var, where, likelihood, timeout=timeout)
        result = request.answered(derivation, timeout)
        picture = None if plot is None else request.plot(result, house, timeout)
        content = result.render(target, House(**house), picture if plot == _INCLUDED else None)
    if picture and plot:
        picture.save(plot)
    common.emit(content, output)
    if request.is_cut_short(result):
        raise OutOfTime("general.out_of_time", seconds=timeout)
    if derivation.outcome is Outcome.UNSOLVED:
        click.echo(f"derive: {message('export.unsolved')}", err=True)
        raise click.exceptions.Exit(common.UNFINISHED)
