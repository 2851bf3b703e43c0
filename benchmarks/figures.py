"""The figures of the chart, picked out of the benchmarks' output."""

import re
from collections.abc import Mapping
from statistics import median

from chart import Panel, Row


def number(text: str, pattern: str) -> float:
    """The median of the numbers that stand where `pattern` has `#`."""
    found = re.findall(pattern.replace("#", r"(-?[\d.]+)"), text, re.MULTILINE)
    if not found:
        raise SystemExit(f"no line of a benchmark's output fits `{pattern}`")
    return median(map(float, found))


def panels(results: Mapping[str, str]) -> list[Panel]:
    def ratio(label: str, source: str, pattern: str) -> Row:
        value = number(results[source], pattern)
        return Row(label, value, f"{value:.{1 if value >= 2 else 2}f}\N{MULTIPLICATION SIGN}")

    hooks = re.findall(
        r"(?m)^command +(.+?) +cold +([\d.]+) ms +warm +([\d.]+) ms", results["published"]
    )
    warm = [
        Row(name, float(warm), f"{cold} \N{RIGHTWARDS ARROW} {warm} ms", before=float(cold))
        for name, cold, warm in hooks
    ]
    peers = [
        ratio("1 command hook, beside the client", "client", r"^1 command .* #x$"),
        ratio("8 command hooks, beside the client", "client", r"^8 commands .* #x$"),
        ratio("1 http hook, beside the client", "client", r"^1 http .* #x$"),
        ratio("check, beside agnix", "check", r"^agnix .* # times as long"),
        ratio("replay, beside jq", "replay", r"^2 KB outputs.* #x$"),
    ]
    dispatch = r"output\n(?:.+\n)*?1 no-op: {} .* #x$"
    bare = [
        ratio("A dispatch from Rust", "engine", dispatch.format("Rust, async")),
        ratio("A dispatch over rpc", "engine", dispatch.format("rpc")),
        ratio("The board's forwarder", "board", r"^forwarder, board up, 1 KB.* ratio #"),
        ratio("200 tests", "test", r"^200 tests.* # times its bare"),
    ]
    return [
        Panel("Published hooks, cold and with tenter warm", "shorter is better", warm),
        Panel("Times faster than the alternative", "longer is better", peers, mark=1),
        Panel("Times the cost of bare processes", "shorter is better", bare, mark=1),
    ]
