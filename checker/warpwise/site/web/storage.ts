// Keeps the student's work in `localStorage`. Each answer has a key of its own, so tabs that are at work on
// different ones cannot undo each other. A tab types only over its own text: any other is kept.

import { element } from "./dom";
import type { Status } from "./protocol";

const VERSION = 1;
const PREFIX = "warpwise:";

export type Version = { text: string; time: string };
export type Work = { text?: string; status?: Status; since?: string; time: string; earlier: Version[] };

class NewerFormat extends Error {}

const unsaved = new Map<string, Work>(); // what the browser has refused so far
const own = new Map<string, string | undefined>(); // the text that this tab began with, or last typed
const listeners: ((path: string) => void)[] = [];
export const storageNotice = element("div", { className: "ww-warning", role: "alert", hidden: true });

const now = () => new Date().toISOString().replace(/\.\d+Z$/, "+00:00");

function isWork(value: Partial<Work> | null): value is Work {
  const hasVersions =
    Array.isArray(value?.earlier) && value.earlier.every((each) => typeof each?.text === "string");
  return hasVersions && typeof value?.time === "string" && typeof (value.text ?? "") === "string";
}

/** Throws if the storage is off, or has a later format. */
function stored(path: string): Work {
  const json = localStorage.getItem(PREFIX + path);
  if (json === null) return { time: now(), earlier: [] };
  let value: (Partial<Work> & { version?: number }) | null = null;
  try {
    value = JSON.parse(json);
  } catch {}
  if ((value?.version ?? 0) > VERSION) throw new NewerFormat();
  // What is damaged is still offered, since the student may make something of it.
  return isWork(value) ? value : { time: now(), earlier: [{ text: json, time: now() }] };
}

function complain(error: unknown): void {
  const advice = "Your work lasts only while this page is open, so download it before you leave.";
  storageNotice.hidden = false;
  if (error instanceof NewerFormat) {
    storageNotice.textContent =
      "A newer edition of this book has saved work here, so your changes to that work are not saved. " +
      "Download them, and reload the page.";
  } else if (error instanceof DOMException && error.name === "QuotaExceededError") {
    storageNotice.textContent = `This browser's storage is full. ${advice}`;
  } else {
    storageNotice.textContent = `This browser's storage is turned off. ${advice}`;
  }
}

export function read(path: string): Work {
  try {
    return unsaved.get(path) ?? stored(path);
  } catch (error) {
    complain(error);
    return { time: now(), earlier: [] };
  }
}

export function allPaths(): string[] {
  let keys: string[] = [];
  try {
    keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  } catch (error) {
    complain(error);
  }
  return [...new Set([...keys.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()])].sort();
}

function keeping(work: Work, versions: { text?: string; time: string }[]): Work {
  const earlier = [...work.earlier];
  for (const { text, time } of versions) {
    if (text && !earlier.some((each) => each.text === text)) earlier.push({ text, time });
  }
  return { ...work, earlier };
}

function write(path: string, work: Work): void {
  const waiting = new Set(unsaved.keys());
  unsaved.set(path, { ...work, time: now() });
  for (const [each, latest] of unsaved) {
    try {
      // While a save has been waiting, another tab may have made one.
      const there = stored(each);
      const merged = waiting.has(each) ? keeping(latest, [...there.earlier, there]) : latest;
      localStorage.setItem(PREFIX + each, JSON.stringify({ ...merged, version: VERSION }));
      unsaved.delete(each);
    } catch (error) {
      complain(error);
    }
  }
  if (waiting.size && !unsaved.size) storageNotice.hidden = true;
  tellAll(path);
}

function tellAll(path = ""): void {
  for (const listener of listeners) listener(path);
}

/** The text for an editor, or nothing if that is to have its original. */
export function textToShow(path: string): string | undefined {
  const { text } = read(path);
  if (!own.has(path)) own.set(path, text);
  return text;
}

/** As it is typed. */
export function saveText(path: string, text: string): void {
  const work = read(path);
  const isFromElsewhere = work.text !== own.get(path); // from another tab, or from a file
  own.set(path, text);
  write(path, { ...(isFromElsewhere ? keeping(work, [work]) : work), text });
}

/** With no text, it goes back to the original, and so does its progress. */
export function replaceText(path: string, text?: string): void {
  const work = read(path);
  if (text === undefined)
    write(path, { ...keeping(work, [work]), text, status: undefined, since: undefined });
  else if (text !== work.text) write(path, { ...keeping(work, [work]), text });
}

/** A puzzle stays solved until it is reset. An answer that has passed is kept, whatever is typed later. */
export function saveStatus(path: string, status: Status, text?: string, since = now()): void {
  const work = read(path);
  if (work.text === undefined) return; // It was reset while it was being checked.
  const progress = status === work.status ? {} : { status, since };
  if (status === "solved") write(path, { ...keeping(work, [{ text, time: now() }]), ...progress });
  else if (status === "started" && work.status !== "solved") write(path, { ...work, ...progress });
}

/** Calls back at once, and whenever this tab or another changes that work. With no path, any work. */
export function watch(path: string | undefined, listener: () => void): void {
  listeners.push((changed) => (!path || !changed || changed === path) && listener());
  listener();
}

addEventListener(
  "storage",
  (event) => event.key?.startsWith(PREFIX) && tellAll(event.key.slice(PREFIX.length)),
);
addEventListener("pageshow", (event) => event.persisted && tellAll());
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
