// A CodeMirror editor for Python, which can mark the lines that a finding cites.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { StateEffect, StateField, type Text, Transaction } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Mark } from "./protocol";

const setMarks = StateEffect.define<Mark[]>();

function decorations(marks: Mark[], text: Text): DecorationSet {
  const lines = [...new Set(marks.map((mark) => mark.line))].filter(
    (line) => line >= 1 && line <= text.lines,
  );
  const ranges = lines.map((line) => {
    const own = marks.filter((mark) => mark.line === line);
    const kind = own.every((mark) => mark.isSuspect) ? "ww-suspect" : "ww-fault";
    const attributes = { "data-remark": own.map((mark) => mark.text).join("; ") };
    return Decoration.line({ class: kind, attributes }).range(text.line(line).from);
  });
  return Decoration.set(ranges, true);
}

// A mark moves with its line, so that it is still there while the student mends the fault.
const marksField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, change) {
    const effect = change.effects.find((each) => each.is(setMarks));
    return effect ? decorations(effect.value, change.newDoc) : marks.map(change.changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  private readonly view: EditorView;

  constructor(text: string, label: string, onEdit: (text: string) => void, onRun: () => void) {
    const run = () => {
      onRun();
      return true;
    };
    const runKeys = ["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run }));
    const help = "Shift+Enter runs it. To leave, press Escape and then Tab.";
    this.view = new EditorView({
      doc: text,
      extensions: [
        keymap.of([...runKeys, ...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, indentWithTab]),
        [python(), indentUnit.of("    "), indentOnInput(), syntaxHighlighting(classHighlighter)],
        [history(), lineNumbers(), bracketMatching(), closeBrackets(), marksField],
        EditorView.contentAttributes.of({ "aria-label": label, "aria-description": help }),
        EditorView.updateListener.of((update) => {
          const isTheirs = update.transactions.some((each) => !each.annotation(Transaction.remote));
          if (update.docChanged && isTheirs) onEdit(this.text);
        }),
      ],
    });
  }

  get element(): HTMLElement {
    return this.view.dom;
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** For text that comes from the storage, and so need not be saved. */
  set text(text: string) {
    if (text === this.text) return;
    const changes = { from: 0, to: this.view.state.doc.length, insert: text };
    this.view.dispatch({ changes, effects: setMarks.of([]), annotations: Transaction.remote.of(true) });
  }

  focus(): void {
    this.view.focus();
  }

  mark(marks: Mark[]): void {
    this.view.dispatch({ effects: setMarks.of(marks) });
  }
}
