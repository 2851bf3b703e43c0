"""Reruns the benchmarks, and puts their figures and a chart in docs/measurements.md.

It builds and installs what they need first, and keeps their output in target/benchmarks. TENTER_BIN
names a release build to measure, and CLAUDE_BIN a copy of the client. `published` runs only if
PUBLISHED_HOOKS names a folder that holds those hooks. Keep the machine quiet.
"""

import argparse
import os
import re
import subprocess
import sys
import time

import chart
import figures
from suite import ROOT, SUITE, TARGET, Benchmark, Kit, Words
from tables import TABLES

RESULTS = TARGET / "benchmarks"
PAGE, IMAGE = ROOT / "docs/measurements.md", "images/measurements.svg"
BLOCK = r"(?s)<!-- ({}) -->\n(.*?)<!-- end -->"


def run(benchmark: Benchmark, command: Words) -> bool:
    """Shows the output as it comes. That of a failed run does not replace the last good one."""
    print(f"\n== {benchmark.name}: {benchmark.what}", flush=True)
    lines, started, is_good = [], time.monotonic(), True
    for _ in range(benchmark.runs):
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as child:
            for line in child.stdout or []:
                print(line, end="", flush=True)
                lines.append(line)
        is_good &= child.returncode == 0
    (RESULTS / f"{benchmark.name}.{'txt' if is_good else 'failed'}").write_text("".join(lines))
    print(f"({'done' if is_good else 'FAILED'} in {time.monotonic() - started:.0f} s)", flush=True)
    return is_good


def publish() -> None:
    """Fills each table of the page for which there is a result, and draws the chart from the page."""
    page = PAGE.read_text()
    for table in TABLES:
        result = RESULTS / f"{table.benchmark}.txt"
        if result.exists():
            page = filled(page, table.name, table.markdown(result.read_text()))
    panels = figures.panels(dict(re.findall(BLOCK.format(r"[\w-]+"), page)))
    (PAGE.parent / IMAGE).write_text(chart.draw(panels))
    titles = "; ".join(panel.title for panel in panels)
    PAGE.write_text(filled(page, "chart", f"![{titles}]({IMAGE})\n"))


def filled(page: str, name: str, text: str) -> str:
    return re.sub(BLOCK.format(name), lambda _: f"<!-- {name} -->\n{text}<!-- end -->", page)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="benchmarks/run",
        description=__doc__,
        epilog="benchmarks:\n" + "".join(f"  {it.name:12}{it.what}\n" for it in SUITE),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="which to run; by default, all")
    steps = parser.add_mutually_exclusive_group()
    steps.add_argument("--prepare", action="store_true", help="only build and install")
    steps.add_argument("--draw", action="store_true", help="only publish the results that are kept")
    args = parser.parse_args()
    if unknown := set(args.names) - {it.name for it in SUITE}:
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}; --help lists them")

    chosen = [it for it in SUITE if not args.draw and (it.name in args.names or not args.names)]
    if "PUBLISHED_HOOKS" not in os.environ:
        if "published" in args.names:
            parser.error("set PUBLISHED_HOOKS to the folder that conformance/speed-warm describes")
        chosen = [it for it in chosen if it.name != "published"]
    kit = Kit(chosen)
    commands = [(it, kit.command(it)) for it in chosen]
    if args.prepare:
        return 0
    RESULTS.mkdir(parents=True, exist_ok=True)
    failed = [it.name for it, command in commands if not run(it, command)]
    publish()
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
