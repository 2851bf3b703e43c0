// Calling the board's HTTP API with this browser's token.

import { getPref, setPref } from "./prefs.js";

const TIMEOUT_MS = 15_000;

/**
 * A call that failed, with a sentence to show. A `status` of 0 means that the board was not
 * reached.
 */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   * @param {{ field?: string, current?: string }} [details] The field at fault, and its value now.
   */
  constructor(message, status, details = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} init
 */
export async function request(path, init) {
  const token = getPref("token");
  const headers = new Headers(init.body ? { "Content-Type": "application/json" } : {});
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new Refusal("The board cannot be reached.", 0);
  });
  if (response.ok) return response;

  const problem = await response.json().catch(() => ({}));
  if (problem.error === "unpaired" && getPref("token") === token) {
    setPref("token", null);
    dispatchEvent(new Event("unpaired"));
  }
  const message = problem.message ?? `The board replied ${response.status}.`;
  throw new Refusal(message, response.status, problem);
}

/**
 * @param {string} method
 * @param {string} path Begins with `/api/`.
 * @param {unknown} [body]
 * @returns {Promise<any>} The reply's JSON.
 */
export async function call(method, path, body) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await request(path, { method, body: JSON.stringify(body), signal });
  return response.status === 204 ? null : response.json();
}

/** @param {unknown} error */
export function errorText(error) {
  return error instanceof Error ? error.message : String(error);
}
