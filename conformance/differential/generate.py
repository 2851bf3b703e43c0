"""Commands to judge: made from the grammar in `grammar/`, or taken from Markdown files.

A grammar file has sections, each a `[name]` and one choice a line. In a choice, `@name@` stands for
a choice of that section, `@name?@` for a space and one such choice or nothing, and `@name*@` for up
to three. `@(a¦b)@` chooses on the spot, `⏎` is a new line, and a leading `3x ` is a weight.
"""
import random
import re
from pathlib import Path

PLACEHOLDER = re.compile(r"@([a-z_]+)([?*]?)@|@\((.*?)\)@", re.DOTALL)
WEIGHTED = re.compile(r"(?:(\d+)x )?(.*)")
SHELL_BLOCK = re.compile(r"^```(?:bash|sh|shell)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LONGEST_BLOCK = 1500


def read_grammar() -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for file in sorted(Path(__file__).with_name("grammar").glob("*.txt")):
        choices: list[str] = []
        for line in filter(None, file.read_text().split("\n")):
            if heading := re.fullmatch(r"\[([a-z_]+)\]", line):
                choices = sections.setdefault(heading[1], [])
            elif choice := WEIGHTED.fullmatch(line):
                choices += [choice[2].replace("⏎", "\n")] * int(choice[1] or 1)
    return sections


def generated(seed: str, count: int) -> list[str]:
    """`count` different commands. One seed always gives the same ones."""
    grammar, dice = read_grammar(), random.Random(seed)

    def expand(section: str) -> str:
        return PLACEHOLDER.sub(fill, dice.choice(grammar[section]))

    def fill(placeholder: re.Match[str]) -> str:
        section, repeat, on_the_spot = placeholder.groups()
        if on_the_spot is not None:
            return dice.choice(on_the_spot.split("¦"))
        if not repeat:
            return expand(section)
        times = dice.choice([0, 1] if repeat == "?" else [0, 0, 1, 1, 1, 2, 3])
        return "".join(" " + expand(section) for _ in range(times))

    commands: dict[str, None] = {}
    while len(commands) < count:
        commands[expand("call")] = None
    return list(commands)


def shell_blocks(folder: Path, seed: str, count: int) -> list[str]:
    """A sample of the shell blocks in a folder's Markdown files."""
    blocks = set()
    for file in filter(Path.is_file, folder.rglob("*.md")):
        blocks.update(block.strip() for block in SHELL_BLOCK.findall(file.read_text(errors="replace")))
    usable = sorted(block for block in blocks if 0 < len(block) <= LONGEST_BLOCK)
    random.Random(seed).shuffle(usable)
    return usable[:count]
