"""A state folder that Tenter 0.1.0 wrote opens whole.

`released/` is that release's own work: two paired devices, an adapter token, decisions, a push
subscription, and tasks with runs and approvals. `seen.json` is what its commands then
printed, with the token that one browser held. Neither is ever to be made again by a later build.
"""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness.phone import PHONE, Phone
from harness.world import World

RELEASED = Path(__file__).parent / "released"
SEEN = json.loads((RELEASED / "seen.json").read_text())


@pytest.fixture
def world():
    # Tasks hold whole paths, so this is where the folder was written.
    root = Path("/box/released")
    root.mkdir()
    world = World(root)
    shutil.copytree(RELEASED / "state", world.home / ".local/state/tenter")
    shutil.copytree(RELEASED / "prompts", world.home / ".claude/scheduled-tasks")
    return world


def cut_down(new, old):
    """`new`, without the fields that have been added since `old`."""
    if isinstance(old, dict):
        return {key: cut_down(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [cut_down(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_devices_decisions_tasks_and_approvals_are_all_there(world, new_board, browser):
    # However old the entries have become.
    board = new_board("--keep-days", "36500")
    for command, printed in SEEN["commands"].items():
        assert cut_down(world.tenter_json(*command.split()), printed) == printed, command

    with browser.new_context(**PHONE) as context:
        context.add_init_script(f"localStorage['tenter.token'] = '{SEEN['token']}'")
        phone = Phone(context)
        phone.open(f"{board.url}/#decisions")
        rows = phone.page.get_by_role("list", name="Decisions").get_by_role("listitem")
        expect(rows).to_contain_text(["Always allowed", "Not today"])
        phone.go_to("Tasks")
        phone.press("review")
        expect(phone.page.get_by_role("region", name="Always allowed")).to_contain_text("touch")
        push = "async () => (await import('/api.js')).call('GET', '/api/push')"
        assert phone.page.evaluate(push) == SEEN["push"]
