"""What a command costs, start-up included. Linux only, for the sake of wait4."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: int  # of the largest process


def time_python(*arguments: object, stdout: int | None = None, stderr: int | None = None) -> Cost:
    """Run Python in a fresh process. If that fails, so does the benchmark."""
    command = [sys.executable, *map(str, arguments)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=stdout, stderr=stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)
