// The student's work as files, laid out as in a copy of the course, and the way back.

import { strToU8, unzipSync, zipSync } from "fflate";
import { element } from "./dom";
import type { Status, Task } from "./protocol";
import { allPaths, read, replaceText, saveStatus } from "./storage";

const PROGRESS = ".warpwise/progress.json";
const PROGRESS_VERSION = 1;
const MOST_ANSWER_BYTES = 1e6;
const MOST_NAMED = 4;
const MOST_ZIP_BYTES = 100e6;
// A zip that has been packed again may have a folder around all this.
const WORK =
  /(?:^|\/)(puzzles\/\w+\/kernel\.py|exercises\/\w+\.(?:py|txt)|examples\/\w+\/\w+\.txt|\.warpwise\/progress\.json)$/;

type Progress = { version: number; puzzles: Record<string, { status?: Status; time: string }> };
const puzzles = COURSE.tasks.filter((task) => task.isPuzzle);

export function offer(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  window.setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function downloadAll(): void {
  const progress: Progress = { version: PROGRESS_VERSION, puzzles: {} };
  for (const task of puzzles) {
    const { status, since, time } = read(task.path);
    if (status) progress.puzzles[task.name] = { status, time: since ?? time };
  }
  const files: Record<string, Uint8Array> = { [PROGRESS]: strToU8(`${JSON.stringify(progress, null, 1)}\n`) };
  for (const path of allPaths()) {
    const { text } = read(path);
    if (text !== undefined) files[path] = strToU8(`${text}\n`);
  }
  offer("warpwise-answers.zip", zipSync(files));
}

/** Resolves with what happened, in words. A file is taken whole or not at all. */
export async function load(file: File): Promise<string> {
  try {
    const texts = file.name.toLowerCase().endsWith(".zip") ? await fromZip(file) : await fromScript(file);
    const progress = progressIn(texts.find(([path]) => path === PROGRESS)?.[1]);
    const answers = texts.filter(([path]) => path !== PROGRESS);
    for (const [path, text] of answers) replaceText(path, text);
    for (const { name, path } of puzzles) {
      const { status = "unsolved", time } = progress.puzzles[name] ?? {};
      saveStatus(path, status, read(path).text, time);
    }
    const titles = answers.map(([path]) => COURSE.tasks.find((task) => task.path === path)?.title ?? path);
    const which = titles.length > MOST_NAMED ? `${titles.length} answers` : titles.join(", ") || "no answers";
    return `Loaded ${which} from ${file.name}. What that replaced is kept among the earlier versions.`;
  } catch (error) {
    return `Nothing was loaded from ${file.name}: ${(error as Error).message}.`;
  }
}

async function fromZip(file: File): Promise<[string, string][]> {
  if (file.size > MOST_ZIP_BYTES) throw new Error("it is larger than 100 MB");
  const files = unzipSync(new Uint8Array(await file.arrayBuffer()), {
    filter: ({ name, originalSize }) => WORK.test(name) && requireSmall(name, originalSize),
  });
  const texts = Object.entries(files).map(([name, bytes]): [string, string] => {
    return [WORK.exec(name)?.[1] ?? "", textOf(name, bytes)];
  });
  if (!texts.length) throw new Error("it holds no answers, such as puzzles/01_map/kernel.py");
  return texts;
}

export const fileStem = (task: Task) => task.title.replace(" ", "_");

/** A script is the answer to each puzzle whose kernel it defines, unless it is named for one of them. */
async function fromScript(file: File): Promise<[string, string][]> {
  if (!file.name.toLowerCase().endsWith(".py")) throw new Error("only .py and .zip files can be loaded");
  requireSmall("it", file.size);
  const text = textOf("it", new Uint8Array(await file.arrayBuffer()));
  const tasks = COURSE.tasks.filter((task) => new RegExp(`^def +${task.kernel}\\b`, "m").test(text));
  if (!tasks.length) throw new Error("it defines no puzzle's kernel");
  const named = tasks.filter((task) => file.name.startsWith(fileStem(task)));
  return (named.length ? named : tasks).map((task) => [task.path, text]);
}

function requireSmall(name: string, bytes: number): true {
  if (bytes > MOST_ANSWER_BYTES) throw new Error(`${name} is larger than 1 MB`);
  return true;
}

function textOf(name: string, bytes: Uint8Array): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  } catch {
    throw new Error(`${name} is not UTF-8 text: save it again with that encoding`);
  }
}

function progressIn(json = `{"version": ${PROGRESS_VERSION}, "puzzles": {}}`): Progress {
  let progress: Progress | undefined;
  try {
    progress = JSON.parse(json);
  } catch {}
  if ((progress?.version ?? 0) > PROGRESS_VERSION) throw new Error("it comes from a newer Warpwise");
  if (!progress?.puzzles) throw new Error(`its ${PROGRESS} is damaged`);
  return progress;
}
