"""PDF, through the TeX engine on PATH."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from derive.errors import DeriveError

ENGINES = ("pdflatex", "xelatex", "lualatex")
_SECONDS = 300


def find_engine() -> str:
    engine = next(filter(None, map(shutil.which, ENGINES)), None)
    if not engine:
        raise DeriveError("export.no_engine", engines=", ".join(ENGINES))
    return engine


def to_pdf(latex: str, images: Mapping[str, bytes]) -> bytes:
    engine = find_engine()
    command = [
        engine,
        "-no-shell-escape",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "notes.tex",
    ]
    # A fixed date keeps the bytes the same from run to run, and long lines keep errors whole.
    environment = {"SOURCE_DATE_EPOCH": "0", **os.environ, "max_print_line": "1000"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "notes.tex").write_text(latex, "utf-8")
        for path, image in images.items():
            (folder / path).write_bytes(image)
        for _ in range(2 if "\\tableofcontents" in latex or "{beamer}" in latex else 1):
            try:
                run = subprocess.run(
                    command,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise DeriveError("export.engine_hung", engine=engine, seconds=_SECONDS) from None
            if run.returncode or not (folder / "notes.pdf").exists():
                raise _failure(Path(engine).name, run.stdout.decode("utf-8", "replace"))
        return (folder / "notes.pdf").read_bytes()


def _failure(engine: str, log: str) -> DeriveError:
    if character := re.search(r"Unicode character (\S+)", log):
        return DeriveError("export.unset_character", engine=engine, character=character[1])
    if missing := re.search(r"File `(\S+)' not found", log):
        return DeriveError("export.missing_package", engine=engine, file=missing[1])
    first = re.search(r"^! ?(.*)", log, re.MULTILINE)
    return DeriveError(
        "export.engine_failed", engine=engine, cause=first[1] if first else log[-200:]
    )
