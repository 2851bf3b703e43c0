// The Devices panel in Settings: listing, renaming, revoking and pairing devices.

import { call } from "./api.js";
import { draftOf, saveDraft, withDraft } from "./drafts.js";
import { arrange, fill, h, icon } from "./dom.js";
import { holdButton } from "./hold.js";
import { keepFresh } from "./live.js";
import { notify, showError } from "./notices.js";
import { tapButton } from "./press.js";
import { now } from "./store.js";
import { ago, liveTime, plain, visible } from "./text.js";

/** @import { Device } from "./types.js" */

/**
 * A row lasts as long as its device, so that a name that is being typed is left alone.
 * @param {Device} device
 * @param {() => Promise<void>} refresh
 */
function deviceRow({ id, name, kind }, refresh) {
  const [path, owner] = [`/api/devices/${encodeURIComponent(id)}`, `device ${id}`];
  const [title, about] = [h("b"), h("small")];
  const input = h("input", { required: true, maxlength: 60, "aria-label": "New name" });
  withDraft(input, owner, "name");

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const renamed = await call("PATCH", path, { name: input.value.trim() }).catch(showError);
    if (!renamed) return;
    saveDraft(owner, {});
    input.value = "";
    form.hidden = true;
    notify(`Renamed: ${renamed.name}`);
    await refresh();
  }
  const save = h("button", { class: "button primary" }, "Save");
  const form = h("form", { hidden: !draftOf(owner).name, onsubmit }, input, save);
  const openForm = () => {
    form.hidden = !form.hidden;
    input.value ||= name;
    input.select();
  };
  const rename = tapButton(icon("pencil"), openForm, "quiet");

  const revoke = async () => {
    await call("DELETE", path);
    notify(`Revoked: ${name}`);
    await refresh();
  };
  const onHeld = () => revoke().catch(showError);
  const button = holdButton({ label: "Revoke", class: "danger", onHeld });
  const element = h(
    "li",
    { class: "row device" },
    h("div", { class: "grow" }, title, about),
    kind === "device" && rename,
    button,
    form,
  );

  /**
   * @param {string} latestName
   * @param {string} status
   */
  function update(latestName, status) {
    if (about.textContent !== status) fill(about, status);
    if (title.firstChild && latestName === name) return;
    name = latestName;
    fill(title, visible(name));
    rename.ariaLabel = `Rename ${plain(name)}`;
    button.ariaLabel = `Revoke ${plain(name)}`;
  }
  return { element, update };
}

/**
 * @param {Device} device
 * @param {{ you: string, watching: string[] }} listing
 */
function statusOf({ id, kind, last_seen_at }, { you, watching }) {
  if (id === you) return "This device";
  if (watching.includes(id)) return "Connected now";
  const seen = last_seen_at ? `Seen ${ago(last_seen_at)}` : "Never used";
  return kind === "adapter" ? `Adapter token · ${seen}` : seen;
}

export function devicesPanel() {
  const list = h("ul", { class: "rows", "aria-label": "Devices" });
  const invitation = h("div", { class: "invitation", role: "status" });
  /** @type {Map<string, ReturnType<typeof deviceRow>>} */
  const rows = new Map();
  let expiry = 0;

  async function load() {
    /** @type {{ you: string, watching: string[], devices: Device[] }} */
    const listing = await call("GET", "/api/devices");
    // A new device has used the code up.
    const isNew = (/** @type {Device} */ it) => it.kind === "device" && !rows.has(it.id);
    if (rows.size > 0 && listing.devices.some(isNew)) fill(invitation);
    const elements = listing.devices.map((device) => {
      const row = rows.get(device.id) ?? deviceRow(device, fresh.refresh);
      rows.set(device.id, row);
      row.update(device.name, statusOf(device, listing));
      return row.element;
    });
    arrange(list, elements);
  }

  async function invite() {
    const { code, url, expires_at, qr } = await call("POST", "/api/pairings");
    const { hostname, origin } = new URL(url);
    const local = ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
    const lifetime = ["It works once, for ", liveTime(expires_at), "."];
    fill(
      invitation,
      h("img", { src: qr, alt: "QR code of the pairing link", width: 208, height: 208 }),
      h("p", { class: "pairing-code" }, code),
      h("p", { class: "muted" }, `Scan it, or open ${origin} and type the code.`),
      h("p", { class: "muted", "aria-live": "off" }, ...lifetime),
      local && h("p", { class: "muted" }, "For a phone to reach it, start the board with --lan."),
    );
    invitation.scrollIntoView({ block: "nearest" });
    clearTimeout(expiry);
    expiry = setTimeout(() => fill(invitation), expires_at - now());
  }

  const fresh = keepFresh(load);
  const element = h(
    "section",
    { class: "panel" },
    h("h2", {}, "Devices"),
    fresh.warning,
    list,
    invitation,
    tapButton("Pair another device", () => invite().catch(showError)),
  );
  return { element, stop: fresh.stop };
}
