// Subscribing to Web Push, for notifications while the page is closed. `sw.js` shows them.

import { call } from "./api.js";

/** @type {Promise<ServiceWorkerRegistration> | undefined} */
let registering;

function worker() {
  registering ??= (async () => {
    // Under Trusted Types a worker's address must come from a policy. This one allows only `sw.js`.
    const only = { createScriptURL: () => "sw.js" };
    const policy = Reflect.get(window, "trustedTypes")?.createPolicy("worker", only) ?? only;
    await navigator.serviceWorker.register(policy.createScriptURL(""));
    return navigator.serviceWorker.ready;
  })();
  return registering;
}

/** Why this browser cannot have notifications, or null if it can. */
export async function obstacle() {
  if (!isSecureContext) return "They need HTTPS.";
  if (!("serviceWorker" in navigator && "PushManager" in window)) {
    return "This browser has none. On an iPhone, add the board to the Home Screen first.";
  }
  if (Notification.permission === "denied") return "They are blocked in this browser's settings.";
  return worker().then(
    () => null,
    () => "They need a certificate that this device trusts.",
  );
}

export async function isSubscribed() {
  const subscription = await (await worker()).pushManager.getSubscription();
  const { endpoint } = await call("GET", "/api/push");
  return subscription !== null && subscription.endpoint === endpoint;
}

export async function subscribe() {
  // This comes first, because Safari shows the prompt only in direct response to a tap.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("The browser did not allow notifications.");
  }
  const { pushManager } = await worker();
  const { key } = await call("GET", "/api/push");
  // An old subscription may be tied to another board's key.
  await (await pushManager.getSubscription())?.unsubscribe();
  const options = { userVisibleOnly: true, applicationServerKey: key };
  await call("PUT", "/api/push", await pushManager.subscribe(options));
}

export async function unsubscribe() {
  await call("DELETE", "/api/push");
  await (await (await worker()).pushManager.getSubscription())?.unsubscribe();
}
