"""Measures how clreplay's times grow with ten times the work."""

from runner import BUNDLE, Runner
from table import Tool

# Further commands to time on a bundle of many launches.
LOOK_UPS = {"show, s": ["show", BUNDLE], "replay one launch, s": [BUNDLE, "-n", "9999"]}


def measure_growth(runner: Runner, base: str, *tenfold: str, look_ups: bool = False) -> None:
    """Times a workload and the larger forms of it, and gives each of those as a multiple of the first."""
    runner.warm_up(base)
    times: dict[str, float] = {}
    for _ in range(runner.rounds):
        for workload in (base, *tenfold):
            times = time_commands(runner, workload, look_ups=look_ups)
            for measure, seconds in times.items():
                runner.table.add(workload, measure, Tool.CLREPLAY, seconds)
    for workload in tenfold:
        for measure in times:
            large = runner.table.median(workload, measure, Tool.CLREPLAY)
            small = runner.table.median(base, measure, Tool.CLREPLAY)
            runner.table.add(workload, f"{measure.removesuffix(', s')}, times `{base}`", Tool.CLREPLAY, large / small)


def time_commands(runner: Runner, workload: str, *, look_ups: bool) -> dict[str, float]:
    """Captures and replays a workload, and returns the seconds of each step."""
    capture = runner.capture(Tool.CLREPLAY, workload)
    times = {"pause, s": capture.pause, "capture, s": capture.seconds}
    commands = {"replay, s": [BUNDLE], **(LOOK_UPS if look_ups else {})}
    for measure, arguments in commands.items():
        times[measure] = runner.clreplay(Tool.CLREPLAY, *arguments).seconds
    return times
