"""What the suites with real services share. `bench/run NAME` runs `NAME_suite.py`."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from serving import Client, Home

T = TypeVar("T")


class Table:
    """Prints a Markdown row as soon as it is measured."""

    def __init__(self, title: str, quick: bool) -> None:
        self._seconds, self._least = (0.2, 2) if quick else (2.0, 10)
        print(f"\n## {title}\n")
        print("| | median, ms | slowest, ms | calls |\n|---|--:|--:|--:|")

    def time(
        self, label: str, call: Callable[[], T], check: Callable[[T], bool]
    ) -> None:
        """Times `call` after a first that warms up. Each answer is checked off the clock."""
        samples: list[float] = []
        while len(samples) <= self._least or sum(samples[1:]) < self._seconds:
            start = time.perf_counter()
            answer = call()
            samples.append(time.perf_counter() - start)
            if not check(answer):
                raise SystemExit(f"{label}: a wrong answer: {answer!r:.1000}")
        times = [1000 * seconds for seconds in samples[1:]]
        figures = f"{statistics.median(times):,.1f} | {max(times):,.1f} | {len(times)}"
        print(f"| {label} | {figures} |", flush=True)

    def tool(
        self,
        label: str,
        client: Client,
        name: str,
        arguments: dict[str, Any],
        check: Callable[[Any], bool],
    ) -> None:
        """Times a tool up to its reply's last byte. `check` gets the structured result, or else the text."""

        def check_reply(response: Any) -> bool:
            result = client.parse(response)["result"]
            if result.get("isError"):
                raise SystemExit(f"{label}: {result['content']}")
            return check(result.get("structuredContent", result["content"][0]["text"]))

        self.time(
            label,
            lambda: client.post("tools/call", name=name, arguments=arguments),
            check_reply,
        )

    def floor(self, client: Client) -> None:
        """What this Python client and HTTP add to every other row."""
        self.time(
            "the client alone: `server/discover`",
            lambda: client.post("server/discover"),
            lambda response: "result" in client.parse(response),
        )


def main(title: str, measure: Callable[[Table, Home], None]) -> None:
    """Gives `measure` a table, and an empty home for the binary in `CUBBY`."""
    parser = argparse.ArgumentParser(prog="bench/run SUITE", description=title)
    parser.add_argument("--quick", action="store_true", help="fewer calls")
    quick = parser.parse_args().quick
    with tempfile.TemporaryDirectory() as folder:
        measure(Table(title, quick), Home(os.environ["CUBBY"], Path(folder)))
