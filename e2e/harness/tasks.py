"""Scheduled tasks, through `tenter task`."""

from pathlib import Path
from typing import Any

from playwright.sync_api import Locator, expect

from .model import Json, Model, Step
from .phone import Phone
from .wait import until_equal
from .world import World


class Tasks:
    def __init__(self, world: World, model: Model) -> None:
        self.world = world
        self.model = model

    def add(self, name: str, *flags: str, schedule: str = "manual") -> None:
        basics = ["--schedule", schedule, "--folder", ".", "--prompt", f"Do {name}."]
        self.world.tenter("task", "add", name, *basics, *flags)

    def start(self, name: str, *steps: Step) -> None:
        self.model.script(*steps)
        self.world.tenter("task", "run", name)

    def show(self, name: str) -> Json:
        return self.world.tenter_json("task", "show", name)

    def history(self, name: str) -> list[dict[str, Any]]:
        return self.world.tenter_json("task", "history", name, "--limit", "1000")["runs"]

    def rules(self, name: str) -> list[str]:
        return [approval["rule"] for approval in self.show(name)["approvals"]]

    def see(self, name: str, status: str) -> Json:
        """Waits for the latest run to have a status, and gives the run."""
        until_equal(lambda: (self.show(name)["last_run"] or {}).get("status"), status)
        return self.show(name)["last_run"]


def settings(world: World, **content: object) -> Path:
    return world.write(world.home / ".claude/settings.json", content)


def hook(command: str) -> list[Json]:
    return [{"hooks": [{"type": "command", "command": command}]}]


def is_running(world: World, pattern: str) -> bool:
    return world.run("pgrep", "-f", pattern, status=None).returncode == 0


def next_card(phone: Phone, text: str) -> Locator:
    """Waits until the answered card before it has left too: a card that moves takes no press."""
    card = phone.cards.and_(phone.page.locator("[data-status=open]")).filter(has_text=text)
    expect(card).to_have_count(1)
    expect(phone.cards).to_have_count(1)
    return card
