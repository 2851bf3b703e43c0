#!/usr/bin/env node
// Starts the native program that npm installed for this platform, and ends as it does.
"use strict";

const { spawn } = require("node:child_process");

const PACKAGE = `tenter-${process.platform}-${process.arch}`;
const PROGRAM = process.platform === "win32" ? "tenter.exe" : "tenter";
/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/**
 * @param {string} problem
 * @returns {never}
 */
function fail(problem) {
  console.error(`error: ${problem}`);
  process.exit(2);
}

function findProgram() {
  try {
    return require.resolve(`${PACKAGE}/bin/${PROGRAM}`);
  } catch {
    return fail(
      `${PACKAGE} is not installed. Install tenter again without --omit=optional. If there is ` +
        "no such package, Tenter must be built from its source on this platform.",
    );
  }
}

const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start Tenter: ${error.message}`));

for (const signal of SIGNALS) {
  process.on(signal, () => {
    // On Windows the console has already told the child, and `kill` would give it no time to end
    // its hooks.
    if (process.platform !== "win32") child.kill(signal);
  });
}

child.on("exit", (status, signal) => {
  if (signal === null) process.exit(status);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
