// A client of `tenter rpc`: JSON-RPC 2.0 on a child's standard streams, one message a line.

import { spawn } from "node:child_process";
import type { Readable } from "node:stream";

export type Event = { hook_event_name: string } & Record<string, unknown>;

/** The fields that most hosts need. */
export interface Outcome {
  blocked: boolean;
  halt: boolean;
  permission: "allow" | "ask" | "deny" | "defer" | null;
  reason: string | null;
  updated_input: Record<string, unknown> | null;
  for_model: string[];
  for_user: string[];
  hooks: { handler: string; status: string; problem: string | null }[];
}

export type Notice =
  | { notice: "background"; result: { for_model: string[]; wake: boolean } }
  | { notice: "watched"; outcome: Outcome }
  | { notice: "reloaded"; file: string; refused: string | null };

/** Gives a hook's JSON answer. The signal says that the answer is no longer wanted. */
export type Callback = (event: Event, signal: AbortSignal) => object | Promise<object>;

export interface Options {
  /** For `tenter rpc`, such as `--project DIR` or `--untrusted`. */
  args?: string[];
  env?: NodeJS.ProcessEnv;
  onNotice?: (notice: Notice) => void;
}

type Message =
  | { method: "callback"; id: string; params: { name: string; event: Event } }
  | { method: "cancel"; params: { id: string } }
  | { method: "notice"; params: Notice }
  | { method: undefined; id: number; result?: unknown; error?: { code: number; message: string } };

/** Only a line feed ends a message: JSON strings may hold Unicode's other line separators. */
function onLines(stream: Readable, receive: (line: string) => void): void {
  let unfinished = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    lines.forEach(receive);
  });
}

export class Tenter {
  readonly #child;
  /** Resolves, with the reason, once no more answers can come. */
  readonly #ended: Promise<Error>;
  readonly #waiting = new Map<number, (result: unknown, error?: Error) => void>();
  readonly #callbacks = new Map<string, Callback>();
  readonly #running = new Map<string, AbortController>();
  #lastId = 0;
  #gone?: Error;

  constructor({ args = [], env, onNotice }: Options = {}) {
    this.#child = spawn("tenter", ["rpc", ...args], { env, stdio: ["pipe", "pipe", "inherit"] });
    // A write fails only when the child has gone, which is reported below.
    this.#child.stdin.on("error", () => undefined);
    this.#ended = new Promise((resolve) => {
      this.#child.on("error", resolve);
      this.#child.on("close", (code, signal) =>
        resolve(new Error(`tenter has ended: ${code ?? signal}`)),
      );
    });
    void this.#ended.then((reason) => {
      this.#gone = reason;
      this.#waiting.forEach((settle) => settle(undefined, reason));
    });
    onLines(this.#child.stdout, (line) => {
      const message = JSON.parse(line) as Message;
      if (message.method === "callback") void this.#answer(message.id, message.params);
      else if (message.method === "cancel") this.#running.get(message.params.id)?.abort();
      else if (message.method === "notice") onNotice?.(message.params);
      else {
        const error = message.error && new Error(message.error.message, { cause: message.error });
        this.#waiting.get(message.id)?.(message.result, error);
      }
    });
  }

  /** Runs an event's hooks. Aborting ends them. A rejection is never permission. */
  dispatch(event: Event, signal?: AbortSignal): Promise<Outcome> {
    return this.request("dispatch", { event }, signal) as Promise<Outcome>;
  }

  /** Adds a hook of the host's own. `timeout` is in seconds. */
  async addCallback(
    hook: {
      event: string;
      name: string;
      matcher?: string;
      timeout?: number;
      block_on_failure?: boolean;
    },
    callback: Callback,
  ): Promise<void> {
    if (this.#callbacks.has(hook.name)) throw new Error(`there is a callback named ${hook.name}`);
    this.#callbacks.set(hook.name, callback);
    await this.request("add_callback", hook);
  }

  /** Calls any method. */
  async request(method: string, params: object, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    if (this.#gone) throw this.#gone;
    const id = ++this.#lastId;
    const cancel = () => this.#send({ method: "cancel", params: { id } });
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(id, (result, error) => (error ? reject(error) : resolve(result)));
        this.#send({ id, method, params });
      });
    } finally {
      this.#waiting.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** Ends every hook, and waits until the engine has gone. */
  async close(): Promise<void> {
    this.#send({ method: "shutdown" });
    await this.#ended;
  }

  async #answer(id: string, { name, event }: { name: string; event: Event }): Promise<void> {
    const controller = new AbortController();
    this.#running.set(id, controller);
    try {
      this.#send({
        id,
        result: (await this.#callbacks.get(name)?.(event, controller.signal)) ?? {},
      });
    } catch (error) {
      this.#send({ id, error: { code: -32000, message: String(error) } });
    } finally {
      this.#running.delete(id);
    }
  }

  #send(message: object): void {
    this.#child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  }
}
