"""Building the native programs that every kind of package holds."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"]

# The parts of a Rust target, and Node's names for them.
SYSTEMS = {"linux": "linux", "darwin": "darwin", "windows": "win32"}
PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}


@dataclass(frozen=True)
class Platform:
    target: str

    @property
    def system(self) -> str:
        return self._part_among(SYSTEMS)

    @property
    def processor(self) -> str:
        return self._part_among(PROCESSORS)

    def _part_among(self, names: dict[str, str]) -> str:
        for part in self.target.split("-"):
            if part in names:
                return names[part]
        raise SystemExit(f"{self.target} has none of {', '.join(names)} in its name")


@dataclass(frozen=True)
class Build:
    platform: Platform
    version: str
    # Holds the programs, and nothing else.
    folder: Path


def output(*words: str | Path) -> str:
    return subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def host_target() -> str:
    return output("rustc", "--print=host-tuple").strip()


def build_programs(platform: Platform, profile: str) -> Build:
    words = ["cargo", "build", "--locked", "--package=tenter", "--bins"]
    words += ["--message-format=json-render-diagnostics"]
    words += [f"--target={platform.target}", f"--profile={profile}"]
    if platform.system != "darwin":
        # One file then runs on any Linux, or on a Windows that lacks Visual C++'s libraries.
        words += [
            "--config",
            f'target.{platform.target}.rustflags=["-Ctarget-feature=+crt-static"]',
        ]
    messages = [json.loads(line) for line in output(*words).splitlines()]

    folder = TARGET / "packaging" / platform.target
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for message in messages:
        if message.get("executable"):
            shutil.copy(message["executable"], folder)
    version = output("cargo", "pkgid", "--package=tenter").strip().rpartition("#")[2]
    return Build(platform, version, folder)
