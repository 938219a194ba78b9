// A lesson's example or exercise, which can be edited and run; and a question, which is answered by a choice.

import { button, gap, row } from "./dom";
import { editable } from "./listing";
import { type Outputs, outputsOf } from "./outputs";
import type { Cell, Mark, Request } from "./protocol";
import { Runner } from "./runner";
import { saveText, textToShow, watch } from "./storage";

/** Resolves with the lines that have failed. */
async function run(runner: Runner, outputs: Outputs, request: Request): Promise<Mark[]> {
  const marks: Mark[] = [];
  outputs.renew();
  const isLatest = await runner.run(request, "Running…", (output) => {
    if (output.kind === "error") marks.push(...output.marks);
    outputs.add(output);
  });
  if (!isLatest) return [];
  outputs.finish();
  if (!outputs.element.hasChildNodes()) outputs.note("It has run, and shows nothing.");
  return marks;
}

/** `page` gives all the page's cells as they now stand, of which this one is at `index`. */
export function example(block: HTMLElement, page: () => Cell[], index: number): () => Cell {
  const { kind } = block.dataset;
  const isExercise = kind === "exercise";
  const { editor, tools, showsOutputOf } = editable(block, isExercise ? "Your answer" : "An example", go);
  const runner = new Runner();
  const outputs = outputsOf(block);
  const main = isExercise ? button("Check", go, "ww-main") : button("Run", go);
  block.append(row(main, runner.element, gap(), ...tools), outputs.element);

  async function go(): Promise<void> {
    const [cells, text] = [page(), editor.text];
    cells[index] = { text, is_scratch: kind === "scratch" };
    showsOutputOf(text, []);
    const marks = await run(runner, outputs, { action: "run", cells, index });
    if (marks.length) showsOutputOf(text, marks);
  }

  // What a student has tried out or answered is not to change the examples below.
  return () => ({ text: kind === "example" ? editor.text : "" });
}

export function question(block: HTMLElement): void {
  const { name, path = "" } = block.dataset;
  const choices = [...block.querySelectorAll("input")];
  const runner = new Runner();
  const outputs = outputsOf(block);
  const check = button("Check", go, "ww-main");
  block.append(row(check, runner.element), outputs.element);
  let checked: string | undefined; // the letter that the output is about
  for (const choice of choices) choice.onchange = () => saveText(path, choice.value);
  watch(path, () => {
    const letter = textToShow(path)?.trim();
    for (const choice of choices) choice.checked = choice.value === letter;
    outputs.element.hidden = letter !== checked;
    check.disabled = !choices.some((choice) => choice.checked);
  });

  function go(): void {
    checked = choices.find((choice) => choice.checked)?.value;
    outputs.element.replaceChildren();
    outputs.element.hidden = false;
    const given = [name, checked].map((each) => JSON.stringify(each));
    const text = `from warpwise.exercises import check_exercise\ncheck_exercise(${given.join(", ")})`;
    run(runner, outputs, { action: "run", cells: [{ text }], index: 0 });
  }
}
