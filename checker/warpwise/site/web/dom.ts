// Makes elements. Strings only ever become text nodes, so nothing that a student writes is read as HTML.

type Tags = HTMLElementTagNameMap;
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], "innerHTML" | "outerHTML">>;

export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: Properties<Tag> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label: string, onclick: () => void, className = ""): HTMLButtonElement {
  return element("button", { type: "button", className: `ww-button ${className}`, onclick }, label);
}

export function labelled(label: string, field: HTMLElement): HTMLLabelElement {
  field.ariaLabel = label; // Otherwise a list's name would take in all of its options.
  return element("label", {}, element("span", {}, label), field);
}

export function row(...children: (Node | string)[]): HTMLDivElement {
  return element("div", { className: "ww-row" }, ...children);
}

export function setOptions(select: HTMLSelectElement, labels: string[]): void {
  if (labels.join("\n") !== Array.from(select.options, (option) => option.label).join("\n")) {
    select.replaceChildren(...labels.map((label) => new Option(label)));
  }
}

/** In a row, it pushes what follows to the right. */
export function gap(): HTMLElement {
  return element("span", { className: "ww-gap" });
}
