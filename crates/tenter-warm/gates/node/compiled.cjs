// The hook's own files, compiled ahead but not run.
//
// Node still finds and reads each file when the hook asks for it. Only compiling is saved, and only
// if the text is the very one that was compiled. Each file is compiled as Node would compile it.
"use strict";

const fs = require("node:fs");
/** @type {any} The published types leave out most of what is used here. */
const Module = require("node:module");
const { fileURLToPath } = require("node:url");
const vm = require("node:vm");
const { internalBinding } = require("./internals.cjs");
const { kIsExecuting } = require("internal/modules/cjs/loader");
const moduleTools = require("internal/modules/esm/utils");

/** @typedef {(kind: string, subject: string) => void} Note */

const { compileFunctionForCJSLoader } = internalBinding("contextify");
const { getCompileCacheDir } = Module;

/** With these on, Node's compiling has effects of its own. */
const mustCompileAfresh = () => process.sourceMapsEnabled || getCompileCacheDir?.() !== undefined;

/**
 * @param {string[]} scripts Paths of CommonJS files.
 * @param {string[]} modules URLs of ES modules.
 * @param {Note} note
 * @returns {Map<string, string>} The files that were read, and their texts.
 */
exports.prepare = (scripts, modules, note) => {
  /** @type {Map<string, string>} */
  const texts = new Map();
  /** @type {(names: string[], toPath: (name: string) => string, compile: (name: string, text: string) => unknown) => Map<string, any>} */
  const compileAll = (names, toPath, compile) => {
    const ready = new Map();
    for (const name of names) {
      try {
        const text = fs.readFileSync(toPath(name), "utf8");
        ready.set(name, { text, compiled: compile(name, text) });
        texts.set(toPath(name), text);
      } catch {
        // Node reports it, if the hook still wants the file.
      }
    }
    return ready;
  };
  const readyScripts = compileAll(scripts, String, (name, text) => {
    // Told that the file may be an ES module, Node gives no function for one, and prints no warning.
    const compiled = compileFunctionForCJSLoader(text, name, false, true).function;
    if (!compiled) throw new Error("it is not CommonJS");
    return compiled;
  });
  const readyModules = compileAll(modules, fileURLToPath, (url, text) =>
    moduleTools.compileSourceTextModule(url, text, true),
  );
  offerScripts(readyScripts, note);
  offerModules(readyModules, note);
  return texts;
};

/**
 * Node's own `_compile` both compiles a file and runs it, so a ready file needs another to run it.
 * That one is given the same name and position, so that every stack trace reads as it would cold.
 * @param {Map<string, {text: string, compiled: Function}>} ready
 * @param {Note} note
 */
function offerScripts(ready, note) {
  const real = Module.prototype._compile;
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, frames) => frames[1];
  const caller = real.call(new Module(""), "return new Error().stack", __filename, "commonjs");
  Error.prepareStackTrace = prepareStackTrace;
  if (prepareStackTrace === undefined) Reflect.deleteProperty(Error, "prepareStackTrace");

  /** Gives the function to call, its `this` and its arguments. */
  const begin = (/** @type {any} */ module, /** @type {any[]} */ ...given) => {
    const [text, filename, format = "commonjs"] = given;
    const file = ready.get(filename);
    ready.delete(filename);
    if (!file || file.text !== text || format !== "commonjs") return [real, module, given];
    // The real one makes `require` and the rest, here for a file that only hands them back.
    const names = Array.from(real.call(module, "return arguments", filename, "commonjs"));
    if (kIsExecuting) module[kIsExecuting] = true;
    return [file.compiled, module.exports, names];
  };
  const end = (/** @type {any} */ module) => kIsExecuting && (module[kIsExecuting] = false);
  const call = `${" ".repeat(caller.getColumnNumber() - 1)}apply(run, self, names)`;
  const text = `"use strict"; return Module.prototype._compile = function(content, filename, format) {
    const [run, self, names] = begin(this, content, filename, format), result =\n${call};
    end(this); return result; }`;
  const position = { filename: caller.getFileName(), lineOffset: caller.getLineNumber() - 3 };
  const make = vm.compileFunction(text, ["Module", "begin", "end", "apply"], position);
  const runReady = make({ prototype: {} }, begin, end, Reflect.apply);
  // V8 names a nameless method in a trace by finding it on the prototype, where a getter now stands.
  if (!real.name) {
    for (const method of [real, runReady])
      Object.defineProperty(method, "name", { value: "_compile" });
  }

  const [wrap, wrapper] = [Module.wrap, Module.wrapper.join()];
  const isWrappedAsUsual = () => Module.wrap === wrap && Module.wrapper.join() === wrapper;
  Object.defineProperty(Module.prototype, "_compile", {
    get() {
      if (typeof this.filename !== "string" || !isWrappedAsUsual()) return real;
      note("script", this.filename);
      return ready.has(this.filename) && !mustCompileAfresh() ? runReady : real;
    },
    set(value) {
      const usual = { value, writable: true, enumerable: true, configurable: true };
      Object.defineProperty(this, "_compile", usual);
    },
  });
}

/**
 * @param {Map<string, {text: string, compiled: any}>} ready
 * @param {Note} note
 */
function offerModules(ready, note) {
  const real = moduleTools.compileSourceTextModule;
  /** @type {(url: string, text: string, loader: unknown, context?: {isMain?: boolean}) => unknown} */
  const compile = (url, text, loader, context) => {
    if (url.startsWith("file:")) note("module", url);
    const file = ready.get(url);
    ready.delete(url);
    if (file && file.text === text && loader && !mustCompileAfresh()) {
      if (context?.isMain) file.compiled.isMain = true;
      return file.compiled;
    }
    // A syntax error's trace must not show this function, nor lose a line to it.
    Error.stackTraceLimit += 1;
    try {
      return real(url, text, loader, context);
    } catch (error) {
      if (error instanceof Error) {
        const lines = error.stack?.split("\n").filter((line) => !line.includes(__filename));
        error.stack = lines?.join("\n");
      }
      throw error;
    } finally {
      Error.stackTraceLimit -= 1;
    }
  };
  moduleTools.compileSourceTextModule = compile;
}
