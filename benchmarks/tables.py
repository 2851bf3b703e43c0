"""The tables of docs/measurements.md, and how their cells are picked out of a benchmark's output."""

import re
from dataclasses import dataclass

# What `#` and `~` stand for in a pattern.
NUMBER = r" *(-?[\d.]+)"
DURATION = r"([\d.]+\w*s)"


@dataclass(frozen=True)
class Table:
    # The name of its block in the page.
    name: str
    benchmark: str
    headings: str
    # Each match is a row, and each group a cell. A row may take several lines of the output.
    pattern: str

    def markdown(self, output: str) -> str:
        pattern = self.pattern.replace("#", NUMBER).replace("~", DURATION)
        rows = [match.groups() for match in re.finditer(pattern, output, re.MULTILINE)]
        if not rows:
            raise SystemExit(f"the output of `{self.benchmark}` has no row for `{self.name}`")
        lines = [f"| {self.headings} |", "|-" * len(rows[0]) + "|"]
        for row in rows:
            cells = [cell.replace("|", r"\|") for cell in row]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n".join(lines) + "\n"


def read(markdown: str) -> list[dict[str, str]]:
    """The rows of a table, each as its cells by heading."""
    headings, _, *rows = (line.strip("| ").split(" | ") for line in markdown.splitlines())
    return [dict(zip(headings, row, strict=True)) for row in rows]


WARM_HEADINGS = "Hook | Cold, ms | Warm, ms | Times faster | The same in Claude Code"
# The client's row for the same hook comes later in the output.
WARM_ROW = r"^command +(.+?) +cold# ms +warm# ms#x$(?=(?s:.*)^client +\1 +cold.* ms#x$)"

TABLES = [
    Table("published", "published", WARM_HEADINGS, WARM_ROW),
    Table("warm", "warm", WARM_HEADINGS, WARM_ROW),
    Table(
        "chaos",
        "warm_chaos",
        "Calls | Warm | Keepers killed | Standbys killed | Hooks killed while serving",
        r"^# calls,# of them warm;# keepers and# standbys killed\n# hooks were killed",
    ),
    Table(
        "client",
        "client",
        "Hooks | Claude Code, ms | Tenter, ms | Times faster",
        r"^(\d \w+) +client# ms +tenter# ms#x$",
    ),
    Table("planning", "engine", "Hooks | Command | µs", r"^(\d+) hooks, (`.+`)# µs$"),
    Table(
        "process",
        "engine",
        "Hooks | Command | `explain`, µs | Times `true` | `run`, µs | Times `true` | Peak, MB",
        r"^explain, (\d+) hooks, (`.+`)# µs#x\nrun, the same# µs#x\n\D+?# MB$",
    ),
    Table(
        "dispatch",
        "engine",
        "No-op hooks | Bare spawns, µs | Rust, async | Rust, blocking | rpc",
        # The look-ahead leaves out the second set of rows, which is of a large host.
        r"^(\d) no-op: bare# µs.*\n.* µs#x\n.* µs#x\n.* µs#x$(?=(?s:.*)host holding)",
    ),
    Table(
        "large-host",
        "engine",
        "No-op hooks | Bare spawns, µs | Rust, async | Rust, blocking | rpc",
        r"^(\d) no-op: bare# µs.*\n.* µs#x\n.* µs#x\n.* µs#x$(?!(?s:.*)host holding)",
    ),
    Table(
        "write",
        "engine",
        "Write | Bare pipe, µs | Rust | rpc | `tenter run`",
        r"^(\d+ MiB): bare# µs.*\n.* µs#x\n.* µs#x\n.* µs#x$",
    ),
    Table(
        "python",
        "python",
        "Event and hook | Rust, async | Rust, blocking | Python adds, sync | Python adds, asyncio",
        r"^(\S.*?) # # +\S+ +\S+ # #$",
    ),
    Table(
        "soak",
        "soak",
        "After dispatches | Memory, MB | Descriptors",
        r"^ *(10000|100000) dispatches# MB# descriptors$",
    ),
    Table(
        "agnix",
        "check",
        "Tenter | agnix 0.59.3 | Times faster",
        r"^one project.*: ~\nagnix on the same: ~,# times as long$",
    ),
    Table("plugins", "check", "Plugins | Whole check", r"^(\d+) plugins.*: ~$"),
    Table(
        "test",
        "test",
        "Tests | Time | Times its bare spawns",
        r"^(\d+) tests of a no-op hook: ~,# times",
    ),
    Table(
        "containment",
        "containment",
        "Files | The hook | In place, ms | Overlay adds, ms | Landlock adds, ms",
        r"^\| (\d+) \| (\w+) \|# ms \|# ms \|# ms \|$",
    ),
    Table(
        "log",
        "log",
        "Tool outputs | Size, MB | MB/s | Peak, MB | Last session, ms | With its timeline, ms"
        " | Times faster than jq",
        r"^(.+) outputs:# MB, .* calls,# MB/s, peak# MB; last session# ms\D+?# ms; .*,#x$",
    ),
    Table(
        "replay",
        "replay",
        "Transcripts with | Size, MB | MB/s | Peak, MB | Times faster than jq",
        r"^(.+):# MB, .* calls,# MB/s, peak# MB; .*,#x$",
    ),
    Table(
        "forwarder",
        "board",
        "Board and event | Forwarder, ms | `true`, ms | Ratio",
        r"^forwarder, board (.+):# ms, /bin/true# ms, ratio#$",
    ),
    Table(
        "board",
        "board",
        "Sessions | Events a second | Stalled readers | Median, ms | p99, ms | Seen | Peak, MB",
        r"^# sessions,# events/s,# stalled: median# ms, p99# ms, .*, (.+) events seen, peak# MB$",
    ),
    Table("page", "page", "Screen | Median, ms | Worst, ms", r"^(.+): median# ms, worst# ms$"),
    Table(
        "tasks",
        "tasks",
        "Tasks | `list`, ms | Times `--version` | `show`, ms | Times `--version`",
        r"^# tasks: list# ms \(#x --version\), show# ms \(#x\)$",
    ),
    Table(
        "drift",
        "drift",
        "Pages changed | Tenter | `git diff --word-diff` | Ratio",
        r"^# +--all +~ +~#$",
    ),
]
