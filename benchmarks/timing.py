"""Timing, for all the benchmarks."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd


def seconds(work: Callable[..., Any], *arguments: Any, repeats: int = 1, **keywords: Any) -> float:
    """The least wall-clock time of some repeats."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work(*arguments, **keywords)
        times.append(time.perf_counter() - began)
    return min(times)


def show(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """Print a Markdown table."""
    cells = pd.DataFrame(rows).map(
        lambda c: f"{c:,.{2 * (c < 10)}f}" if isinstance(c, float) else c
    )
    table = cells.to_markdown(index=False, disable_numparse=True)
    print(f"\n{title}\n\n{table}", flush=True)
