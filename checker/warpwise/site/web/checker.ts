// The page's side of the worker. Jobs wait their turn, and one that has to stop takes the worker with it:
// without special headers from the host, a busy worker cannot be told anything.

import { element } from "./dom";
import type { FromWorker, Output, Request } from "./protocol";

const MOST_SECONDS = 120;
const MEGABYTE = 1e6;

export type Job = {
  request: Request;
  onOutput: (output: Output) => void;
  onStart: () => void;
  onEnd: () => void;
};

const queue: Job[] = [];
let worker: Worker | undefined;
let isReady = false;
let running: Job | undefined;
let timer: number | undefined;

const words = element("span");
const bar = element("progress", { max: COURSE.downloadBytes, value: 0, ariaLabel: "Loading the checker" });
export const loadingNotice = element("div", { className: "ww-loading", hidden: true }, words, bar);

export function startWorker(): void {
  if (worker) return;
  if (location.protocol === "file:") {
    fail("a browser runs it only from a server. In the site's folder, run: python -m http.server");
    return;
  }
  worker = new Worker(new URL(COURSE.worker, import.meta.url), { type: "module" });
  worker.onmessage = (event: MessageEvent<FromWorker>) => hear(event.data);
  worker.onerror = (event) => fail(event.message ?? "its script did not load");
  showLoading(0);
}

export function submit(job: Job): void {
  queue.push(job);
  startWorker();
  next();
}

export function stop(job: Job, why: string): void {
  if (job === running) {
    endWorker();
    startWorker();
  } else if (queue.includes(job)) {
    queue.splice(queue.indexOf(job), 1);
  } else {
    return;
  }
  abandon(job, why);
}

function hear(message: FromWorker): void {
  if (message.kind === "loading") {
    showLoading(message.bytes);
  } else if (message.kind === "ready") {
    isReady = loadingNotice.hidden = true;
    const nothing = () => {};
    // What pictures need is imported now, unless someone is waiting.
    queue.push({ request: { action: "prepare" }, onOutput: nothing, onStart: nothing, onEnd: nothing });
    next();
  } else if (message.kind === "output") {
    running?.onOutput(message.output);
  } else if (message.kind === "done") {
    const job = running;
    running = undefined;
    window.clearTimeout(timer);
    job?.onEnd();
    next();
  } else {
    fail(message.reason);
  }
}

function next(): void {
  const job = isReady && !running ? queue.shift() : undefined;
  if (!job) return;
  running = job;
  const why = `Stopped, since it was still running after ${MOST_SECONDS} seconds. Does each loop come to an end?`;
  timer = window.setTimeout(() => stop(job, why), 1000 * MOST_SECONDS);
  job.onStart();
  worker?.postMessage(job.request);
}

function showLoading(bytes: number): void {
  const total = COURSE.downloadBytes;
  const share = `${(bytes / MEGABYTE).toFixed(0)} of ${(total / MEGABYTE).toFixed(0)} MB`;
  words.textContent = bytes < total ? `Loading the checker: ${share}` : "Starting the checker…";
  bar.value = bytes;
  bar.hidden = loadingNotice.hidden = false;
}

/** The next job starts a new worker. */
function fail(reason: string): void {
  const why = isReady
    ? `The checker has stopped: ${reason}. That says nothing about your answer.`
    : `The checker could not be loaded: ${reason}. Try again, or reload the page.`;
  const jobs = [...(running ? [running] : []), ...queue.splice(0)];
  words.textContent = why;
  loadingNotice.hidden = isReady;
  bar.hidden = true;
  endWorker();
  for (const job of jobs) abandon(job, why);
}

function endWorker(): void {
  worker?.terminate();
  window.clearTimeout(timer);
  worker = running = undefined;
  isReady = false;
}

function abandon(job: Job, why: string): void {
  job.onOutput({ kind: "error", text: why, marks: [] });
  job.onEnd();
}
