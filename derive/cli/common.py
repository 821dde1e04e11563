"""Options and habits that the commands share."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from derive.deadline import DEFAULT_SECONDS
from derive.errors import DeriveError
from derive.export.files import read_stream, read_text, write_file
from derive.export.formats import Target, format_for
from derive.export.house import CHOICES

FALSE_STATEMENT, BAD_INPUT, UNFINISHED = 1, 2, 3
_QUIET_SECONDS = 1.5
_FILE_NAME = re.compile(r"[^-@].*\.[A-Za-z]{2,4}")

Command = TypeVar("Command", bound=Callable[..., Any])


class Strict(click.Command):
    """Click keeps only the last value of a repeated option, and says nothing."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, seen = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(seen).items():
            takes_value = isinstance(option, click.Option) and not option.is_flag
            if count > 1 and takes_value and not option.multiple:
                names = "/".join(option.opts)
                raise DeriveError("arguments.repeated_option", option=names, count=count)
        return super().parse_args(ctx, args)


class TakesProblem(Strict):
    """A command whose argument may start with a minus sign, or follow a bare `--plot`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        valued = {name for option in options if not option.is_flag for name in option.opts}
        args = [
            "--plot=" if arg == "--plot" and not _FILE_NAME.fullmatch(after) else arg
            for arg, after in zip(args, [*args[1:], ""], strict=False)
        ]
        guarded = [
            f" {arg}" if before not in valued and _is_negative_formula(arg) else arg
            for before, arg in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, guarded)


def _is_negative_formula(arg: str) -> bool:
    return arg.startswith("-") and not re.fullmatch(r"--.*|-[A-Za-z]?|-o[^*^(){}]*", arg, re.DOTALL)


def problem_text(argument: str) -> str:
    """The problem itself, `-` for standard input, or `@file`."""
    if argument == "-":
        return read_stream(sys.stdin.buffer, "-")
    path = problem_file(argument)
    return argument if path is None else read_text(path)


def stacked(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _house_option(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}", type=click.Choice(CHOICES[name]), help=help)


model_options = stacked(
    click.option(
        "--for", "params", multiple=True, metavar="NAMES", help="The parameters to estimate: a,b."
    ),
    click.option("--var", multiple=True, metavar="NAMES", help="The observed quantities."),
    click.option(
        "--where", multiple=True, metavar="CONDITIONS", help="Ranges to add: 'x > 0, theta > 0'."
    ),
    click.option(
        "--likelihood",
        is_flag=True,
        help="The formula is one observation's share of the likelihood, not a density.",
    ),
)
house_options = stacked(
    _house_option("detail", "How many lines to show.  [default: normal]"),
    _house_option("sums", "Sums with a sigma, or written out.  [default: sigma]"),
    _house_option("log", "The name of the logarithm.  [default: ln]"),
    _house_option("loglik", "The name of the log-likelihood.  [default: lnL]"),
    click.option(
        "--templates",
        type=click.Path(exists=True, file_okay=False),
        help="A folder of your own sentences and layouts; see `derive templates`.",
    ),
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_SECONDS,
    metavar="SECONDS",
    help=f"The time allowed for one problem.  [default: {DEFAULT_SECONDS:g}]",
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to this file, in the format that its extension names.",
)


def output_options(*formats: str) -> Callable[[Command], Command]:
    return stacked(
        click.option("--format", type=click.Choice(formats), help="[default: text]"),
        output_option,
        click.option(
            "--fragment/--standalone",
            default=None,
            help="Only the body, to paste into a document, or a whole document. LaTeX is a "
            "fragment on standard output, and all else is whole.",
        ),
    )


def chosen(options: dict[str, Any]) -> dict[str, Any]:
    """The house options that were given."""
    return {name: value for name, value in options.items() if value is not None}


def target(
    format: str | None, output: Path | None, fragment: bool | None, offered: Sequence[str]
) -> Target:
    format = format_for(output, format, offered)
    standalone = not fragment if fragment is not None else output is not None or format != "latex"
    found = Target(format, standalone, output)
    if found.is_pdf and output is None and sys.stdout.isatty():
        raise DeriveError("export.pdf_to_terminal")
    # What would fail at the end is said before the work starts.
    if output is not None and not output.resolve().parent.is_dir():
        raise DeriveError("export.no_folder", path=output)
    if found.is_pdf:
        from derive.export.pdf import find_engine

        find_engine()
    return found


def protect(
    output: Path | None, *inputs: str | Path | None, refusal: str = "export.output_is_input"
) -> None:
    """Refuse to write over a file that the run reads. An input may also be no file at all."""
    if output is not None and os.path.isfile(output):
        for given in filter(None, inputs):
            if os.path.isfile(given) and output.samefile(given):
                raise DeriveError(refusal, path=output)


def problem_file(argument: str) -> str | None:
    return argument[1:] if argument.startswith("@") else None


def emit(content: str | bytes, output: Path | None) -> None:
    """To the file, all or nothing, or else to standard output."""
    if output is not None:
        write_file(output, content)
        return
    try:
        click.echo(content, nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        drop_output()
        raise DeriveError("export.unprintable", cause=error.strerror) from None


def drop_output() -> None:
    """After a failed write, since Python flushes standard output once more as it ends."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def busy(label: str) -> Iterator[None]:
    """In a terminal, work that turns out to be long shows a spinner."""
    if not sys.stderr.isatty():
        yield
        return
    import threading

    done = threading.Event()

    def spin() -> None:
        if not done.wait(_QUIET_SECONDS):
            from rich.console import Console

            with Console(stderr=True).status(label):
                done.wait()

    spinner = threading.Thread(target=spin)
    spinner.start()
    try:
        yield
    finally:
        done.set()
        spinner.join()
