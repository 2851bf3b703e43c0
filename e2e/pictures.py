"""Takes the pictures that the repository keeps. `docs/images/make` runs this."""

import base64
from pathlib import Path

from playwright.sync_api import expect

from harness.world import RESULTS

ICON = Path(__file__).parent.parent / "crates/tenter-board/page/icon.svg"

SCENE = """<body style="margin:0;width:1640px;height:844px">
<style>img {{ position:absolute; outline:1px solid #8886 }}</style>
<img src="{desk}" style="left:2px;top:2px;border-radius:14px">
<img src="{phone}" style="right:2px;top:56px;width:330px;border:9px solid #262935;border-radius:40px">
"""


def address(png):
    return "data:image/png;base64," + base64.b64encode(png).decode()


def test_board(new_board, new_phone, browser):
    board = new_board("--demo")
    size = {"viewport": {"width": 1260, "height": 840}, "is_mobile": False}
    pages = {
        "desk": new_phone(board, color_scheme="light", reduced_motion="reduce", **size).page,
        "phone": new_phone(board, color_scheme="dark", device_scale_factor=2).page,
    }
    for page in pages.values():
        expect(page.get_by_role("button", name="Allow").first).to_be_enabled()
        expect(page.locator(".toast")).to_have_count(0)
    pages["phone"].locator(".card:has(.diff)").evaluate("card => card.scrollIntoView()")
    with browser.new_page(viewport={"width": 1640, "height": 844}) as scene:
        scene.set_content(SCENE.format(**{k: address(v.screenshot()) for k, v in pages.items()}))
        scene.screenshot(path=RESULTS / "board.png", omit_background=True)


def test_icon(browser):
    # Phones round the corners themselves.
    with browser.new_page(viewport={"width": 512, "height": 512}) as page:
        page.set_content('<body style="margin:0">' + ICON.read_text().replace(' rx="15"', ""))
        page.screenshot(path=RESULTS / "icon.png")
