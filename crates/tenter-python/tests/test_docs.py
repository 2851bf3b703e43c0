"""The manual's examples print what the comments at their ends say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[3] / "docs/python.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("example", blocks("python"), ids=range(len(blocks("python"))))
def test_example(world, example):
    [settings] = blocks("json")
    world.write(".claude/settings.json", settings)
    if example.startswith("def test_"):
        world.write("test_hooks.py", example)
        subprocess.run([sys.executable, "-m", "pytest"], cwd=world.project, check=True)
    else:
        expected = re.findall(r"^# (.*)", example, re.MULTILINE)
        assert expected and world.run_python(example).splitlines() == expected
