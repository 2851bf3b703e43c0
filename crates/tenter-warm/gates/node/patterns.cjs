// The hook's regular expressions, compiled ahead.
//
// V8 keeps compiled expressions by their text, so the hook's own literals find these. Something that
// only looks like a literal costs a little time here, and changes nothing.
"use strict";

const LITERAL =
  /(?<=[=(,:[!&|?{};>]\s{0,40}|\breturn\s?)\/((?![*/])(?:[^\\/[\n]|\\.|\[(?:[^\\\]\n]|\\.){0,200}\]){1,600})\/([dgimsuvy]*)/g;
const MOST = 1500;

/** @param {Iterable<string>} texts */
exports.prepare = (texts) => {
  const literals = [...texts].flatMap((text) => [...text.matchAll(LITERAL)]);
  for (const [, source, flags] of literals.slice(0, MOST)) {
    try {
      const pattern = new RegExp(source, flags);
      // The first use makes bytecode, and the second machine code.
      pattern.test("a");
      pattern.test("a");
    } catch {
      // It was a division, or part of a string.
    }
  }
  // Clears `RegExp.input` and the like.
  /^/.test("");
};
