// A brief highlight on what the agent has written.
import { type ChangeSet, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

/** As long as the fading in style.css. */
const HIGHLIGHT_MS = 2500;
/** On each side of the view's top. The next write takes time for every pair of a mark and a change. */
const MAX_MARKS = 500;

const add = StateEffect.define<Range<Decoration>[]>();
const remove = StateEffect.define<Decoration>();

export const agentMarks: StateField<DecorationSet> = StateField.define({
  create: () => Decoration.none,
  update(previous, { changes, effects }) {
    let marks = previous.map(changes);
    for (const effect of effects) {
      if (effect.is(add)) marks = marks.update({ add: effect.value });
      if (effect.is(remove)) marks = marks.update({ filter: (_, __, mark) => mark !== effect.value });
    }
    return marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** The effect that goes with `changes`. */
export function markChanges(view: EditorView, changes: ChangeSet): StateEffect<unknown> {
  const [mark, ranges] = [Decoration.mark({ class: "by-agent" }), [] as Range<Decoration>[]];
  changes.iterChangedRanges((_, __, from, to) => from < to && ranges.push(mark.range(from, to)));
  setTimeout(() => view.dispatch({ effects: remove.of(mark) }), HIGHLIGHT_MS);
  const top = changes.mapPos(view.viewport.from);
  const above = ranges.filter(({ to }) => to < top).length;
  return add.of(ranges.slice(Math.max(0, above - MAX_MARKS), above + MAX_MARKS));
}
