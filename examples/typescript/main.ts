// Asks a project's hooks, and one of our own, about three tool calls.

import { Tenter } from "./tenter.js";

const tenter = new Tenter({
  args: process.argv.slice(2),
  onNotice(notice) {
    if (notice.notice === "background") console.log("later:", ...notice.result.for_model);
  },
});
try {
  await tenter.addCallback({ event: "PreToolUse", name: "offline", matcher: "WebSearch" }, () => ({
    decision: "block",
    reason: "This agent stays offline.",
  }));
  for (const [tool_name, tool_input] of [
    ["Bash", { command: "ls" }],
    ["Bash", { command: "make deploy" }],
    ["WebSearch", { query: "tenter hooks" }],
  ] as const) {
    const event = { hook_event_name: "PreToolUse", tool_name, tool_input };
    const outcome = await tenter.dispatch(event, AbortSignal.timeout(30_000));
    console.log(`${tool_name}: ${outcome.permission}`, ...(outcome.reason ? [outcome.reason] : []));
  }
} finally {
  await tenter.close();
}
