"""Runs and times commands in the benchmark's working folder, with each tool inside them.

A workload is a command line of fixtures/apps/workloads.c, such as "big 256".
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from table import Table, Tool

ROOT = Path(__file__).resolve().parents[2]
KIB = 1 << 10
MIB = 1 << 20

# What the runs write in the working folder.
BUNDLE = "bundle"
INTERCEPT_DUMP = "intercept"
TIMELINE = "timeline.json"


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
        return Run(seconds, usage.ru_maxrss * KIB / MIB, out.read())


class Runner:
    """The tools, the working folder and the table, which all measurements share."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        # The executables of clreplay.
        self.builds = {Tool.CLREPLAY: os.path.abspath(options.clreplay)}
        if options.earlier:
            self.builds[Tool.EARLIER] = os.path.abspath(options.earlier)
        self.cliloader: str | None = os.path.abspath(options.cliloader) if options.cliloader else None
        self.alone: bool = not options.skip_alone
        self.earlier_replays: int | None = options.earlier_replays
        self.python: str = options.python
        self.rounds: int = options.rounds
        self.folder = folder
        peers = {Tool.EARLIER: options.earlier, Tool.INTERCEPT: options.cliloader}
        self.table = Table([tool for tool, path in peers.items() if path])
        if options.workloads:
            shutil.copy(options.workloads, folder / "workloads")

    def program(self, name: str) -> str:
        """Returns the path of a program of fixtures/apps, which is compiled on first use."""
        path = self.folder / name
        if not path.exists():
            source = ROOT / f"fixtures/apps/{name}.c"
            subprocess.run(["cc", "-O2", "-o", path, source, "-lOpenCL", "-lpthread"], check=True)
        return str(path)

    def clear(self) -> None:
        """Deletes what the last run wrote, and waits for the disk, so that the next run does not pay for it."""
        subprocess.run(["rm", "-rf", BUNDLE, INTERCEPT_DUMP, TIMELINE], cwd=self.folder, check=True)
        os.sync()

    def wrappers(self, ours: list[str], intercept: Wrapper | None = None) -> dict[Tool, Wrapper]:
        """Returns each tool's wrapper, given clreplay's arguments, and cliloader's if it takes part."""
        wrappers = {Tool.ALONE: Wrapper()} if self.alone else {}
        for tool, executable in self.builds.items():
            wrappers[tool] = Wrapper([executable, *ours, "--"])
        if self.cliloader and intercept:
            words = [self.cliloader, "--dump-dir", str(self.folder / INTERCEPT_DUMP), *intercept.words]
            wrappers[Tool.INTERCEPT] = Wrapper(words, intercept.env)
        return wrappers

    def run_workload(self, workload: str, wrapper: Wrapper, statuses: tuple[int, ...] = (0,)) -> Run:
        """Runs a workload under a tool, in a cleared folder."""
        command = [*wrapper.words, self.program("workloads"), *workload.split()]
        self.clear()
        return run(command, self.folder, wrapper.env, statuses)

    def warm_up(self, workload: str) -> None:
        """Fills the driver's cache with the kernel of a workload."""
        self.run_workload(workload, Wrapper())

    def capture(self, build: Tool, workload: str, *flags: str) -> Run:
        """Captures a workload with a build of clreplay."""
        return self.run_workload(workload, Wrapper([self.builds[build], "capture", "-o", BUNDLE, *flags, "--"]))

    def clreplay(self, build: Tool, *arguments: str) -> Run:
        return run([self.builds[build], *arguments], self.folder)
