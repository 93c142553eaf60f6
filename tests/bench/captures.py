"""Measures the capture of every launch of a workload: its time, its size, and its replay."""

from dataclasses import dataclass
from pathlib import Path

from runner import BUNDLE, INTERCEPT_DUMP, KIB, MIB, Run, Runner, Wrapper, run
from table import Tool

# The unit of st_blocks.
BLOCK_BYTES = 512
# The Intercept Layer's replay starts Python for each launch, so it is timed on this many.
INTERCEPT_REPLAYS = 5
# How many runs are each given a row of their own.
SINGLE_RUNS = 5
# How many launches `decode` makes for each token.
DECODE_LAYERS = 16
# The exit status of a capture that selects no launch.
NOTHING_SAVED = 125


@dataclass
class Workload:
    """A workload to capture whole."""

    command: str
    # A small one with the same kernel.
    warm_up: str
    # Whether the Intercept Layer takes part. It writes all memory twice for each launch, which can fill a disk.
    suits_intercept: bool = True


def disk_usage(folder: Path) -> int:
    """Counts the bytes of whole blocks, and of folders too, as du does."""
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * BLOCK_BYTES


def file_lengths(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def capturing_wrappers(runner: Runner, workload: Workload) -> dict[Tool, Wrapper]:
    """With these, each tool captures every launch."""
    intercept = Wrapper(env={"CLI_CaptureReplay": "1"}) if workload.suits_intercept else None
    return runner.wrappers(["capture", "-o", BUNDLE], intercept)


def measure_capture(runner: Runner, workload: Workload, *, replay: bool) -> None:
    """Measures the capture, and if asked, the replay of what was saved."""
    name = workload.command
    runner.warm_up(workload.warm_up)
    for _ in range(runner.rounds):
        for tool, wrapper in capturing_wrappers(runner, workload).items():
            result = runner.run_workload(name, wrapper)
            runner.table.add(name, "pause, s", tool, result.pause)
            runner.table.add(name, "whole command, s", tool, result.seconds)
            runner.table.add(name, "resident, MiB", tool, result.resident_mib)
            if tool is Tool.ALONE:
                continue
            saved = INTERCEPT_DUMP if tool is Tool.INTERCEPT else BUNDLE
            runner.table.add(name, "on disk, MiB", tool, disk_usage(runner.folder / saved) / MIB)
            if replay:
                measure_replay(runner, name, tool)


def measure_replay(runner: Runner, workload: str, tool: Tool) -> None:
    """Measures the replay of what the tool has just captured."""
    if tool is Tool.INTERCEPT:
        scripts = sorted((runner.folder / INTERCEPT_DUMP).rglob("run.py"))[:INTERCEPT_REPLAYS]
        runs = [run([runner.python, "run.py", "-v"], script.parent, {"PYOPENCL_CTX": "0"}) for script in scripts]
        launches = len(runs)
    elif tool is Tool.EARLIER and runner.earlier_replays:
        runs = [runner.clreplay(tool, BUNDLE, "--count", str(runner.earlier_replays))]
        launches = replayed_launches(runs[0])
    else:
        runs = [runner.clreplay(tool, BUNDLE)]
        launches = replayed_launches(runs[0])
        runner.table.add(workload, "replay and check, s", tool, runs[0].seconds)
    runner.table.add(workload, "replay and check, s a launch", tool, sum(each.seconds for each in runs) / launches)
    runner.table.add(workload, "replay resident, MiB", tool, max(each.resident_mib for each in runs))


def replayed_launches(replay: Run) -> int:
    """Reads the count at the end of a replay's output, as in "2000 identical"."""
    return int(replay.output.split()[-2])


def measure_hashes_only(runner: Runner, workload: Workload) -> None:
    """Measures a capture that saves hashes in place of memory."""
    runner.warm_up(workload.warm_up)
    for _ in range(runner.rounds):
        for build in runner.builds:
            result = runner.capture(build, workload.command, "--hashes-only")
            runner.table.add(workload.command, "pause with `--hashes-only`, s", build, result.pause)


def measure_when(runner: Runner, workload: Workload) -> None:
    """Measures a capture that watches every launch for a NaN and finds none, in turn with a full capture."""
    name = workload.command
    watching = Wrapper([runner.builds[Tool.CLREPLAY], "capture", "-o", BUNDLE, "--when", "nan", "--"])
    runner.warm_up(workload.warm_up)
    for _ in range(runner.rounds):
        results = {
            "with `--when nan`": runner.run_workload(name, watching, statuses=(NOTHING_SAVED,)),
            "of a full capture": runner.capture(Tool.CLREPLAY, name),
        }
        for kind, result in results.items():
            runner.table.add(name, f"pause {kind}, s", Tool.CLREPLAY, result.pause)
            runner.table.add(name, f"whole command {kind}, s", Tool.CLREPLAY, result.seconds)


def measure_single_runs(runner: Runner, workload: Workload) -> None:
    """Gives the whole command's time in each of several runs, where a median would hide the worst."""
    runner.warm_up(workload.warm_up)
    for number in range(1, SINGLE_RUNS + 1):
        for tool, wrapper in capturing_wrappers(runner, workload).items():
            result = runner.run_workload(workload.command, wrapper)
            runner.table.add(workload.command, f"whole command in run {number}, s", tool, result.seconds)


def measure_added_size(runner: Runner, tokens: int, pool_mib: int) -> None:
    """Measures what each launch of `decode` adds to a bundle, after those of the first token."""
    workload = f"decode {tokens} {pool_mib}"
    further_launches = (tokens - 1) * DECODE_LAYERS
    counts = {"each further launch on disk, KiB": disk_usage, "each further launch in files, KiB": file_lengths}
    for build in runner.builds:
        runner.capture(build, f"decode 1 {pool_mib}")
        first_token = {measure: count(runner.folder / BUNDLE) for measure, count in counts.items()}
        runner.capture(build, workload)
        for measure, count in counts.items():
            added = count(runner.folder / BUNDLE) - first_token[measure]
            runner.table.add(workload, measure, build, added / further_launches / KIB)
