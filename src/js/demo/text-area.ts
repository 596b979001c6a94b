// CodeMirror, holding one text. It shows every line break as LF, so the text itself is kept beside it.
import { history, historyKeymap, insertNewline, standardKeymap } from "@codemirror/commands";
import { ChangeSet, EditorState, Text, Transaction } from "@codemirror/state";
import { EditorView, keymap, type ViewUpdate } from "@codemirror/view";
import { applyTextChanges, type TextChange } from "underwritten-mcp/browser";
import type { TextRange } from "underwritten-mcp/contract";

import { agentMarks, markChanges } from "./agent-marks.js";

import { markdown } from "./markdown.js";
import { dispatchRemoteChanges, wouldEndComposition } from "./remote-changes.js";

export class TextArea {
  text = "";
  readonly #view: EditorView;
  readonly #onTyping: () => void;
  /** Changes that the text has, and that the view gets once the user has finished composing. */
  #deferred?: ChangeSet;

  constructor(parent: HTMLElement, onTyping: () => void) {
    this.#onTyping = onTyping;
    this.#view = new EditorView({ parent, state: this.#createState(0) });
  }

  get selection(): TextRange {
    const { main } = this.#view.state.selection;
    const { from, to } = this.#deferred ? main.map(this.#deferred) : main;
    return { from: this.#toText()(from), to: this.#toText()(to) };
  }

  /** Another document, with an undo history of its own. */
  load(text: string, caret = 0): void {
    [this.text, this.#deferred] = [text, undefined];
    this.#view.setState(this.#createState(caret));
    this.#view.dispatch({ scrollIntoView: true });
  }

  clearHistory(): void {
    this.load(this.text, this.selection.to);
  }

  /** One transaction that is no part of the undo history, so Ctrl+Z takes back only the user's typing. */
  change(changes: TextChange[]): void {
    const toView = this.#toView();
    const shown = changes.map(({ from, to, insert }) => ({ from: toView(from), to: toView(to), insert }));
    const set = ChangeSet.of(shown, this.#deferred?.newLength ?? this.#view.state.doc.length);
    [this.text, this.#deferred] = [applyTextChanges(this.text, changes), this.#deferred?.compose(set) ?? set];
    this.#flushChanges();
  }

  focus(): void {
    this.#view.focus();
  }

  #flushChanges(): void {
    const changes = this.#deferred;
    if (!changes || wouldEndComposition(this.#view, changes)) return;
    this.#deferred = undefined;
    const annotations = [Transaction.addToHistory.of(false), Transaction.remote.of(true)];
    dispatchRemoteChanges(this.#view, changes, { annotations, effects: markChanges(this.#view, changes) });
  }

  #createState(caret: number): EditorState {
    const doc = Text.of(this.text.split(/\r\n?|\n/));
    return EditorState.create({
      doc,
      selection: { anchor: Math.min(this.#toView()(caret), doc.length) },
      extensions: [
        history(),
        // The usual Enter is for code, and trims spaces.
        keymap.of([{ key: "Enter", run: insertNewline, shift: insertNewline }, ...standardKeymap, ...historyKeymap]),
        markdown,
        agentMarks,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-labelledby": "name" }),
        EditorView.domEventObservers({ compositionend: () => void setTimeout(() => this.#flushChanges()) }),
        EditorView.updateListener.of((update) => this.#applyTyping(update)),
      ],
    });
  }

  #applyTyping({ transactions }: ViewUpdate): void {
    for (const typing of transactions.filter((each) => each.docChanged && !each.annotation(Transaction.remote))) {
      const [toText, lineBreak] = [this.#toText(), /\r?\n/.exec(this.text)?.[0] ?? "\n"];
      const changes: TextChange[] = [];
      const deferred = this.#deferred;
      this.#deferred = deferred?.map(typing.changes);
      (deferred ? typing.changes.map(deferred, true) : typing.changes).iterChanges((from, to, _, __, typed) => {
        const change = { from: toText(from), to: toText(to), insert: typed.sliceString(0, typed.length, lineBreak) };
        // A CR and an LF that come together are still two line breaks.
        const joins = this.text[change.from - 1] === "\r" && (change.insert[0] ?? this.text[change.to]) === "\n";
        changes.push(joins ? { ...change, insert: `\n${change.insert}` } : change);
      });
      this.text = applyTextChanges(this.text, changes);
      this.#onTyping();
    }
  }

  /** Each converts rising offsets, between the text and the view, in which a CRLF counts as one. */
  #toView = (): ((offset: number) => number) => createConverter(this.text, -1);
  #toText = (): ((offset: number) => number) => createConverter(this.text, 1);
}

function createConverter(text: string, step: 1 | -1): (offset: number) => number {
  let [passed, next] = [0, text.indexOf("\r\n")];
  return (offset) => {
    for (; next >= 0 && next < offset + (step > 0 ? passed : 0); passed++) next = text.indexOf("\r\n", next + 2);
    return offset + step * passed;
  };
}
