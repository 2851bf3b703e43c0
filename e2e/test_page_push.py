"""Web Push: from the board, through a mock push service, to Chromium's service worker."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from harness.wait import until, until_equal

# Stands in for the browser's own, which would call its maker's push service. `openMessage` is the
# browser's half of RFC 8291.
PUSH_MANAGER = """async (endpoint) => {
    const { subtle } = crypto;
    const curve = { name: "ECDH", namedCurve: "P-256" };
    const pair = await subtle.generateKey(curve, false, ["deriveBits"]);
    const own = new Uint8Array(await subtle.exportKey("raw", pair.publicKey));
    const auth = crypto.getRandomValues(new Uint8Array(16));
    const text = (bytes) => bytes.toBase64({ alphabet: "base64url", omitPadding: true });
    let subscription = null;
    PushManager.prototype.getSubscription = async () => subscription;
    PushManager.prototype.subscribe = async () => (subscription = {
        endpoint,
        keys: { p256dh: text(own), auth: text(auth) },
        unsubscribe: async () => (subscription = null),
    });

    const derive = async (secret, salt, label, more, bytes) => {
        const info = new Uint8Array([...new TextEncoder().encode(label), 0, ...more]);
        const key = await subtle.importKey("raw", secret, "HKDF", false, ["deriveBits"]);
        return subtle.deriveBits({ name: "HKDF", hash: "SHA-256", salt, info }, key, bytes * 8);
    };
    window.openMessage = async (numbers) => {
        const body = new Uint8Array(numbers);
        const [salt, sender, sealed] = [body.slice(0, 16), body.slice(21, 86), body.slice(86)];
        const senderKey = await subtle.importKey("raw", sender, curve, false, []);
        const shared = await subtle.deriveBits({ ...curve, public: senderKey }, pair.privateKey, 256);
        const secret = await derive(shared, auth, "WebPush: info", [...own, ...sender], 32);
        const raw = await derive(secret, salt, "Content-Encoding: aes128gcm", [], 16);
        const iv = await derive(secret, salt, "Content-Encoding: nonce", [], 12);
        const key = await subtle.importKey("raw", raw, "AES-GCM", false, ["decrypt"]);
        const padded = new Uint8Array(await subtle.decrypt({ name: "AES-GCM", iv }, key, sealed));
        return new TextDecoder().decode(padded.slice(0, padded.lastIndexOf(2)));
    };
}"""


class BusyService(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.headers["Authorization"], body))
        self.send_response({1: 429, 2: 503}.get(len(self.server.posts), 201))
        self.send_header("Retry-After", "1")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with HTTPServer(("127.0.0.1", 0), BusyService) as server:
        server.posts, server.origin = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def board(new_board, service):
    return new_board("--push-service", service.origin)


@pytest.fixture
def phone(board, new_phone):
    return new_phone(board, permissions=["notifications"], reduced_motion="reduce")


def test_notifications_are_turned_on_and_off(board, phone, service):
    switch = phone.page.get_by_role("switch", name="Notifications")
    test = phone.page.get_by_role("button", name="Send a test")
    phone.page.evaluate(PUSH_MANAGER, f"{board.url}/elsewhere")
    phone.go_to("Settings")
    phone.tap(switch)
    expect(phone.page.locator(".toast")).to_contain_text("only to the push services")
    expect(switch).not_to_be_checked()

    phone.page.evaluate(PUSH_MANAGER, f"{service.origin}/1")
    phone.tap(switch)
    expect(test).to_be_visible()
    phone.tap(switch)
    expect(test).to_be_hidden()


def test_a_message_outlasts_429_and_503_and_is_shown_by_the_worker(board, phone, service, session):
    page = phone.page
    page.evaluate(PUSH_MANAGER, f"{service.origin}/1")
    phone.go_to("Settings")
    phone.tap(page.get_by_role("switch", name="Notifications"))
    expect(page.get_by_role("button", name="Send a test")).to_be_visible()
    session.want("Bash", command="make secret")
    until(lambda: len(service.posts) == 3, "the third try")
    assert len({token for token, _ in service.posts}) == 1

    found = []
    phone.tools.on(
        "ServiceWorker.workerRegistrationUpdated", lambda it: found.extend(it["registrations"])
    )
    phone.tools.send("ServiceWorker.enable")
    until(lambda: page.title() and found, "the worker")
    data = page.evaluate("body => openMessage(body)", list(service.posts[-1][1]))
    worker = {"origin": board.url, "registrationId": found[0]["registrationId"]}
    phone.tools.send("ServiceWorker.deliverPushMessage", worker | {"data": data})

    message = {"title": "mend needs permission", "body": "claude in orchard"}
    assert json.loads(data) == message
    shown = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
        .map(({ title, body }) => ({ title, body }))"""
    until_equal(lambda: page.evaluate(shown), [message])
