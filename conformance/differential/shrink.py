"""Cuts commands down for as long as the client and Tenter still differ on them in the same way."""
import re
from collections.abc import Callable

# Lines, then commands, then words, then the parts of words.
GRAINS = [r"(?<=\n)", r"(?= && | \|\| | \| |; )", r"(?= )", r"(?=\W)|(?<=\W)"]
MOST_CUTS = 12


def smaller(command: str, grain: str) -> list[str]:
    """The command with one run of pieces left out, in a dozen ways at most."""
    pieces = [piece for piece in re.split(grain, command) if piece]
    run = -(-len(pieces) // MOST_CUTS)
    cuts = ("".join(pieces[:start] + pieces[start + run:]) for start in range(0, len(pieces), run))
    return [cut for cut in (re.sub(r"^(&&|\|\|?|;) ", "", cut.strip()) for cut in cuts) if cut]


def shrink(faults: dict[str, str], faults_of: Callable[[list[str]], list[str | None]]) -> list[str]:
    """`faults` gives each command's. All are shrunk side by side, since a session judges many at once."""
    for grain in GRAINS:
        settled: dict[str, str] = {}
        while faults:
            cuts = {command: smaller(command, grain) for command in faults}
            candidates = sorted({cut for each in cuts.values() for cut in each})
            found = dict(zip(candidates, faults_of(candidates), strict=True))
            shrinking = {}
            for command, fault in faults.items():
                still_wrong = [cut for cut in cuts[command] if found[cut] == fault]
                if still_wrong:
                    shrinking[min(still_wrong, key=len)] = fault
                else:
                    settled[command] = fault
            faults = shrinking
        faults = settled
    return sorted(faults)
