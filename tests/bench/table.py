"""The benchmark's output: a Markdown table with a row for each figure, and a column for each tool."""

import statistics
from enum import Enum


class Tool(Enum):
    """What a workload runs under. Each is a column of the table."""

    ALONE = "alone"
    CLREPLAY = "clreplay"
    EARLIER = "earlier build"
    INTERCEPT = "Intercept Layer"


def format_figure(value: float) -> str:
    """Gives four significant digits, or all the digits of a large number."""
    return f"{value:.4g}" if value < 1e4 else f"{value:.0f}"


class Table:
    """Gathers the samples of each figure, and prints their medians."""

    def __init__(self, peers: list[Tool]) -> None:
        # The tools whose figures are also given as a ratio to clreplay's.
        self.peers = peers
        self.columns = [Tool.ALONE, Tool.CLREPLAY, *peers]
        # By workload and measure, which make a row, and then by tool.
        self.samples: dict[tuple[str, str], dict[Tool, list[float]]] = {}

    def add(self, workload: str, measure: str, tool: Tool, value: float) -> None:
        row = self.samples.setdefault((workload, measure), {})
        row.setdefault(tool, []).append(value)

    def median(self, workload: str, measure: str, tool: Tool) -> float:
        return statistics.median(self.samples[workload, measure][tool])

    def print_header(self) -> None:
        ratios = [f"{peer.value} / ours" for peer in self.peers]
        headings = ["workload", "measure", *(tool.value for tool in self.columns), *ratios]
        print(f"| {' | '.join(headings)} |")
        print("|---" * len(headings) + "|")

    def print_rows(self) -> None:
        """Prints the rows that have been added since the last call."""
        for (workload, measure), row in self.samples.items():
            medians = {tool: statistics.median(values) for tool, values in row.items()}
            figures = [format_figure(medians[tool]) if tool in medians else "" for tool in self.columns]
            ours = medians.get(Tool.CLREPLAY)
            ratios = [f"{medians[peer] / ours:.3g}" if ours and peer in medians else "" for peer in self.peers]
            print(f"| `{workload}` | {measure} | {' | '.join(figures + ratios)} |", flush=True)
        self.samples.clear()
