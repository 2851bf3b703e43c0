// Notes the errors of programming that a hook's own code throws, whether or not it catches them.
const { writeFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { fileURLToPath } = require("node:url");

const MISTAKE = /^(TypeError|ReferenceError|SyntaxError|RangeError|Error: Cannot find module)/;
const files = new Map();
const session = new Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => files.set(params.scriptId, params.url));
session.on("Debugger.paused", ({ params }) => {
  const error = params.data?.description?.split("\n")[0] ?? "";
  const places = params.callFrames.map((frame) => frame.location);
  const place = places.find(({ scriptId }) => files.get(scriptId)?.startsWith("file:"));
  const url = place && files.get(place.scriptId);
  if (url && !url.includes("/node_modules/") && MISTAKE.test(error)) {
    const note = `${fileURLToPath(url)}:${place.lineNumber + 1}\n\n${error}`;
    writeFileSync(`${process.env.TENTER_FAILURES}/${process.pid}-caught.failure`, note);
  }
  session.post("Debugger.resume");
});
session.post("Debugger.enable");
session.post("Debugger.setPauseOnExceptions", { state: "all" });
