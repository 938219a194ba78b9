// The options of a puzzle's picture: those of `show`, as fields.

import { element, labelled, setOptions } from "./dom";

const USUAL = "usual";
const STEPS = "steps";

export class Choices {
  private readonly view = element("select");
  private readonly case = element("select");
  private readonly typed = {
    launch: element("input", { type: "number", min: "1" }),
    block: element("input", { size: 3 }),
    thread: element("input", { size: 3, title: "A number, or x,y" }),
    cell: element("input", { size: 9, placeholder: "out[2]" }),
  };
  private readonly ofStills: HTMLElement[]; // The stepper has controls of its own for these.
  readonly elements: HTMLElement[];

  constructor(hasLaunches: boolean, onChange: () => void) {
    setOptions(this.view, [USUAL, ...COURSE.views]);
    const { launch, block, thread, cell } = this.typed;
    const which = labelled("Case", this.case);
    const whom = [labelled("Block", block), labelled("Thread", thread), labelled("Cell", cell)];
    const ofHost = hasLaunches ? [labelled("Launch", launch)] : [];
    this.ofStills = hasLaunches ? whom : [which, ...whom];
    this.elements = [labelled("View", this.view), which, ...ofHost, ...whom];
    for (const each of this.elements) each.onchange = onChange;
  }

  chooseSteps(): void {
    this.view.value = STEPS;
  }

  setCases(cases: string[]): void {
    setOptions(this.case, [USUAL, ...cases.map((words, index) => `${index + 1}: ${words}`)]);
  }

  /** For a new verdict, whose fault may lie in another case and another thread. The view stays. */
  clear(): void {
    this.case.selectedIndex = 0;
    for (const field of Object.values(this.typed)) field.value = "";
  }

  /** Also hides the fields that the view has no use for. */
  options(): { view: string; case: number } {
    for (const each of this.ofStills) each.hidden = this.view.value === STEPS;
    const typed = Object.entries(this.typed).map(([name, field]) => [name, field.value.trim()]);
    const view = this.view.value === USUAL ? "" : this.view.value;
    return { ...Object.fromEntries(typed), view, case: Math.max(this.case.selectedIndex, 0) };
  }
}
