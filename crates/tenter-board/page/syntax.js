// Colours for one line of code. They only guide the eye: a line is read by itself, so the inside of
// a long comment or string is coloured as code, and code is never dimmed because of an earlier line.

/** @typedef {{ start: number, end: number, kind: string }} Token */

const LONGEST_LINE = 1000;

const KEYWORDS = `and as assert async await break case catch class const continue def default defer
  del do done elif else end enum esac except export extends fi finally fn for from fun func function
  go if impl implements import in interface is lambda let loop match mod module mut namespace new not
  of or override package pass private protected pub public raise return static struct switch then
  throw trait try type typeof unless unsafe use using val var void when where while with yield`;
const CONSTANTS = "true false null nil undefined True False None self this super";

/** @param {string} words */
function anyOf(words) {
  return String.raw`(?<![.\w-])(?:${words.split(/\s+/).join("|")})\b`;
}

const SLASHES = String.raw`(?<![:\\])//.*|/\*.*?\*/`;
const HASH = String.raw`(?<!\S)#.*`;
const DOUBLE = String.raw`"(?:[^"\\]|\\.)*"`;
const QUOTES = String.raw`${DOUBLE}|'(?:[^'\\]|\\.)*'|\x60[^\x60]*\x60`;

/**
 * @param {string} comment
 * @param {string} string
 * @param {string} keyword
 */
function language(comment, string, keyword = anyOf(KEYWORDS)) {
  const constant = String.raw`\b\d[\w.]*|${anyOf(CONSTANTS)}`;
  const kinds = { comment, keyword, string, constant, callee: String.raw`\b[A-Za-z_]\w*(?=!?\()` };
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern})`);
  return new RegExp(groups.join("|"), "g");
}

const SQL = `select from where insert into values update set delete create alter drop table index join
  on and or not order group by limit primary key references add column`;

/** @type {[RegExp, RegExp][]} By the file's name. */
const LANGUAGES = [
  [
    /\.([cm]?[jt]sx?|c|h|cc|cpp|hpp|cs|go|java|kts?|swift|scala|dart|php|zig|vue|svelte)$/,
    language(SLASHES, QUOTES),
  ],
  // A lone apostrophe begins a lifetime.
  [/\.rs$/, language(SLASHES, String.raw`${DOUBLE}|'\\?.'`)],
  [
    /(\.(pyi?|rb|sh|bash|zsh|fish|pl|r|exs?|nix|tf|ps1)|(docker|make)file)$/,
    language(HASH, QUOTES),
  ],
  [/\.(ya?ml|toml|ini|cfg|conf|env)$/, language(HASH, QUOTES, String.raw`[\w.-]+(?= *(=|:\s|:$))`)],
  [/\.json[c5l]?$/, language(SLASHES, DOUBLE, String.raw`${DOUBLE}(?=\s*:)`)],
  [/\.(css|scss|less)$/, language(SLASHES, QUOTES, String.raw`[\w-]+(?=: )`)],
  [/\.(html?|xml|svg)$/, language("<!--.*?-->", DOUBLE, String.raw`(?<=</?)[\w:-]+`)],
  [/\.sql$/, language("--.*", QUOTES, anyOf(`${SQL} ${SQL.toUpperCase()}`))],
  [/\.(lua|hs)$/, language("--.*", QUOTES)],
];

/**
 * Returns a function that finds the tokens in a line of this file.
 * @param {string} path
 * @returns {(line: string) => Token[]}
 */
export function tokeniser(path) {
  const pattern = LANGUAGES.find(([names]) => names.test(path.toLowerCase()))?.[1];
  return (line) => {
    if (!pattern || line.length > LONGEST_LINE) return [];
    return [...line.matchAll(pattern)].map(({ 0: text, index, groups = {} }) => ({
      start: index,
      end: index + text.length,
      kind: Object.keys(groups).find((kind) => groups[kind] !== undefined) ?? "",
    }));
  };
}
