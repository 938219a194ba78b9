// The stepper's controls, and the others that a notebook has. Python describes them, and acts on each change.

import { button, element, labelled, row, setOptions } from "./dom";
import { fill, framed } from "./pictures";
import type { Control, Controls } from "./protocol";
import { Runner } from "./runner";

type Field = HTMLButtonElement | HTMLInputElement | HTMLSelectElement;
type Value = string | number | null;

export class Panel {
  private readonly runner = new Runner();
  private readonly fields: Field[] = [];
  private readonly complaint = element("p", { className: "ww-complaint", role: "status" });
  private readonly image = element("img");
  private changes: [index: number, value: Value][] = []; // the first is under way
  private player: number | undefined;
  readonly element = element("div", { className: "ww-controls" });

  constructor(private state: Controls) {
    const rows = state.rows.map((controls) => row(...controls.map((control) => this.add(control))));
    rows.at(-1)?.append(this.runner.element);
    this.element.append(...rows, this.complaint, framed(this.image));
    this.show(state);
  }

  private add(control: Control): HTMLElement {
    const index = this.fields.length;
    const act = (value: Value) => {
      this.pause();
      this.change(index, value);
    };
    if (control.kind === "play" || control.kind === "button") {
      const field =
        control.kind === "play"
          ? button("Play", () => (this.player ? this.pause() : this.play(control.interval)), "ww-play")
          : Object.assign(
              button(control.label, () => act(null)),
              { title: control.tooltip },
            );
      this.fields.push(field);
      return field;
    }
    const field = control.kind === "choice" ? element("select") : element("input", { type: control.kind });
    this.fields.push(field);
    if (field instanceof HTMLSelectElement) field.onchange = () => act(field.selectedIndex);
    else if (control.kind === "range") field.oninput = () => act(field.valueAsNumber);
    else
      field.onchange = () =>
        act(control.kind === "text" ? field.value : Math.round(field.valueAsNumber) || 0);
    const whole = labelled(control.label, field);
    if (control.kind === "range") whole.append(element("span", { className: "ww-value" }));
    return whole;
  }

  private async change(index: number, value: Value): Promise<void> {
    // A slider that is dragged skips the values for which there was no time.
    this.changes = this.changes.filter((each, at) => at === 0 || each[0] !== index || value === null);
    if (this.changes.push([index, value]) > 1) return;
    for (let next = this.changes[0]; next; next = this.changes[0]) {
      const request = { action: "change", key: this.state.key, index: next[0], value: next[1] } as const;
      await this.runner.run(request, "Drawing…", (output) => {
        if (output.kind === "controls") this.show(output);
        if (output.kind === "error") this.fail(output.text);
      });
      this.changes.shift();
    }
  }

  private show(state: Controls): void {
    this.state = state;
    this.complaint.textContent = state.complaint;
    fill(this.image, state.picture);
    state.rows.flat().forEach((control, index) => {
      const field = this.fields[index];
      if (!field || this.changes.slice(1).some((each) => each[0] === index)) return;
      field.disabled = control.disabled;
      if (control.kind === "choice" && field instanceof HTMLSelectElement) {
        setOptions(field, control.options);
        field.selectedIndex = control.value;
      } else if (control.kind === "text") {
        Object.assign(field, { value: control.value, placeholder: control.placeholder });
      } else if (control.kind === "range" || control.kind === "number") {
        Object.assign(field, { min: control.min, max: control.max, value: control.value });
        field.nextElementSibling?.replaceChildren(String(control.value));
      }
    });
  }

  private fail(why: string): void {
    this.pause();
    this.complaint.textContent = why;
  }

  /** Moves the first slider on, from the start if it is at the end. */
  private play(interval: number): void {
    const index = this.state.rows.flat().findIndex((control) => control.kind === "range");
    const slider = this.fields[index] as HTMLInputElement;
    const isAtEnd = () => slider.value === slider.max;
    if (isAtEnd()) this.change(index, 0);
    this.element.querySelector(".ww-play")?.replaceChildren("Pause");
    this.player = window.setInterval(() => {
      if (this.changes.length) return;
      if (isAtEnd() || !this.element.isConnected) this.pause();
      else this.change(index, slider.valueAsNumber + 1);
    }, interval);
  }

  private pause(): void {
    window.clearInterval(this.player);
    this.player = undefined;
    this.element.querySelector(".ww-play")?.replaceChildren("Play");
  }
}
