"""`derive templates`"""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def templates(folder: Path) -> None:
    """Copy the sentences and layouts into FOLDER, for editing.

    Use them with --templates FOLDER. Whatever you delete from the copy keeps its default.
    """
    from derive.export.wording import copy_defaults

    for path in copy_defaults(folder):
        click.echo(path)
