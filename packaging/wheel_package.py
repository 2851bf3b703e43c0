"""The wheel: the Python package, with the same programs as the other packages."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import ROOT, Build


def make(build: Build, dist: Path, profile: str) -> Path:
    # The module is loaded into Python, so it must use the C library that most Pythons do.
    target = build.platform.target.replace("-musl", "-gnu")
    options = ["--locked", "--target", target, "--profile", profile, "--compatibility", "pypi"]
    variables = {"MATURIN_PEP517_ARGS": " ".join(options), "TENTER_PROGRAMS": str(build.folder)}
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch]
        subprocess.run([*pip, str(ROOT)], check=True, env={**os.environ, **variables})
        (wheel,) = Path(scratch).iterdir()
        return Path(shutil.move(wheel, dist / wheel.name))
