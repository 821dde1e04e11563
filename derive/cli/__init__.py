"""The `derive` command. A subcommand imports the engine only when it runs."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from derive.cli.common import BAD_INPUT, UNFINISHED, drop_output
from derive.errors import DeriveError, OutOfTime, message

_COMMANDS = {
    "mle": "mle.mle",
    "eval": "evaluate.evaluate",
    "check": "check.check",
    "notes": "notes.notes",
    "list": "catalogue.catalogue",
    "templates": "templates.templates",
}
# What a shell reports for a program that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name].split(".")
        return getattr(import_module(f"derive.cli.{module}"), name)

    def main(self, *args: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
        # Importing makes many objects and no garbage. Searching them, also as Python ends, would
        # take a quarter of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # On Windows, Click would take the * of a formula for a pattern of file names.
        return super().main(*args, **{"windows_expand_args": False, **options})

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DeriveError as error:
            click.echo(f"derive: {error}", err=True)
            ctx.exit(UNFINISHED if isinstance(error, OutOfTime) else BAD_INPUT)
        except KeyboardInterrupt:
            click.echo(message("export.interrupted"), err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            drop_output()
            ctx.exit(_PIPE_CLOSED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="derive-mle")
def main() -> None:
    r"""Worked, verified maximum likelihood derivations from a pasted density.

    For example: derive mle 'f(x;\theta) = \theta x^{\theta-1}, 0 < x < 1'
    """
