// Turns a block's code into an editor whose text is kept.

import { button, element } from "./dom";
import { Editor } from "./editor";
import type { Mark } from "./protocol";
import { read, replaceText, saveText, textToShow, watch } from "./storage";

export type Listing = {
  editor: Editor;
  path: string;
  tools: HTMLElement[];
  /** Says which text the block's outputs came from. Once the editor has another, they are labelled as old. */
  showsOutputOf: (text: string, marks: Mark[]) => void;
};

export function editable(block: HTMLElement, label: string, onRun: () => void): Listing {
  const path = block.dataset.path ?? "";
  const code = block.querySelector(".highlight-python");
  const original = code?.textContent?.trimEnd() ?? "";
  const editor = new Editor(textToShow(path) ?? original, label, (text) => saveText(path, text), onRun);
  code?.replaceWith(editor.element);
  let lastRun = original;

  function replace(text?: string): void {
    replaceText(path, text);
    editor.focus(); // The button that had it may be gone.
  }

  const reset = button("Reset", () => replace());
  reset.title = "Go back to the original. What you have now is kept among the earlier versions.";
  const versions = element("select", { ariaLabel: "Earlier versions" });
  const restore = button("Restore", () => replace(versions.value));
  versions.onchange = () => {
    restore.hidden = false;
  };
  watch(path, () => {
    editor.text = textToShow(path) ?? original;
    const { earlier, status } = read(path);
    const others = earlier.filter((version) => version.text !== editor.text);
    const options = others.map(({ text, time }) => {
      return new Option(`${new Date(time).toLocaleString()}, ${text.split("\n").length} lines`, text);
    });
    const heading = element("option", { disabled: true, selected: true }, "Earlier versions");
    versions.replaceChildren(heading, ...options.reverse());
    versions.hidden = !others.length;
    restore.hidden = true;
    reset.hidden = editor.text === original && !status;
    block.classList.toggle("ww-changed", editor.text !== lastRun);
  });

  function showsOutputOf(text: string, marks: Mark[]): void {
    lastRun = text;
    block.classList.toggle("ww-changed", editor.text !== text);
    editor.mark(editor.text === text ? marks : []);
  }

  return { editor, path, tools: [reset, versions, restore], showsOutputOf };
}
