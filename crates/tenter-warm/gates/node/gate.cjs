// Holds Node before the hook's first instruction, until the event comes.
//
// Node starts with the hook's own command line, and with two more options in front: one loads this
// file, and one lets it reach Node's internal modules. Both are hidden before the hook starts, and
// Node itself then finds and runs the script. `src/standby.rs` describes what is said at the gate.
"use strict";

const startedIn = process.uptime();
const fs = require("node:fs");
/** @type {any} The published types leave out most of what is used here. */
const Module = require("node:module");
const path = require("node:path");
const vm = require("node:vm");
const functions = require("./functions.cjs");
const { BuiltinModule, internalBinding } = require("./internals.cjs");

// On Windows the gate is a pipe that has a name. A worker thread finds neither.
const pipe = process.env.TENTER_WARM_GATE;
delete process.env.TENTER_WARM_GATE;
const GATE = pipe ? fs.openSync(pipe, "r+") : 250;
// Nobody reads the gate until the hook has ended, so it must have room for these.
const MOST_NOTES = 150_000;
const { writeSync } = fs;
const { stringify } = JSON;
let isReady = false;

/** @param {number} length */
function readExactly(length) {
  const bytes = Buffer.alloc(length);
  for (let filled = 0; filled < length;) {
    const count = fs.readSync(GATE, bytes, filled, length - filled, null);
    if (count === 0) throw new Error("the keeper has gone");
    filled += count;
  }
  return bytes.toString();
}

function hideOptions() {
  const first = process.execArgv.findIndex((word) => word === `--require=${__filename}`);
  if (first > 0) process.execArgv.splice(first - 1, 2);
  /** @type {string[]} */
  const preloaded = Reflect.get(process, "_preload_modules");
  if (preloaded?.includes(__filename)) {
    const value = preloaded.filter((name) => name !== __filename);
    Object.defineProperty(process, "_preload_modules", { value });
  }
  const isPublic = (/** @type {string} */ id) => !id.startsWith("internal/");
  const ids = [...BuiltinModule.map.keys()].filter((id) => BuiltinModule.canBeRequiredByUsers(id));
  BuiltinModule.setRealmAllowRequireByUsers(ids.filter(isPublic));
  Module.builtinModules = Object.freeze(Module.builtinModules.filter(isPublic));
  for (const name of Object.keys(require.cache)) delete require.cache[name];
  for (const key of Object.keys(Module._pathCache)) delete Module._pathCache[key];
}

/** Makes the time since Node started that of a cold run. The caller sets `waited`, in seconds. */
function adjustClocks() {
  const clock = { waited: 0 };
  // Marks and measures, which are not loaded yet, read the time from here.
  const timing = require("internal/perf/utils");
  const [realUptime, realNow] = [process.uptime, timing.now];
  timing.now = () => realNow() - clock.waited * 1000;
  process.uptime = function uptime() {
    return realUptime() - clock.waited;
  };
  const [prototype, origin] = [Object.getPrototypeOf(performance), performance.timeOrigin];
  Object.defineProperty(prototype, "timeOrigin", { get: () => origin + clock.waited * 1000 });
  return clock;
}

/**
 * Hooks name their files after their parent's id, which must be the caller's parent's. Some watch it,
 * to end with their parent.
 * @param {number} parent
 */
function showParent(parent) {
  const { _kill } = /** @type {any} */ (process);
  const isGone = () => _kill(parent, 0) === internalBinding("uv").UV_ESRCH;
  Object.defineProperty(process, "ppid", { get: () => (isGone() ? 1 : parent) });
}

/** Gives V8's function for collecting garbage, without the hook's finding it. */
function collector() {
  const { setFlagsFromString } = internalBinding("v8");
  setFlagsFromString("--expose-gc");
  const collect = vm.runInNewContext("gc");
  setFlagsFromString("--no-expose-gc");
  return collect;
}

/** Node has already read the nearest package.json, to load this file. */
function packageFiles() {
  const files = [];
  for (let folder of [process.cwd(), __dirname]) {
    for (let last = ""; folder !== last; last = folder, folder = path.dirname(folder)) {
      files.push(path.join(folder, "package.json"));
    }
  }
  return files;
}

function serve() {
  const lines = readExactly(Number(readExactly(8)))
    .split("\n")
    .filter(Boolean);
  const [interpreter, ...lessons] = lines.map((line) => JSON.parse(line));
  if (fs.realpathSync.native(interpreter) !== process.execPath) {
    throw new Error("it starts another Node");
  }
  const known = new Set(lines);
  let room = 0;
  /** @type {(kind: string, subject: string) => void} */
  const note = (kind, subject) => {
    const line = stringify([kind, subject]);
    if (line.length >= room || known.has(line)) return;
    room -= line.length + 1;
    known.add(line);
    try {
      writeSync(GATE, `${line}\n`);
    } catch {
      // The keeper has gone, or has heard enough.
    }
  };
  /** @param {string} kind */
  const learned = (kind) => lessons.filter(([own]) => own === kind).map(([, subject]) => subject);

  // A warning would be printed later, or not at all, so it is an error.
  const { emitWarning } = process;
  process.emitWarning = (warning) => {
    throw new Error(String(warning));
  };
  const clock = adjustClocks();
  require("./library.cjs").prepare(learned("builtin"), note);
  const sources = require("./compiled.cjs").prepare(learned("script"), learned("module"), note);
  functions.compileAll();
  // The hook should not pay for this garbage. A full collection would drop the patterns.
  const collect = collector();
  collect();
  require("./patterns.cjs").prepare(sources.values());
  functions.optimisePaths();
  process.emitWarning = emitWarning;
  hideOptions();
  // What survives two of these is no longer copied by the next.
  collect({ type: "minor" });
  collect({ type: "minor" });

  const inputs = Buffer.from(`${[...sources.keys(), ...packageFiles()].join("\0")}\0\0`);
  for (let sent = 0; sent < inputs.length;) sent += writeSync(GATE, inputs, sent);
  isReady = true;
  // The add-on waits for the call, and takes the caller's streams. On Windows the caller copies them.
  if (pipe) readExactly(16);
  else process.dlopen({ exports: {} }, path.join(__dirname, "library.node"));
  const parent = Number(readExactly(16));
  if (parent) showParent(parent);
  clock.waited = process.uptime() - startedIn;
  writeSync(GATE, "\0");
  room = MOST_NOTES;
}

// A worker thread inherits the options, and so loads this file too.
if (!internalBinding("worker").isMainThread) {
  hideOptions();
} else {
  try {
    const version = Number.parseInt(process.versions.node);
    if (version < 20 || version > 24) throw new Error("only Node 20 to 24 is known");
    serve();
  } catch (error) {
    // Once it is ready the streams may be the caller's, who will run the hook cold.
    if (!isReady) writeSync(2, error instanceof Error ? error.message : String(error));
    Reflect.get(process, "reallyExit")(1);
  }
}
