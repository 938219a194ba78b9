// Where a run's outputs appear. `pages.py` writes the same elements for those that the build has made.

import { Panel } from "./controls";
import { element } from "./dom";
import { fill, framed } from "./pictures";
import type { Output } from "./protocol";

const TONES: Record<string, string> = { "✓": "ww-passed", "✗": "ww-failed" };

export class Outputs {
  private isStale = false;

  constructor(readonly element: HTMLElement) {}

  /** What is there stays, dimmed, until something replaces it. So the page does not jump. */
  renew(): void {
    this.isStale = true;
    this.element.ariaBusy = "true";
  }

  finish(): void {
    if (this.isStale) this.element.replaceChildren();
    this.isStale = false;
    this.element.ariaBusy = "false";
  }

  note(words: string): void {
    this.element.append(element("p", { className: "ww-note" }, words));
  }

  add(output: Output): void {
    if (output.kind === "cases") return;
    this.finish();
    const last = this.element.lastElementChild;
    if (output.kind === "controls") {
      this.element.append(new Panel(output).element);
    } else if (output.kind === "picture") {
      const image = element("img");
      fill(image, output);
      this.element.append(framed(image));
    } else if (output.kind === "text" && last?.matches("pre:not(.ww-error)")) {
      last.append(output.text);
    } else if (output.text.trim()) {
      const tone = output.kind === "error" ? "ww-error" : (TONES[output.text[0] ?? ""] ?? "");
      this.element.append(element("pre", { className: tone }, output.text));
    }
  }
}

/** A block's own, which may already hold what the build has made. */
export function outputsOf(block: HTMLElement): Outputs {
  const place =
    block.querySelector<HTMLElement>(".ww-outputs") ?? element("div", { className: "ww-outputs" });
  place.ariaLive = "polite";
  return new Outputs(place);
}
