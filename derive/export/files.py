"""Reading and writing the user's files."""

import os
import shutil
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from derive.errors import DeriveError

LARGEST_INPUT = 2_000_000


def read_text(path: str | PathLike[str]) -> str:
    try:
        with open(path, "rb") as file:
            return read_stream(file, path)
    except OSError as error:
        raise DeriveError("export.unreadable", path=path, cause=error.strerror) from None


def read_stream(stream: BinaryIO, name: str | PathLike[str]) -> str:
    data = stream.read(LARGEST_INPUT + 1)
    if len(data) > LARGEST_INPUT:
        raise DeriveError("export.too_large", path=name, limit=LARGEST_INPUT)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError:
        raise DeriveError("export.not_utf8", path=name) from None


def write_file(path: str | PathLike[str], content: str | bytes) -> None:
    """All or nothing: a run that fails leaves an existing file as it was."""
    data = content.encode("utf-8") if isinstance(content, str) else content
    given = Path(path)
    try:
        if given.exists() and not given.is_file():  # a device or a pipe must not be replaced
            given.write_bytes(data)
        else:
            _replace(given.resolve(), data)
    except OSError as error:
        raise DeriveError("export.unwritable", path=path, cause=error.strerror) from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".derive-{os.urandom(6).hex()}.part")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
