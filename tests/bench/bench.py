#!/usr/bin/env python3
"""Runs each workload alone, under clreplay and under the Intercept Layer, in turn, and prints a Markdown table.

Choose the device with the loader's variables; the workloads take the first one. docs/performance.md explains the rows.
"""

import argparse
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
KIB_IN_MIB = 1024
# The unit of st_blocks.
BLOCK_BYTES = 512

PARTS = ["idle", "instructions", "big", "layers", "small", "trace", "growth", "limits"]

# What the runs write in the working folder.
BUNDLE = "bundle"
INTERCEPT_DUMP = "intercept"
TIMELINE = "timeline.json"

# clreplay exits with this when it has saved no launch, as it should when none is selected.
NOT_JUDGED = 125
# The Intercept Layer's replay starts Python for each launch, so it is timed on this many.
INTERCEPT_REPLAYS = 5
# The pause of small launches is noisy, so it gets this many times as many rounds.
EXTRA_ROUNDS_FACTOR = 3
# The launches of two runs under callgrind. Their difference cancels the start-up.
SHORT_RUN = 2000
LONG_RUN = 6000
# How much data, and how many rounds, measure the machine's own limits.
LIMITS_MIB = 256
LIMITS_ROUNDS = 3


class Tool(Enum):
    """What a workload runs under. Each is a column of the table."""

    ALONE = "alone"
    CLREPLAY = "clreplay"
    INTERCEPT = "Intercept Layer"


@dataclass
class Wrapper:
    """The words that go before a workload's command to put a tool inside it, and the tool's variables."""

    words: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


@dataclass
class Run:
    """A command that has ended."""

    seconds: float
    # The peak of its largest process.
    resident_mib: float
    output: str

    @property
    def pause(self) -> float:
        """The seconds that a workload spent on its launches, which it prints last."""
        return float(self.output.split()[-1])


def run(command: list[str], cwd: Path, env: dict[str, str] | None = None, statuses: tuple[int, ...] = (0,)) -> Run:
    """Runs and measures a command. Any exit status but those given ends the benchmark."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env={**os.environ, **(env or {})}, stdout=out, stderr=err)
        # Unlike Popen.wait, this also tells how much memory the command used.
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode not in statuses:
            sys.exit(f"{' '.join(command)} exited with {child.returncode}:\n{out.read()}{err.read()}")
        return Run(seconds, usage.ru_maxrss / KIB_IN_MIB, out.read())


def disk_usage_mib(folder: Path) -> float:
    """Counts whole blocks, and folders too, as du does."""
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * BLOCK_BYTES / MIB


def total_instructions(callgrind_output: Path) -> int:
    """Reads how many instructions callgrind has counted."""
    lines = callgrind_output.read_text().splitlines()
    totals = next(line for line in lines if line.startswith("totals:"))
    return int(totals.split()[1])


def format_figure(value: float) -> str:
    """Gives four significant digits, or all the digits of a large number."""
    return f"{value:.4g}" if value < 1e4 else f"{value:.0f}"


class Table:
    """Gathers the samples of each figure, and prints their medians."""

    def __init__(self) -> None:
        # By workload and measure, which make a row, and then by tool.
        self.samples: dict[tuple[str, str], dict[Tool, list[float]]] = {}

    def add(self, workload: str, measure: str, tool: Tool, value: float) -> None:
        row = self.samples.setdefault((workload, measure), {})
        row.setdefault(tool, []).append(value)

    def print_header(self) -> None:
        headings = ["workload", "measure", *(tool.value for tool in Tool), "peer / ours"]
        print(f"| {' | '.join(headings)} |")
        print("|---" * len(headings) + "|")

    def print_rows(self) -> None:
        """Prints the rows that have been added since the last call."""
        for (workload, measure), row in self.samples.items():
            medians = {tool: statistics.median(values) for tool, values in row.items()}
            figures = [format_figure(medians[tool]) if tool in medians else "" for tool in Tool]
            ratio = ""
            if Tool.INTERCEPT in medians:
                ratio = f"{medians[Tool.INTERCEPT] / medians[Tool.CLREPLAY]:.3g}"
            print(f"| `{workload}` | {measure} | {' | '.join(figures)} | {ratio} |", flush=True)
        self.samples.clear()


class Bench:
    """The measurements. A workload is a command line of fixtures/apps/workloads.c, such as "big 256"."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.clreplay: str = os.path.abspath(options.clreplay)
        self.cliloader: str | None = os.path.abspath(options.cliloader) if options.cliloader else None
        self.python: str = options.python
        self.rounds: int = options.rounds
        self.folder = folder
        self.table = Table()
        self.app = str(folder / "workloads")
        if options.workloads:
            shutil.copy(options.workloads, self.app)
        else:
            source = str(ROOT / "fixtures/apps/workloads.c")
            subprocess.run(["cc", "-O2", "-o", self.app, source, "-lOpenCL", "-lpthread"], check=True)

    def command(self, workload: str) -> list[str]:
        return [self.app, *workload.split()]

    def clear(self) -> None:
        """Deletes what the last run wrote, and waits for the disk, so that the next run does not pay for it."""
        subprocess.run(["rm", "-rf", BUNDLE, INTERCEPT_DUMP, TIMELINE], cwd=self.folder, check=True)
        os.sync()

    def wrappers(self, ours: list[str], intercept: Wrapper) -> dict[Tool, Wrapper]:
        """Returns each tool's wrapper, given clreplay's arguments, and cliloader's flags and controls."""
        wrappers = {Tool.ALONE: Wrapper(), Tool.CLREPLAY: Wrapper([self.clreplay, *ours, "--"])}
        if self.cliloader:
            words = [self.cliloader, "--dump-dir", str(self.folder / INTERCEPT_DUMP), *intercept.words]
            wrappers[Tool.INTERCEPT] = Wrapper(words, intercept.env)
        return wrappers

    def capturing_wrappers(self) -> dict[Tool, Wrapper]:
        """With these, each tool captures every launch."""
        return self.wrappers(["capture", "-o", BUNDLE], Wrapper(env={"CLI_CaptureReplay": "1"}))

    def idle_wrappers(self) -> dict[Tool, Wrapper]:
        """With these, each tool waits for a kernel that never comes."""
        controls = {"CLI_CaptureReplay": "1", "CLI_CaptureReplayKernelName": "nothing"}
        return self.wrappers(["capture", "-o", BUNDLE, "-k", "nothing"], Wrapper(env=controls))

    def tracing_wrappers(self) -> dict[Tool, Wrapper]:
        """With these, each tool times the calls and the commands, and writes a timeline."""
        return self.wrappers(["trace", "--timing", "--timeline", TIMELINE], Wrapper(["-d", "-ccl", "-cdt"]))

    def measure_capture(self, workload: str, *, replay: bool) -> None:
        """Measures the capture of every launch, and if asked, the replay of what was saved."""
        # The first run fills the driver's cache of kernels.
        run(self.command(workload), self.folder)
        for _ in range(self.rounds):
            for tool, wrapper in self.capturing_wrappers().items():
                self.clear()
                result = run(wrapper.words + self.command(workload), self.folder, wrapper.env)
                self.table.add(workload, "pause, s", tool, result.pause)
                self.table.add(workload, "whole command, s", tool, result.seconds)
                self.table.add(workload, "resident, MiB", tool, result.resident_mib)
                if tool is Tool.ALONE:
                    continue
                saved = BUNDLE if tool is Tool.CLREPLAY else INTERCEPT_DUMP
                self.table.add(workload, "on disk, MiB", tool, disk_usage_mib(self.folder / saved))
                if replay:
                    self.measure_replay(workload, tool)

    def measure_replay(self, workload: str, tool: Tool) -> None:
        """Measures the replay of what the tool has just captured."""
        if tool is Tool.CLREPLAY:
            runs = [run([self.clreplay, BUNDLE], self.folder)]
            # The output ends with a count, as in "2000 identical".
            launches = int(runs[0].output.split()[-2])
        else:
            scripts = sorted((self.folder / INTERCEPT_DUMP).rglob("run.py"))[:INTERCEPT_REPLAYS]
            runs = [run([self.python, "run.py", "-v"], script.parent, {"PYOPENCL_CTX": "0"}) for script in scripts]
            launches = len(runs)
        self.table.add(workload, "replay and check, s a launch", tool, sum(each.seconds for each in runs) / launches)
        self.table.add(workload, "replay resident, MiB", tool, max(each.resident_mib for each in runs))

    def measure_overhead(self, label: str, workload: str, wrappers: dict[Tool, Wrapper]) -> None:
        """Measures the pause of many small launches, with each tool inside the application."""
        for _ in range(self.rounds * EXTRA_ROUNDS_FACTOR):
            for tool, wrapper in wrappers.items():
                self.clear()
                result = run(wrapper.words + self.command(workload), self.folder, wrapper.env, (0, NOT_JUDGED))
                self.table.add(f"{workload}, {label}", "pause, s", tool, result.pause)

    def measure_instructions(self) -> None:
        """Measures what a launch that is not selected costs the thread that makes it."""
        for tool, wrapper in self.idle_wrappers().items():
            short = self.count_instructions(wrapper, SHORT_RUN)
            long = self.count_instructions(wrapper, LONG_RUN)
            for_each_launch = (long - short) / (LONG_RUN - SHORT_RUN)
            self.table.add("small, nothing selected", "instructions a launch", tool, for_each_launch)

    def count_instructions(self, wrapper: Wrapper, launches: int) -> int:
        """Returns the instructions that the workload's function for small launches executes, by callgrind."""
        self.clear()
        output = self.folder / "callgrind.out"
        valgrind = ["valgrind", "--tool=callgrind", "--toggle-collect=launch_small", f"--callgrind-out-file={output}"]
        run(wrapper.words + valgrind + self.command(f"small {launches}"), self.folder, wrapper.env, (0, NOT_JUDGED))
        return total_instructions(output)

    def measure_growth(self) -> None:
        """Measures clreplay's commands on workloads of two sizes, one ten times the other."""
        # The first run fills the driver's cache of kernels.
        run(self.command("small 1"), self.folder)
        for _ in range(self.rounds):
            for workload in ("small 10000", "small 100000"):
                self.time_capture_and_replay(workload)
                self.time_clreplay(workload, "show, s", ["show", BUNDLE])
                self.time_clreplay(workload, "replay one launch, s", [BUNDLE, "-n", "9999"])
            for workload in ("big 32", "big 320"):
                self.time_capture_and_replay(workload)

    def time_capture_and_replay(self, workload: str) -> None:
        self.clear()
        self.time_clreplay(workload, "capture, s", ["capture", "-o", BUNDLE, "--", *self.command(workload)])
        self.time_clreplay(workload, "replay, s", [BUNDLE])

    def time_clreplay(self, workload: str, measure: str, arguments: list[str]) -> None:
        result = run([self.clreplay, *arguments], self.folder)
        self.table.add(workload, measure, Tool.CLREPLAY, result.seconds)

    def measure_limits(self) -> None:
        """Measures what the machine can do at best, in one thread."""
        data = os.urandom(LIMITS_MIB * MIB)
        touched = memoryview(bytearray(data))

        def copy() -> None:
            touched[:] = data

        tasks: dict[str, Callable[[], object]] = {
            "SHA-256": lambda: hashlib.sha256(data).digest(),
            "write to a new file": lambda: (self.folder / BUNDLE).write_bytes(data),
            "copy to touched memory": copy,
        }
        for name, task in tasks.items():
            for _ in range(LIMITS_ROUNDS):
                self.clear()
                start = time.perf_counter()
                task()
                seconds = time.perf_counter() - start
                self.table.add("machine", f"{name}, MiB/s", Tool.ALONE, LIMITS_MIB / seconds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--clreplay", default=str(ROOT / "target/release/clreplay"))
    parser.add_argument("--cliloader", help="the Intercept Layer's launcher, to measure beside")
    parser.add_argument("--python", default="/usr/bin/python3", help="a Python with PyOpenCL, for that tool's replay")
    parser.add_argument("--workloads", help="the workloads program, where it cannot be compiled")
    parser.add_argument("--gpu", action="store_true", help="use the larger sizes")
    parser.add_argument("--rounds", type=int, default=3, help="figures are medians of this many")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    return options


def main() -> None:
    options = parse_options()
    big = "big 1024" if options.gpu else "big 256"
    layers = "layers 20 512" if options.gpu else "layers 20 256"
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        measurements: dict[str, Callable[[], None]] = {
            "idle": lambda: bench.measure_overhead("nothing selected", "small 200000", bench.idle_wrappers()),
            "instructions": bench.measure_instructions,
            "big": lambda: bench.measure_capture(big, replay=True),
            "layers": lambda: bench.measure_capture(layers, replay=False),
            "small": lambda: bench.measure_capture("small 2000", replay=True),
            "trace": lambda: bench.measure_overhead("traced", "small 100000", bench.tracing_wrappers()),
            "growth": bench.measure_growth,
            "limits": bench.measure_limits,
        }
        print(run([bench.clreplay, "devices"], bench.folder).output)
        bench.table.print_header()
        for part in options.parts or PARTS:
            measurements[part]()
            bench.table.print_rows()


if __name__ == "__main__":
    main()
