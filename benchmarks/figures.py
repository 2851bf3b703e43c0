"""The figures of the chart, taken from the page's tables."""

from collections.abc import Mapping
from statistics import median

import tables
from chart import Panel, Row


def panels(blocks: Mapping[str, str]) -> list[Panel]:
    def ratio(label: str, table: str, heading: str, first_cell: str | None = None) -> Row:
        """A figure that was measured several times is given as their median."""
        rows = tables.read(blocks[table])
        chosen = [row for row in rows if first_cell in (None, next(iter(row.values())))]
        value = median(float(row[heading]) for row in chosen)
        decimals = 1 if value >= 2 else 2
        return Row(label, value, f"{value:.{decimals}f}\N{MULTIPLICATION SIGN}")

    warm = []
    for row in tables.read(blocks["published"]):
        before, after = row["Cold, ms"], row["Warm, ms"]
        text = f"{before} \N{RIGHTWARDS ARROW} {after} ms"
        warm.append(Row(row["Hook"], float(after), text, before=float(before)))
    peers = [
        ratio("1 command hook, beside the client", "client", "Times faster", "1 command"),
        ratio("8 command hooks, beside the client", "client", "Times faster", "8 commands"),
        ratio("1 http hook, beside the client", "client", "Times faster", "1 http"),
        ratio("check, beside agnix", "agnix", "Times faster"),
        ratio("replay, beside jq", "replay", "Times faster than jq", "2 KB outputs"),
    ]
    bare = [
        ratio("A dispatch from Rust", "dispatch", "Rust, async", "1"),
        ratio("A dispatch over rpc", "dispatch", "rpc", "1"),
        ratio("The board's forwarder", "forwarder", "Ratio", "up, 1 KB"),
        ratio("200 tests", "test", "Times its bare spawns", "200"),
    ]
    return [
        Panel("Published hooks, cold and with tenter warm", "shorter is better", warm),
        Panel("Times faster than the alternative", "longer is better", peers, mark=1),
        Panel("Times the cost of bare processes", "shorter is better", bare, mark=1),
    ]
