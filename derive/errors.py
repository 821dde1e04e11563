"""The one kind of refusal. Its sentences are in `templates/messages/`."""

import tomllib
from functools import cache

from derive.resources import TEMPLATES


@cache
def _messages(part: str) -> dict[str, str]:
    return tomllib.loads((TEMPLATES / "messages" / f"{part}.toml").read_text("utf-8"))


def message(key: str, /, **values: object) -> str:
    """The sentence `part.name`, which is `name` in `templates/messages/part.toml`."""
    part, name = key.split(".")
    return _messages(part)[name].format(**values)


class DeriveError(Exception):
    """A refusal, whose message names the cause and the remedy."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values

    def __str__(self) -> str:
        return message(self.key, **self.values)


class OutOfTime(DeriveError):
    """The time limit of a run has passed."""
