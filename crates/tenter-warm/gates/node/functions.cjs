// Every function of the scripts that V8 has so far, compiled ahead.
//
// V8 compiles a function at its first call. Its flag against that loses the names that functions have
// in stack traces. But a debugger that asks where a script could stop has it all compiled, as usual.
"use strict";

const path = require("node:path");

const ROUNDS = 300;

exports.compileAll = () => {
  if (!process.features.inspector) return;
  const session = new (require("node:inspector").Session)();
  /** @type {string[]} */
  const scripts = [];
  session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params.scriptId));
  // On its own thread, a session does each of these before it returns.
  session.connect();
  session.post("Debugger.enable");
  for (const scriptId of scripts) {
    session.post("Debugger.getPossibleBreakpoints", { start: { scriptId, lineNumber: 0 } });
  }
  session.post("Debugger.disable");
  session.disconnect();
};

/**
 * Loading a few files makes Node's work on paths hot enough to be optimised, and Node would wait for
 * that before it exits. So it is made hot now.
 */
exports.optimisePaths = () => {
  for (let round = 0; round < ROUNDS; round++) {
    path.resolve(__dirname, "./a/../b.js");
    path.join(__dirname, "..", `c${round}/`);
  }
};
