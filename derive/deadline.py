"""A time limit that the work itself looks at, so it needs no signals and holds in any thread."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from derive.errors import OutOfTime

DEFAULT_SECONDS = 30.0

_limit: ContextVar[tuple[float, float] | None] = ContextVar("limit", default=None)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Make `check_time` raise after `seconds`. An earlier limit around this one still holds."""
    limits = [_limit.get(), None if seconds is None else (time.monotonic() + seconds, seconds)]
    token = _limit.set(min((limit for limit in limits if limit), default=None))
    try:
        yield
    finally:
        _limit.reset(token)


def check_time() -> None:
    """Call this in every loop or recursion whose length depends on the input."""
    limit = _limit.get()
    if limit and time.monotonic() > limit[0]:
        raise OutOfTime("general.out_of_time", seconds=limit[1])
