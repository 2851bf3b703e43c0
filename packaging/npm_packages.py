"""The npm packages: a launcher, and one with the programs for each platform.

The launcher names every platform's package as optional, and npm installs the one that fits. So
nothing runs, and nothing is fetched from elsewhere, at install time.
"""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from programs import LICENCES, ROOT, Build, output

PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"]


def make(build: Build, dist: Path) -> list[Path]:
    system, processor = build.platform.system, build.platform.processor
    shared = {"version": build.version, "license": "MIT OR Apache-2.0"}
    programs = {
        "name": f"tenter-{system}-{processor}",
        **shared,
        "description": f"Tenter's programs for {system} on {processor}. Install tenter instead.",
        "os": [system],
        "cpu": [processor],
        # Yarn would otherwise leave them in a zip file.
        "preferUnplugged": True,
    }
    launcher = {
        "name": "tenter",
        **shared,
        "description": "Run, lint, test and speed up Claude Code hooks",
        "keywords": ["claude", "hooks", "agent"],
        "bin": {"tenter": "bin/tenter.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"tenter-{name}": build.version for name in PLATFORMS},
    }
    return [
        pack(programs, list(build.folder.iterdir()), dist),
        pack(launcher, [ROOT / "packaging/npm/tenter.js"], dist),
    ]


def pack(manifest: Mapping[str, object], programs: list[Path], dist: Path) -> Path:
    npm = shutil.which("npm")
    if not npm:
        raise SystemExit("The npm packages need `npm`, which is not on PATH")
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch)
        (package / "package.json").write_text(json.dumps(manifest, indent=2))
        (package / "bin").mkdir()
        for program in programs:
            shutil.copy(program, package / "bin")
        for file in ["README.md", *LICENCES]:
            shutil.copy(ROOT / file, package)
        return dist / output(npm, "pack", "--silent", "--pack-destination", dist, package).strip()
