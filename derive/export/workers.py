"""Many jobs on all cores, with a progress bar, and no worker left behind."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from typing import TypeVar

from derive.errors import DeriveError

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_WORTH_A_WORKER = 4


def run_all(work: Callable[[Job], Result], jobs: Sequence[Job], label: str) -> list[Result]:
    """The results in order. `work`, the jobs and the results must pickle."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(jobs) // _JOBS_WORTH_A_WORKER, 60)  # Windows allows 61
    results = _in_workers(work, jobs, workers) if workers > 1 else (work(job) for job in jobs)
    with closing(results):  # type: ignore[type-var]
        if len(jobs) < 2 or not sys.stderr.isatty():
            return list(results)
        from rich.console import Console
        from rich.progress import track

        console = Console(stderr=True)
        return list(track(results, label, len(jobs), console=console, transient=True))


def _in_workers(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Iterator[Result]:
    others = set(multiprocessing.active_children())
    # A fork would copy the locks that the progress bar's thread holds.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    try:
        with _interrupts_held():
            futures = [pool.submit(work, job) for job in jobs[:workers]]
        for future in futures + [pool.submit(work, job) for job in jobs[workers:]]:
            yield future.result()
    except BrokenProcessPool:
        raise DeriveError("export.worker_died") from None
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        pool.shutdown()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits this, so Ctrl-C cannot break into its imports with a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    """Ctrl-C is for the parent to handle, and a worker ends with its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
