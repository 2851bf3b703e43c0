"""maturin's build backend, with the `tenter` command added to the wheel as a native program.

maturin builds an extension module or a program, never both. It does ship whatever is in its
data folder, so the program is built first and put there.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

# maturin looks for this name beside pyproject.toml, where a backend is run.
DATA = Path("tenter._native.data")

Settings = Mapping[str, Any] | None


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _programs_in_data(config_settings):
        return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    with _programs_in_data(config_settings):
        return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


@contextlib.contextmanager
def _programs_in_data(config_settings: Settings) -> Iterator[None]:
    if not shutil.which("cargo"):
        raise SystemExit("Building tenter needs Rust, and `cargo` is not on PATH: see rustup.rs")
    # packaging/build has made them already, and for more systems than the module runs on.
    ready = os.environ.get("TENTER_PROGRAMS")
    programs = list(Path(ready).iterdir()) if ready else _build_programs(config_settings)
    (DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        for program in programs:
            shutil.copy(program, DATA / "scripts")
        yield
    finally:
        shutil.rmtree(DATA)


def _build_programs(config_settings: Settings) -> list[Path]:
    """For the same profile and target as the module."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    given, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(config_settings))
    cargo = ["cargo", "build", "--locked", "--package=tenter", f"--profile={given.profile}"]
    cargo += [f"--target={given.target}"] if given.target else []
    built = subprocess.check_output([*cargo, "--message-format=json-render-diagnostics"])
    paths = [json.loads(line).get("executable") for line in built.splitlines()]
    return [Path(path) for path in paths if path]
