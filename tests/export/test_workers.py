import os
import signal
import subprocess
import sys
import textwrap
import time

import psutil
import pytest

from derive.export.workers import run_all

SLEEPER = """
    import os, pathlib, sys, time
    from derive.export.workers import run_all

    def work(_):
        pathlib.Path(sys.argv[1], str(os.getpid())).touch()
        time.sleep(100)

    if __name__ == "__main__":
        os.sched_getaffinity = lambda _: {0, 1}
        try:
            run_all(work, range(20), "")
        except KeyboardInterrupt:
            sys.exit(130)
"""


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_keep_their_order():
    assert run_all(abs, range(-40, 0), "") == list(range(40, 0, -1))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_no_worker_outlives_the_command(ending, tmp_path):
    (tmp_path / "sleeper.py").write_text(textwrap.dedent(SLEEPER))
    (tmp_path / "started").mkdir()
    command = [sys.executable, tmp_path / "sleeper.py", tmp_path / "started"]
    parent = subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert wait_until(lambda: len(os.listdir(tmp_path / "started")) == 2)
    workers = [psutil.Process(int(pid)) for pid in os.listdir(tmp_path / "started")]
    parent.send_signal(ending)
    errors = parent.communicate(timeout=60)[1]
    assert wait_until(lambda: all(map(has_ended, workers)))
    assert b"Traceback" not in errors
