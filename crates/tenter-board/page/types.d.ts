// The JSON that the board sends and takes. Every string in it is untrusted.

export type State = "thinking" | "tool" | "permission" | "question" | "done" | "error" | "idle";

/** Whom a tile or a story is about. */
export interface Subject {
  story: string;
  id: string;
  agent: string;
  name: string;
  cwd: string;
  host: string | null;
  demo: boolean;
}

export interface Session extends Subject {
  key: string;
  state: State;
  words: string;
  tool: string | null;
  pane: string | null;
  adapter: boolean;
  subagents: number;
  since: number;
  ends_in_question: boolean;
}

export interface Question {
  question: string;
  header: string;
  multiple: boolean;
  options: { label: string; description: string; preview: string }[];
}

/** One step in building Markdown's elements. */
export type Step =
  | { open: keyof HTMLElementTagNameMap }
  | { count: number }
  | { close: null }
  | { text: string }
  | { aside: string };

/**
 * Consecutive lines that change in the same way. In a changed line, every second piece is marked.
 */
export type Run =
  | { kind: "kept"; lines: string[] }
  | { kind: "skipped"; count: number }
  | { kind: "spacing"; lines: [string, string][] }
  | { kind: "changed"; removed: string[][]; added: string[][] }
  | { kind: "heading"; text: string; starts: [number, number] | null };

export interface FileChange {
  path: string;
  action: "create" | "replace" | "write" | "edit" | "delete";
  moved_to: string | null;
  remarks: string[];
  is_whole: boolean;
  is_from_disk: boolean;
  runs: Run[];
}

export interface Why {
  because: string;
  hooks: string[];
  parts: { command: string; is_allowed: boolean | null }[];
}

export type Content =
  | { kind: "command"; command: string }
  | { kind: "files"; files: FileChange[] }
  | { kind: "plan"; plan: string }
  | { kind: "text"; text: string }
  | { kind: "questions"; questions: Question[] };

export interface Choice {
  options: number[];
  text?: string;
}

export type Answer =
  | { kind: "allow" | "always" }
  | { kind: "deny"; reason?: string }
  | { kind: "answers"; answers: Choice[] };

export interface Request {
  id: string;
  session: string;
  digest: string;
  at: number;
  status: "open" | "sent" | "watch";
  tool: string;
  subagent: string | null;
  prompt: string | null;
  branch: string | null;
  why: Why | null;
  content: Content;
  markdown: Step[];
  details: { name: string; value: string }[];
  can_allow: boolean;
  always: string | null;
  releasable: boolean;
  expires_at: number | null;
  note: string | null;
  sent: { decision: Answer["kind"]; device: string } | null;
}

export type Ending = "finished" | "question" | "failed";

export interface Story extends Subject {
  latest: number;
  at: number | null;
  prompt: string | null;
  ending: { kind: Ending; at: number; text: string } | null;
  is_news: boolean;
}

export interface Entry {
  id: number;
  at: number;
  kind: Ending | "started" | "prompt" | "call" | "message" | "warning" | "ended";
  text: string;
  markdown?: Step[];
  tool?: string;
  subagent?: string;
  outcome: string | null;
  error: string | null;
  verdict: string | null;
  device: string | null;
  note: string | null;
}

export interface Update {
  full: boolean;
  now: number;
  order: string[];
  open: string[];
  sessions: Session[];
  requests: Request[];
  versions: { history: number; news: number; decisions: number; pairings: number };
}

export interface Device {
  id: string;
  name: string;
  kind: "device" | "adapter";
  last_seen_at: number | null;
}

export interface Decision {
  id: number;
  session: string;
  name: string;
  story: string;
  at: number;
  device: string;
  project: string;
  tool: string;
  summary: string;
  decision: string;
  detail: string;
}

export interface Face {
  role: string;
  title: string;
  lines: string[];
  state: State | null;
  progress: number;
}

export interface PadScreen {
  scene: number;
  keys: Face[];
  passing: boolean;
}

export interface Tab {
  /** The screen that it opens. */
  id: string;
  title: string;
  /** The name of an icon in `dom.js`. */
  symbol: string;
}

export interface Screen {
  /** The tab that it belongs to. */
  tab: string;
  /** Fills `root`, given the rest of the address. Returns a function to call when it is left. */
  mount(root: HTMLElement, ...about: string[]): (() => void) | void;
}
