"""`derive list`"""

import click


@click.command("list")
def catalogue() -> None:
    """List the densities that can be given by name."""
    from derive.model.catalogue import entries

    width = max(len(entry.name) for entry in entries())
    for entry in entries():
        click.echo(f"{entry.name:{width}}  {entry.problem}")
