// A puzzle: its editor, its verdict, and the picture of what the answer did.

import { Choices } from "./choices";
import { button, element, gap, row } from "./dom";
import { fileStem, offer } from "./files";
import { editable } from "./listing";
import { Outputs, outputsOf } from "./outputs";
import type { Cell, Request, Task } from "./protocol";
import { Runner } from "./runner";
import { saveStatus } from "./storage";

export function puzzle(block: HTMLElement, task: Task): () => Cell {
  const { editor, path, tools, showsOutputOf } = editable(block, `Your answer to ${task.title}`, check);
  const runner = new Runner();
  const verdict = outputsOf(block);
  const picture = new Outputs(element("div", { className: "ww-outputs ww-view" }));
  const choices = new Choices(task.isHost, draw);
  let checked = { name: task.name, text: "" }; // Pictures are of this, whatever has been typed since.

  const download = button("Download", () => offer(`${fileStem(task)}.py`, `${editor.text}\n`));
  const steps = button("Step through", () => {
    choices.chooseSteps();
    draw();
  });
  const profile = button("Profile", () => show({ action: "profile", ...checked }, "Profiling…"));
  const actions = row(button("Check", check, "ww-main"), runner.element, gap(), ...tools, download);
  const views = row(steps, profile, ...choices.elements);
  views.hidden = true;
  block.append(actions, verdict.element, views, picture.element);

  async function check(): Promise<void> {
    const answer = { name: task.name, text: editor.text };
    let hasRun = false;
    views.inert = true; // A picture would overtake the check.
    verdict.renew();
    picture.renew();
    const isLatest = await runner.run({ action: "check", ...answer }, "Checking…", (output) => {
      verdict.add(output);
      if (output.kind !== "verdict") return;
      hasRun = output.hasRun;
      if (hasRun) verdict.note("Simulated in your browser, and not compiled.");
      showsOutputOf(answer.text, output.marks);
      saveStatus(path, output.status, answer.text);
    });
    if (!isLatest) return;
    checked = answer;
    Object.assign(views, { hidden: !hasRun, inert: false });
    choices.clear();
    if (hasRun) draw();
    else picture.finish();
  }

  function draw(): void {
    show({ action: "draw", ...checked, ...choices.options() }, "Drawing…");
  }

  async function show(request: Request, doing: string): Promise<void> {
    picture.renew();
    const isLatest = await runner.run(request, doing, (output) => {
      if (output.kind === "cases") choices.setCases(output.cases);
      picture.add(output);
    });
    if (isLatest) picture.finish();
  }

  return () => ({ text: editor.text, answer: task.name });
}
