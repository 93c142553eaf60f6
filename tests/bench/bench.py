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
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
# The peer's replay starts Python for each launch, so it is timed on a sample.
PEER_REPLAYS = 5


@dataclass
class Run:
    wall: float
    # Of the largest process, in MiB.
    resident: float
    output: str

    @property
    def pause(self) -> float:
        return float(self.output.split()[-1])


def run(command: list[str], cwd: Path, env: dict[str, str] | None = None, statuses: tuple[int, ...] = (0,)) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=cwd, env={**os.environ, **(env or {})}, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode not in statuses:
            sys.exit(f"{' '.join(command)} exited with {child.returncode}:\n{out.read()}{err.read()}")
        return Run(wall, usage.ru_maxrss / 1024, out.read())


def disk_usage(folder: Path) -> float:
    """In MiB, counting whole blocks and folders, as du does."""
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * 512 / MIB


def figure(value: float) -> str:
    return f"{value:.4g}" if value < 1e4 else f"{value:.0f}"


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.clreplay: str = os.path.abspath(options.clreplay)
        self.cliloader: str | None = options.cliloader and os.path.abspath(options.cliloader)
        self.python: str = options.python
        self.rounds: int = options.rounds
        self.work = work
        self.app = str(work / "workloads")
        self.figures: dict[tuple[str, str], dict[str, list[float]]] = {}
        source = str(ROOT / "fixtures/apps/workloads.c")
        if options.workloads:
            shutil.copy(options.workloads, self.app)
        else:
            subprocess.run(["cc", "-O2", "-o", self.app, source, "-lOpenCL", "-lpthread"], check=True)

    def note(self, workload: str, measure: str, tool: str, value: float) -> None:
        self.figures.setdefault((workload, measure), {}).setdefault(tool, []).append(value)

    def clear(self) -> None:
        for name in ("bundle", "peer", "timeline.json"):
            subprocess.run(["rm", "-rf", str(self.work / name)], check=True)
        os.sync()

    def peer(self, flags: list[str], controls: dict[str, str]) -> tuple[list[str], dict[str, str]]:
        return [str(self.cliloader), "--dump-dir", str(self.work / "peer"), *flags], controls

    def capture(self, workload: str, replay: bool) -> None:
        app = [self.app, *workload.split()]
        tools: dict[str, tuple[list[str], dict[str, str]]] = {
            "alone": ([], {}),
            "clreplay": ([self.clreplay, "capture", "-o", "bundle", "--"], {}),
        }
        if self.cliloader:
            tools["peer"] = self.peer([], {"CLI_CaptureReplay": "1"})
        run(app, self.work)
        for _ in range(self.rounds):
            for tool, (prefix, env) in tools.items():
                self.clear()
                result = run(prefix + app, self.work, env)
                self.note(workload, "pause, s", tool, result.pause)
                self.note(workload, "whole command, s", tool, result.wall)
                self.note(workload, "resident, MiB", tool, result.resident)
                if tool != "alone":
                    saved = self.work / ("bundle" if tool == "clreplay" else "peer")
                    self.note(workload, "on disk, MiB", tool, disk_usage(saved))
                if tool != "alone" and replay:
                    self.replay(workload, tool)

    def replay(self, workload: str, tool: str) -> None:
        if tool == "clreplay":
            runs = [run([self.clreplay, "bundle"], self.work)]
            launches = int(runs[0].output.split()[-2])
        else:
            folders = sorted((self.work / "peer").rglob("run.py"))[:PEER_REPLAYS]
            runs = [run([self.python, "run.py", "-v"], script.parent, {"PYOPENCL_CTX": "0"}) for script in folders]
            launches = len(runs)
        self.note(workload, "replay and check, s a launch", tool, sum(one.wall for one in runs) / launches)
        self.note(workload, "replay resident, MiB", tool, max(one.resident for one in runs))

    def overhead(self, label: str, count: int, ours: list[str], peer: tuple[list[str], dict[str, str]]) -> None:
        """The pause of many small launches, with each tool in the application."""
        tools = {"alone": ([], {}), "clreplay": (ours, {}), **({"peer": peer} if self.cliloader else {})}
        for _ in range(self.rounds * 3):
            for tool, (prefix, env) in tools.items():
                self.clear()
                result = run([*prefix, self.app, "small", str(count)], self.work, env, (0, 125))
                self.note(f"small {count}, {label}", "pause, s", tool, result.pause)

    def idle_tools(self) -> tuple[list[str], tuple[list[str], dict[str, str]]]:
        ours = [self.clreplay, "capture", "-o", "bundle", "-k", "nothing", "--"]
        return ours, self.peer([], {"CLI_CaptureReplay": "1", "CLI_CaptureReplayKernelName": "nothing"})

    def instructions(self) -> None:
        """On the thread that launches, by callgrind. Two lengths of run cancel the start-up."""
        ours, peer = self.idle_tools()
        tools = {"alone": ([], {}), "clreplay": (ours, {}), **({"peer": peer} if self.cliloader else {})}
        for tool, (prefix, env) in tools.items():
            totals = []
            for count in (2000, 6000):
                self.clear()
                out = self.work / "callgrind.out"
                valgrind = ["valgrind", "--tool=callgrind", "--toggle-collect=launch_small", f"--callgrind-out-file={out}"]
                run([*prefix, *valgrind, self.app, "small", str(count)], self.work, env, (0, 125))
                lines = out.read_text().splitlines()
                totals.append(next(int(line.split()[1]) for line in lines if line.startswith("totals:")))
            self.note("small, nothing selected", "instructions a launch", tool, (totals[1] - totals[0]) / 4000)

    def growth(self) -> None:
        run([self.app, "small", "1"], self.work)
        for workload in ("small 10000", "small 100000", "big 32", "big 320") * self.rounds:
            self.clear()
            commands = {"capture, s": ["capture", "-o", "bundle", "--", self.app, *workload.split()], "replay, s": ["bundle"]}
            if workload.startswith("small"):
                commands |= {"show, s": ["show", "bundle"], "replay one launch, s": ["bundle", "-n", "9999"]}
            for measure, arguments in commands.items():
                self.note(workload, measure, "clreplay", run([self.clreplay, *arguments], self.work).wall)

    def limits(self) -> None:
        """What the machine can do at best, in one thread."""
        data = os.urandom(256 * MIB)
        tasks: dict[str, Callable[[], object]] = {
            "SHA-256": lambda: hashlib.sha256(data).digest(),
            "write to a new file": lambda: (self.work / "bundle").write_bytes(data),
            "copy to touched memory": lambda: memoryview(touched).__setitem__(slice(None), data),
        }
        touched = bytearray(data)
        for name, task in tasks.items():
            for _ in range(3):
                self.clear()
                start = time.perf_counter()
                task()
                self.note("machine", f"{name}, MiB/s", "alone", 256 / (time.perf_counter() - start))

    def print_table(self) -> None:
        for (workload, measure), tools in self.figures.items():
            medians = {tool: statistics.median(values) for tool, values in tools.items()}
            cells = [figure(medians[tool]) if tool in medians else "" for tool in ("alone", "clreplay", "peer")]
            ratio = f"{medians['peer'] / medians['clreplay']:.3g}" if "peer" in medians else ""
            print(f"| `{workload}` | {measure} | {' | '.join(cells)} | {ratio} |", flush=True)
        self.figures.clear()


def main() -> None:
    parts = ["idle", "instructions", "big", "layers", "small", "trace", "growth", "limits"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--clreplay", default=str(ROOT / "target/release/clreplay"))
    parser.add_argument("--cliloader", help="the Intercept Layer's launcher, to measure beside")
    parser.add_argument("--python", default="/usr/bin/python3", help="a Python with PyOpenCL, for the peer's replay")
    parser.add_argument("--workloads", help="the workloads program, where it cannot be compiled")
    parser.add_argument("--gpu", action="store_true", help="use the larger sizes")
    parser.add_argument("--rounds", type=int, default=3, help="figures are medians of this many")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        trace = [bench.clreplay, "trace", "--timing", "--timeline", "timeline.json", "--"]
        steps: dict[str, Callable[[], None]] = {
            "idle": lambda: bench.overhead("nothing selected", 200000, *bench.idle_tools()),
            "instructions": bench.instructions,
            "big": lambda: bench.capture("big 1024" if options.gpu else "big 256", replay=True),
            "layers": lambda: bench.capture("layers 20 512" if options.gpu else "layers 20 256", replay=False),
            "small": lambda: bench.capture("small 2000", replay=True),
            "trace": lambda: bench.overhead("traced", 100000, trace, bench.peer(["-d", "-ccl", "-cdt"], {})),
            "growth": bench.growth,
            "limits": bench.limits,
        }
        print(run([bench.clreplay, "devices"], bench.work).output)
        print("| workload | measure | alone | clreplay | Intercept Layer | peer / ours |\n|---|---|---|---|---|---|")
        for part in options.parts or parts:
            steps[part]()
            bench.print_table()


if __name__ == "__main__":
    main()
