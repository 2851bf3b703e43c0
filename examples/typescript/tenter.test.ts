import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";

import { Tenter, type Notice } from "./tenter.js";

const bash = (command: string) => ({
  hook_event_name: "PreToolUse",
  tool_name: "Bash",
  tool_input: { command },
});

/** An empty project that is its own home and managed folder. */
function scratch(...hooks: object[]) {
  const root = mkdtempSync(join(tmpdir(), "tenter-"));
  process.on("exit", () => rmSync(root, { recursive: true }));
  const settings = {
    hooks: { PreToolUse: [{ hooks: hooks.map((hook) => ({ type: "command", ...hook })) }] },
  };
  const args = ["--project", root, "--managed-dir", root, "--settings", JSON.stringify(settings)];
  return { root, args, env: { PATH: process.env.PATH, HOME: root } };
}

function start(t: TestContext, ...hooks: object[]) {
  const { root, ...options } = scratch(...hooks);
  const notices: Notice[] = [];
  const tenter = new Tenter({ ...options, onNotice: (notice) => notices.push(notice) });
  t.after(() => tenter.close());
  return { tenter, root, notices };
}

async function until(condition: () => boolean) {
  for (let tries = 0; !condition(); tries++) {
    assert(tries < 2000, "it never happened");
    await setTimeout(10);
  }
}

await test("each dispatch gets its own outcome", async (t) => {
  const { tenter } = start(t, {
    command: "if grep -q 'rm '; then echo 'no\u2028way' >&2; exit 2; fi",
  });
  const [removal, listing] = await Promise.all([
    tenter.dispatch(bash("rm a")),
    tenter.dispatch(bash("ls")),
  ]);
  assert.deepEqual(
    [removal.permission, removal.reason, listing.permission],
    ["deny", "no\u2028way", "allow"],
  );
  await assert.rejects(
    tenter.dispatch({ hook_event_name: "PreToolUse" }),
    /`tool_name` is missing/,
  );
});

await test("a callback that throws has failed, and one that times out blocks", async (t) => {
  const { tenter } = start(t);
  let isAborted = false;
  await tenter.addCallback({ event: "PreToolUse", name: "broken" }, () =>
    Promise.reject(new Error("boom")),
  );
  await tenter.addCallback(
    { event: "PreToolUse", name: "slow", timeout: 0.05 },
    async (_, signal) => {
      await once(signal, "abort");
      isAborted = true;
      return {};
    },
  );
  const { blocked, hooks } = await tenter.dispatch(bash("ls"));
  assert.deepEqual(
    [blocked, hooks[0]?.problem, hooks[1]?.status],
    [true, "Error: boom", "timed_out"],
  );
  await until(() => isAborted);
});

await test("aborting a dispatch ends its hook", async (t) => {
  const { tenter, root } = start(t, { command: "echo $$ > new; mv new pid; exec sleep 300" });
  const controller = new AbortController();
  const outcome = tenter.dispatch(bash("ls"), controller.signal);
  await until(() => existsSync(join(root, "pid")));
  controller.abort();
  await assert.rejects(outcome, /cancelled/);
  const pid = Number(readFileSync(join(root, "pid"), "utf8"));
  await until(() => {
    try {
      return !process.kill(pid, 0);
    } catch {
      return true;
    }
  });
});

await test("a background hook's result comes as a notice", async (t) => {
  const { tenter, notices } = start(t, { command: "echo late >&2; exit 2", asyncRewake: true });
  assert.equal((await tenter.dispatch(bash("ls"))).blocked, false);
  await until(() => notices.length > 0);
  assert(notices[0]?.notice === "background" && notices[0].result.wake);
  assert.match(notices[0].result.for_model.join(), /late/);
});

await test("without an engine, a dispatch is rejected", async () => {
  const { root, args } = scratch();
  const tenter = new Tenter({ args, env: { PATH: root, HOME: root } });
  await assert.rejects(tenter.dispatch(bash("ls")), /ENOENT/);
  await assert.rejects(tenter.dispatch(bash("ls")), /ENOENT/);
});

await test("the example runs", () => {
  const { args, env } = scratch();
  const printed = execFileSync(process.execPath, [join(import.meta.dirname, "main.js"), ...args], {
    env,
  });
  assert.equal(
    String(printed),
    "Bash: allow\nBash: ask\nWebSearch: deny This agent stays offline.\n",
  );
});
