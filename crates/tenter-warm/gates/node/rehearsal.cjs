// Runs the functions of Node's that nearly every hook calls, on nothing that matters.
//
// They are loaded with Node itself, and V8 compiles each at its first call.
"use strict";

const { Console } = require("node:console");
const fs = require("node:fs");
const path = require("node:path");
const { Writable } = require("node:stream");

exports.run = () => {
  // This never finishes a write, so it leaves no work for the event loop.
  const nowhere = new Writable({ write() {} });
  new Console(nowhere).log("a", "b");
  const ignore = () => {};
  nowhere.once("a", ignore).prependListener("a", ignore).emit("a");
  nowhere.removeAllListeners("a");

  for (const step of [path.basename, path.extname, path.normalize, path.parse]) step(__filename);
  path.relative(__dirname, __filename);
  for (const look of [fs.existsSync, fs.lstatSync, fs.statSync]) look(__filename);
  fs.realpathSync(__filename);
  fs.readdirSync(__dirname);
  Buffer.concat([fs.readFileSync(__filename), Buffer.from("a")]).toString();
  new Date().toISOString();
};
