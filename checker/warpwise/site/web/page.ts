// Brings a page to life. Without this it can still be read, with every picture and output.

import { loadingNotice, startWorker } from "./checker";
import { element } from "./dom";
import { example, question } from "./examples";
import { menu } from "./menu";
import { enlargeable } from "./pictures";
import type { Cell } from "./protocol";
import { puzzle } from "./puzzle";
import { storageNotice } from "./storage";

const blocks = document.querySelectorAll<HTMLElement>(".ww-block");
if (blocks.length) startWorker();
document.body.append(element("div", { className: "ww-notices" }, storageNotice, loadingNotice));
document.querySelectorAll<HTMLElement>(".ww-work").forEach(menu);
document.querySelectorAll<HTMLElement>(".ww-picture").forEach(enlargeable);

const cells: (() => Cell)[] = [];
for (const block of blocks) {
  const task = COURSE.tasks.find((each) => each.path === block.dataset.path);
  if (task) cells.push(puzzle(block, task));
  else if (block.dataset.kind === "question") question(block);
  else cells.push(example(block, () => cells.map((cell) => cell()), cells.length));
}
// The editors have moved whatever the address points to.
document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
