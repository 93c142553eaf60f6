"""Measures what the machine can do at best, to set the other figures against."""

import ctypes
import hashlib
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runner import BUNDLE, MIB, Runner, run
from table import Tool

# How much memory each thread works on. It exceeds a core's share of the caches.
THREAD_MIB = 256
# How much memory each transfer of the device moves.
TRANSFER_MIB = 256
ROUNDS = 3

LIBC = ctypes.CDLL(None)


class Tasks:
    """The work of one thread. Each task lets the other threads run, since it is one call out of Python."""

    def __init__(self, file: Path, pattern: bytes) -> None:
        self.file = file
        self.data = pattern * THREAD_MIB
        self.touched = ctypes.create_string_buffer(self.data)

    def read(self) -> None:
        # The data holds no zero, so the search reads all of it.
        LIBC.memchr(self.data, 0, ctypes.c_size_t(len(self.data)))

    def copy(self) -> None:
        ctypes.memmove(self.touched, self.data, len(self.data))

    def write(self) -> None:
        self.file.write_bytes(self.data)

    def hash(self) -> None:
        hashlib.sha256(self.data).digest()


TASKS: dict[str, Callable[[Tasks], None]] = {
    "read memory": Tasks.read,
    "copy to touched memory": Tasks.copy,
    "write to the disk's cache": Tasks.write,
    "SHA-256": Tasks.hash,
}


def measure_host(runner: Runner) -> None:
    """Measures each task on one thread, and on a thread for each processor."""
    folder = runner.folder / BUNDLE
    pattern = os.urandom(MIB).replace(b"\0", b"\1")
    processors = len(os.sched_getaffinity(0))
    threads = [Tasks(folder / str(number), pattern) for number in range(processors)]
    for name, task in TASKS.items():
        for count in sorted({1, processors}):
            measure = f"{name}, {count} of {processors} threads, MiB/s"
            for _ in range(ROUNDS):
                runner.clear()
                folder.mkdir()
                seconds = time_threads(task, threads[:count])
                runner.table.add("host", measure, Tool.ALONE, count * THREAD_MIB / seconds)


def time_threads(task: Callable[[Tasks], None], threads: list[Tasks]) -> float:
    """Returns the seconds that the threads take to do a task side by side."""
    with ThreadPoolExecutor(len(threads)) as pool:
        start = time.perf_counter()
        list(pool.map(task, threads))
        return time.perf_counter() - start


def measure_device(runner: Runner) -> None:
    """Measures the transfers to, from and on the device."""
    for _ in range(ROUNDS):
        result = run([runner.program("transfers"), str(TRANSFER_MIB)], runner.folder)
        for line in result.output.splitlines():
            rate, name = line.split("\t")
            runner.table.add("device", f"{name}, MiB/s", Tool.ALONE, float(rate))
