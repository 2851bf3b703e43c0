// Parts of Node's own library, loaded ahead.
"use strict";

const { BuiltinModule } = require("./internals.cjs");

// Loading these reads nothing that can change, and does nothing that can be seen. The streams
// themselves are left for the hook to open, since opening one changes its blocking mode.
const INERT = new RegExp(
  "^(assert|async_hooks|buffer|child_process|crypto|events|fs|fs/promises|http|https|module|net|os" +
    "|path|path/posix|path/win32|perf_hooks|querystring|readline|readline/promises|stream" +
    "|stream/promises|string_decoder|timers|timers/promises|tls|tty|url|util|v8|vm|worker_threads|zlib" +
    "|internal/(modules/esm/(?!worker|hooks)|fs/|streams/|readline/|process/esm_loader" +
    "|deps/cjs-module-lexer/lexer|abort_controller|encoding|blob|util/colors|tty).*)$",
);
// A first standby has learned nothing, and nearly every hook uses these.
const USUAL = ["net", "stream", "os", "child_process"];

/**
 * @param {string[]} learned The modules that the hook used before.
 * @param {(kind: string, subject: string) => void} note
 */
exports.prepare = (learned, note) => {
  const ids = learned.length > 0 ? learned : USUAL;
  for (const id of ids.filter((id) => INERT.test(id))) {
    BuiltinModule.map.get(id)?.compileForInternalLoader();
  }
  // Each use of a module, by the hook or by Node for it, reads this flag first.
  for (const [id, module] of BuiltinModule.map) {
    if (!INERT.test(id)) continue;
    let isLoaded = module.loaded;
    const settle = () =>
      Object.defineProperty(module, "loaded", { value: isLoaded, writable: true });
    if (isLoaded && !(ids === USUAL && ids.includes(id))) continue;
    Object.defineProperty(module, "loaded", {
      configurable: true,
      get() {
        settle();
        note("builtin", id);
        return isLoaded;
      },
      set(value) {
        isLoaded = value;
        settle();
      },
    });
  }
};
