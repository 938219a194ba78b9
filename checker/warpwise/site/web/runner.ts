// Runs one part of the page's jobs, one at a time, and shows that it is busy.

import { type Job, stop, submit } from "./checker";
import { button, element } from "./dom";
import type { Output, Request } from "./protocol";

const GRACE_MILLISECONDS = 3000; // for an overtaken job to end by itself, which is quicker than a new worker

export class Runner {
  private job: Job | undefined;
  private asker: Element | null = null;
  private readonly stopButton = button("Stop", () => this.job && stop(this.job, "Stopped."));
  private readonly words = element("span", { role: "status" });
  readonly element = element("span", { className: "ww-busy", hidden: true }, this.stopButton, this.words);

  /** Resolves with whether it is still the latest job. One that a later job overtakes ends unseen. */
  run(request: Request, doing: string, onOutput: (output: Output) => void): Promise<boolean> {
    this.element.hidden = false;
    this.words.textContent = "Waiting for the checker…";
    this.asker = document.activeElement;
    return new Promise((resolve) => {
      const earlier = this.job;
      const job: Job = {
        request,
        onStart: () => {
          this.words.textContent = doing;
        },
        onOutput: (output) => job === this.job && onOutput(output),
        onEnd: () => {
          resolve(job === this.job);
          if (job === this.job) this.rest();
        },
      };
      this.job = job;
      if (earlier) window.setTimeout(() => stop(earlier, ""), GRACE_MILLISECONDS);
      submit(job);
    });
  }

  private rest(): void {
    this.job = undefined;
    if (document.activeElement === this.stopButton && this.asker instanceof HTMLElement) this.asker.focus();
    this.element.hidden = true;
  }
}
