// What the routes under /api/tasks give. Times are RFC 3339.

import type { Step } from "./types.js";

export type RunStatus =
  | "queued"
  | "running"
  | "waiting"
  | "succeeded"
  | "failed"
  | "timed_out"
  | "stopped"
  | "interrupted"
  | "skipped";

export interface Run {
  id: number;
  status: RunStatus;
  trigger: "schedule" | "catch_up" | "manual";
  due: string;
  until: string | null;
  times: number | null;
  started_at: string | null;
  ended_at: string | null;
  reason: string | null;
  markdown: Step[] | null;
  session_id: string | null;
  cost_usd: number | null;
  worktree: { path: string; kept: string | null } | null;
}

export interface Task {
  name: string;
  description: string;
  schedule: string;
  paused: boolean;
  folder: string;
  permission_mode: string;
  model: string | null;
  worktree: boolean;
  time_limit: string;
  prompt_file: string;
  next_run: string | null;
  last_run: Run | null;
  problem: string | null;
}

export interface Approval {
  id: number;
  rule: string;
  granted_at: string;
  device: string;
}

export interface TaskDetails extends Task {
  prompt: string;
  approvals: Approval[];
}

export interface Damaged {
  name: string;
  problem: string;
}

export interface Listing {
  tasks: Task[];
  damaged: Damaged[];
  left_behind: string[];
  time_zone: string;
}
