// The menu's part: how far the student has come, and their work as files.

import { button, element, row } from "./dom";
import { downloadAll, load } from "./files";
import { read, watch } from "./storage";

export function menu(place: HTMLElement): void {
  const puzzles = COURSE.tasks.filter((task) => task.isPuzzle);
  const count = element("span");
  const bar = element("progress", { max: puzzles.length, ariaLabel: "Puzzles solved" });
  const report = element("p", { role: "status" });
  const picker = element("input", { type: "file", accept: ".zip,.py", multiple: true, hidden: true });
  picker.onchange = async () => {
    const reports = [];
    for (const file of picker.files ?? []) reports.push(await load(file));
    report.textContent = reports.join(" ");
    picker.value = ""; // or the same file could not be chosen again
  };
  const buttons = [button("Download", downloadAll), button("Load…", () => picker.click())];
  place.append(count, bar, row(...buttons), picker, report);

  const links = [...document.querySelectorAll<HTMLElement>(".sidebar-tree a")];
  watch(undefined, () => {
    const statuses = new Map(puzzles.map((task) => [task.title, read(task.path).status]));
    bar.value = [...statuses.values()].filter((status) => status === "solved").length;
    count.textContent = `${bar.value} of ${puzzles.length} puzzles solved`;
    for (const link of links) link.dataset.status = statuses.get(link.textContent ?? "") ?? "";
  });
}
