"""What Python adds to a dispatch: the package against the Rust API, turn about in one run.

    pip install . && cargo build --release -p tenter-python --example baseline
    python crates/tenter-python/benches/overhead.py target/release/examples/baseline

Times are medians in microseconds. Rust is handed a finished `Event`; Python's time includes
converting a dict and reading `blocked`. "Added" is the median over the rounds of each round's
difference from Rust's blocking API.
"""

import asyncio
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter_ns

import tenter

# Name, command, bytes of content, rounds, dispatches in a round.
SCENARIOS = [
    ("no hook", None, 10, 100, 200),
    ("one no-op command", "true", 10, 200, 10),
    ("1 MB, no hook", None, 10**6, 30, 5),
    ("1 MB, one command", "cat > /dev/null", 10**6, 30, 5),
    ("64 MB, no hook", None, 64 * 10**6, 5, 1),
    ("64 MB, one command", "cat > /dev/null", 64 * 10**6, 5, 1),
]


def time_sync(session, event, count):
    for _ in range(count):
        started = perf_counter_ns()
        assert not session.dispatch(event).blocked
        yield perf_counter_ns() - started


async def time_async(session, event, count):
    times = []
    for _ in range(count):
        started = perf_counter_ns()
        assert not (await session.dispatch(event)).blocked
        times.append(perf_counter_ns() - started)
    return times


async def measure(root, command, size, rounds, count):
    """For each round, the median of Rust async, Rust blocking, Python sync and asyncio."""
    hooks = [{"hooks": [{"type": "command", "command": command}]}] if command else []
    project, environment = root / "project", {"HOME": str(root), "PATH": "/usr/bin:/bin"}
    (project / ".claude").mkdir(parents=True)
    (project / ".claude/settings.json").write_text(json.dumps({"hooks": {"PreToolUse": hooks}}))
    write = {"file_path": str(project / "a.txt"), "content": "x" * size}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": write}
    (root / "event.json").write_text(json.dumps(event))
    options = {"trusted": True, "environment": environment, "managed_dir": root / "managed"}
    baseline = [Path(sys.argv[1]).resolve(), project, root / "managed", root / "event.json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen(baseline, env=environment, **pipes) as rust:

        def time_rust(api):
            print(api, count, file=rust.stdin, flush=True)
            return json.loads(rust.stdout.readline())

        with tenter.Session(project, **options) as blocking:
            async with tenter.AsyncSession(project, **options) as awaiting:
                return [
                    [
                        median(time_rust("async")),
                        median(time_rust("blocking")),
                        median(time_sync(blocking, event, count)),
                        median(await time_async(awaiting, event, count)),
                    ]
                    for _ in range(rounds)
                ]


HEADS = ["Rust async", "Rust blocking", "sync", "asyncio", "sync added", "asyncio added"]
print(f"{'':20}" + "".join(f"{head:>15}" for head in HEADS))
for name, *scenario in SCENARIOS:
    with tempfile.TemporaryDirectory() as folder:
        results = asyncio.run(measure(Path(folder), *scenario))
    rows = [[*row, row[2] - row[1], row[3] - row[1]] for row in results]
    columns = zip(*rows, strict=True)
    print(f"{name:20}" + "".join(f"{median(column) / 1000:15.1f}" for column in columns))
