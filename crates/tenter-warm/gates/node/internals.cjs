// The two doors to Node's internals that the gate needs.
"use strict";

// Node warns against this module as it loads, and the hook must not print that.
const { emitWarning } = process;
process.emitWarning = () => {};
exports.internalBinding = require("internal/test/binding").internalBinding;
process.emitWarning = emitWarning;
// It also leaves these two behind.
for (const name of ["internalBinding", "primordials"]) Reflect.deleteProperty(globalThis, name);

exports.BuiltinModule = require("internal/modules/helpers").loadBuiltinModule("fs").constructor;
