"""What the benchmarks share."""

import time
from collections.abc import Callable, Mapping
from statistics import geometric_mean


def best_seconds(work: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(times: Mapping[str, tuple[float, float]], peer: str) -> None:
    """Each entry holds the peer's time and then ours."""
    for name, (theirs, ours) in times.items():
        print(f"{name:24}{peer} {theirs * 1e3:8.1f} ms   derive {ours * 1e3:8.1f} ms")
    ratio = geometric_mean(theirs / ours for theirs, ours in times.values())
    print(f"{ratio:.2f} times as fast as {peer} (geometric mean of {len(times)})")
