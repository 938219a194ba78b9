// Turns a block's code into an editor whose text is kept.

import { button, element } from "./dom";
import { Editor } from "./editor";
import { read, replaceText, saveText, textToShow, watch } from "./storage";

export type Listing = { editor: Editor; path: string; tools: HTMLElement[] };

export function editable(block: HTMLElement, label: string, onRun: () => void): Listing {
  const path = block.dataset.path ?? "";
  const code = block.querySelector(".highlight-python");
  const original = code?.textContent?.trimEnd() ?? "";
  const editor = new Editor(textToShow(path) ?? original, label, (text) => saveText(path, text), onRun);
  code?.replaceWith(editor.element);

  const reset = button("Reset", () => replaceText(path));
  reset.title = "Go back to the original. What you have now is kept among the earlier versions.";
  const versions = element("select", { ariaLabel: "Earlier versions" });
  versions.onchange = () => replaceText(path, versions.value);
  watch(path, () => {
    editor.text = textToShow(path) ?? original;
    const others = read(path).earlier.filter((version) => version.text !== editor.text);
    const options = others.map(({ text, time }) => {
      return new Option(`${new Date(time).toLocaleString()}, ${text.split("\n").length} lines`, text);
    });
    const heading = element("option", { disabled: true, selected: true }, "Earlier versions");
    versions.replaceChildren(heading, ...options.reverse());
    versions.hidden = !others.length;
    reset.hidden = editor.text === original;
  });
  return { editor, path, tools: [reset, versions] };
}
