"""Every benchmark of the project, and how to get it ready."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
TOOLS = TARGET / "benchmark-tools"
AGNIX = "agnix==0.59.3"
SANDBOX = "/usr/bin/bwrap=bubblewrap"
GNU_TIME, JQ = "/usr/bin/time=time", "/usr/bin/jq=jq"
PIP = "/usr/share/doc/python3-pip=python3-pip"

Words = Sequence[str | Path]


def output(words: Words) -> str:
    return subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def cargo(*words: str) -> dict[tuple[str, str], Path]:
    """Builds something, and gives each product by its kind and name."""
    flags = ["--locked", "--message-format=json-render-diagnostics"]
    messages = map(
        json.loads, output([os.environ.get("CARGO", "cargo"), *words, *flags]).splitlines()
    )
    return {
        (it["target"]["kind"][0], it["target"]["name"]): Path(
            it["executable"] or it["filenames"][0]
        )
        for it in messages
        if it["reason"] == "compiler-artifact"
    }


@dataclass(frozen=True)
class Benchmark:
    name: str
    what: str
    # Without one, it is the bench of this name in crates/tenter.
    script: "Callable[[Kit], Words] | None" = None
    packages: tuple[str, ...] = ()
    # Whether the bench's own code is timed too, and not only the program that it starts.
    is_optimised: bool = False
    runs: int = 1


class Kit:
    """What the chosen benchmarks need. Each part is built or installed once, when it is asked for."""

    def __init__(self, chosen: Sequence[Benchmark]) -> None:
        self.benches = [it for it in chosen if not it.script]
        packages = {package for it in chosen for package in it.packages}
        subprocess.run(["bash", ".ci/packages", *packages], cwd=ROOT, check=True)

    @cached_property
    def built(self) -> dict[tuple[str, str], Path]:
        if not self.benches:
            return cargo("build", "--release", "--package=tenter")
        is_release = "TENTER_BIN" not in os.environ or any(it.is_optimised for it in self.benches)
        names = [f"--bench={it.name}" for it in self.benches]
        return cargo("build", "--package=tenter", *names, *["--release"] * is_release)

    @cached_property
    def tenter(self) -> Path:
        """A copy, since building the Python package's parts may replace the original."""
        if given := os.environ.get("TENTER_BIN"):
            return Path(given).resolve()
        TOOLS.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.built["bin", "tenter-hot"], TOOLS)
        return Path(shutil.copy(self.built["bin", "tenter"], TOOLS))

    @cached_property
    def client(self) -> Path:
        return Path(os.environ.get("CLAUDE_BIN") or output(["sh", ".ci/client"]).strip())

    @cached_property
    def agnix(self) -> Path:
        folder = TOOLS / AGNIX
        if not folder.exists():
            output([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, AGNIX])
        return folder / "bin/agnix"

    def python(self) -> Words:
        """The package is laid out by hand, as a wheel would build the command a second time."""
        built = cargo(
            "build", "--release", "--package=tenter-python", "--lib", "--example=baseline"
        )
        crate, package = ROOT / "crates/tenter-python", TOOLS / "python/tenter"
        shutil.copytree(crate / "python/tenter", package, dirs_exist_ok=True)
        module = next(path for (kind, _), path in built.items() if kind == "cdylib")
        shutil.copy(module, package / "_native.abi3.so")
        script: Words = [
            sys.executable,
            "-B",
            crate / "benches/overhead.py",
            built["example", "baseline"],
        ]
        return ["env", f"PYTHONPATH={package.parent}", *script]

    def command(self, benchmark: Benchmark) -> Words:
        if benchmark.script:
            return benchmark.script(self)
        peer = [f"AGNIX={self.agnix}"] if benchmark.name == "check" else []
        return ["env", f"TENTER_BIN={self.tenter}", *peer, self.built["bench", benchmark.name]]


def beside_client(script: str) -> Callable[[Kit], Words]:
    return lambda kit: [sys.executable, "-B", f"conformance/{script}", kit.tenter, kit.client]


def published_hooks(kit: Kit) -> Words:
    folder = Path(os.environ["PUBLISHED_HOOKS"]).resolve()
    return [*beside_client("speed-warm")(kit), "--published", folder]


def first_screens(kit: Kit) -> Words:
    """They run as browser tests do, and leave their figures in a file."""
    script = 'bash .ci/e2e first_screens.py >&2 && cat "$0"'
    figures = TARGET / "e2e-results/page.txt"
    return ["env", f"TENTER_BIN={kit.tenter}", "sh", "-c", script, figures]


SUITE = [
    Benchmark(
        "client", "dispatch, beside Claude Code's", beside_client("speed"), (SANDBOX,), runs=3
    ),
    Benchmark("warm", "hooks cold and warm", beside_client("speed-warm"), (SANDBOX, JQ)),
    Benchmark("published", "published hooks cold and warm", published_hooks, (SANDBOX,)),
    Benchmark("engine", "dispatch, beside a bare spawn", packages=(GNU_TIME,), is_optimised=True),
    Benchmark("check", "the linter, beside agnix", packages=(PIP,)),
    Benchmark("test", "the test runner, beside its bare spawns"),
    Benchmark("containment", "what containment adds to a test"),
    Benchmark("log", "what hooks did, from transcripts", packages=(GNU_TIME, JQ)),
    Benchmark("replay", "reading transcripts, beside jq", packages=(GNU_TIME, JQ)),
    Benchmark("board", "the forwarder, and the board under load", is_optimised=True),
    Benchmark("page", "first screens, on a slowed processor", first_screens),
    Benchmark("tasks", "listing up to 1,000 scheduled tasks"),
    Benchmark("drift", "comparing documentation, beside git diff", packages=("/usr/bin/git=git",)),
    Benchmark("python", "what the Python package adds", Kit.python),
    Benchmark("soak", "memory and processes over 100,000 dispatches", is_optimised=True),
    Benchmark("warm_chaos", "verdicts while keepers and standbys are killed"),
]
