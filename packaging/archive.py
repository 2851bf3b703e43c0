"""The archive: the programs and their licences, to unpack anywhere."""

import shutil
import tempfile
from pathlib import Path

from programs import LICENCES, ROOT, Build


def make(build: Build, dist: Path) -> Path:
    name = f"tenter-{build.version}-{build.platform.target}"
    kind = "zip" if build.platform.system == "win32" else "gztar"
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(build.folder, Path(scratch, name))
        for file in ["README.md", *LICENCES]:
            shutil.copy(ROOT / file, folder)
        return Path(shutil.make_archive(str(dist / name), kind, scratch, name))
