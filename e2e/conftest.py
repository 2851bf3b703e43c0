"""The fixtures. See README.md."""

import contextlib
import re
import socket
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.agents import Claude, Codex, Gemini
from harness.board import Board
from harness.model import Model
from harness.phone import PHONE, Phone
from harness.script import Script
from harness.session import Session
from harness.wait import PATIENCE
from harness.world import RESULTS, TENTER, World


def pytest_configure():
    if not TENTER.exists() or [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise pytest.UsageError("these tests run only in their sandbox: use .ci/e2e")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    world = getattr(item, "funcargs", {}).get("world")
    if call.excinfo and world:
        folder = RESULTS / re.sub(r"\W+", "_", item.name)
        folder.mkdir(exist_ok=True)
        for name, write in world.evidence.items():
            with contextlib.suppress(Exception):
                write(folder / name)
    return (yield)


@pytest.fixture
def world():
    # A short path, since those of sockets are limited. It goes with the sandbox.
    return World(Path(tempfile.mkdtemp(dir="/box")))


@pytest.fixture
def model():
    with Model() as model:
        yield model
        model.shutdown()


@pytest.fixture
def claude(world, model):
    with contextlib.closing(Claude(world, model)) as agent:
        yield agent


@pytest.fixture
def codex(world, model):
    with contextlib.closing(Codex(world, model)) as agent:
        yield agent


@pytest.fixture
def gemini(world, model):
    with contextlib.closing(Gemini(world, model)) as agent:
        yield agent


@pytest.fixture
def new_board(world):
    with contextlib.closing(Board(world)) as board:
        yield board.start


@pytest.fixture
def board(new_board):
    return new_board()


@pytest.fixture
def script(board):
    with contextlib.closing(Script(board)) as script:
        yield script


@pytest.fixture
def new_session(world):
    with contextlib.ExitStack() as stack:
        yield lambda *args: stack.enter_context(contextlib.closing(Session(world, *args)))


@pytest.fixture
def session(board, new_session):
    return new_session("mend")


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
        args = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
        yield playwright.chromium.launch(executable_path="/usr/lib/chromium/chromium", args=args)


@pytest.fixture
def new_phone(world, browser):
    """Opens a board's pairing link in a fresh browser profile. No script on the page may fail."""
    phones = []

    def pair(board, **options):
        phone = Phone(browser.new_context(**PHONE | options))
        phones.append(phone)
        world.evidence[f"phone-{len(phones)}.png"] = phone.photograph
        phone.open(board.pairing_link())
        return phone

    yield pair
    for phone in phones:
        phone.page.context.close()
    assert [error for phone in phones for error in phone.errors] == []


@pytest.fixture
def phone(board, new_phone):
    # Without the orbs' motion, the processor is left to the agents.
    return new_phone(board, reduced_motion="reduce")
