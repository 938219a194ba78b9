// What the page and its worker say to each other. `worker/requests.py` and `worker/outputs.py` are the other end.

export type Status = "unsolved" | "started" | "solved";
export type Mark = { line: number; text: string; isSuspect: boolean };
export type Cell = { text: string; answer?: string; is_scratch?: boolean };

export type Request =
  | { action: "prepare" }
  | { action: "check" | "profile"; name: string; text: string }
  | { action: "draw"; name: string; text: string; view: string; case: number }
  | { action: "run"; cells: Cell[]; index: number }
  | { action: "change"; key: string; index: number; value: string | number | null };

export type Picture = {
  kind: "picture";
  format: "svg" | "png";
  data: string; // SVG as it is, and PNG in base64
  alt: string;
  width?: number;
  height?: number;
};

export type Control = { label: string; disabled: boolean } & (
  | { kind: "play"; interval: number }
  | { kind: "button"; tooltip: string }
  | { kind: "text"; value: string; placeholder: string }
  | { kind: "choice"; value: number; options: string[] }
  | { kind: "range" | "number"; value: number; min: number; max: number }
);

export type Controls = {
  kind: "controls";
  key: string;
  rows: Control[][];
  complaint: string;
  picture: Picture;
};
export type Verdict = { kind: "verdict"; text: string; status: Status; marks: Mark[]; hasRun: boolean };

export type Output =
  | { kind: "text"; text: string }
  | { kind: "error"; text: string; marks: Mark[] }
  | { kind: "cases"; cases: string[] }
  | Verdict
  | Picture
  | Controls;

export type FromWorker =
  | { kind: "loading"; bytes: number }
  | { kind: "ready" }
  | { kind: "output"; output: Output }
  | { kind: "done" }
  | { kind: "failed"; reason: string };

export type Task = {
  name: string;
  title: string;
  path: string;
  kernel: string;
  isPuzzle: boolean;
  isHost: boolean;
};

declare global {
  /** The build puts this in. */
  const COURSE: { tasks: Task[]; views: string[]; worker: string; downloadBytes: number };
}
