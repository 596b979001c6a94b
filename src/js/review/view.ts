// Renders a feed. An element's `data-key` lets focus find it again after a render.
import { createElement } from "../dom.js";
import type { ListedChange, ListedHunk } from "../tools.generated.js";
import type { Detail, Feed, Target } from "./feed.js";
import { describeChange, describeFailure, formatDay, formatTime, STATE_LABELS } from "./wording.js";

const SEGMENT_TAGS = { kept: "span", deleted: "del", inserted: "ins" } as const;

export interface Actions {
  setReverted(target: Target, isRestore: boolean): void;
  setPageCount(changeId: string, count: number): void;
  filterByPath(path: string): void;
  showOlder(): void;
}

export class FeedView {
  constructor(
    readonly feed: Feed,
    readonly actions: Actions,
  ) {}

  /** Only the changes of `agent`, unless that is empty. */
  render(agent: string): Node[] {
    const { changes, hasOlder, path } = this.feed;
    const shown = changes.filter((change) => !agent || change.agent === agent);
    const days = groupConsecutive(shown, ({ time }) => formatDay(time)).flatMap(([day, ofDay]) => [
      createElement("h2", {}, day),
      ...ofDay.map((change) => this.#renderChange(change)),
    ]);
    const empty = path ? `No agent has changed ${path}.` : "No changes yet. They appear here as an agent makes them.";
    return [
      ...(days.length > 0 ? days : [createElement("p", { className: "empty" }, empty)]),
      ...(hasOlder ? [createButton("older", "Show older changes", () => this.actions.showOlder(), "more")] : []),
    ];
  }

  #renderChange(change: ListedChange): HTMLElement {
    const { id, time, agent, state } = change;
    const detail = this.feed.details.get(id);
    const title = describeChange(change);
    const toggle = createButton(id, title, () => this.actions.setPageCount(id, detail ? 0 : 1), "title stop");
    toggle.ariaExpanded = String(detail !== undefined);
    const badges = [this.feed.isNew(change) ? "New" : "", STATE_LABELS[state]].filter(Boolean);
    const byline = createElement(
      "p",
      { className: "byline" },
      createElement("time", { dateTime: time }, formatTime(time)),
      createElement("span", {}, agent),
      ...badges.map((badge) => createElement("strong", { className: badge === "New" ? "badge new" : "badge" }, badge)),
    );
    const buttons = this.#createButtons(
      { change },
      "change",
      title,
      state !== "undone",
      state === "undone" || state === "partlyUndone",
    );
    const header = createElement(
      "div",
      { className: "row" },
      createElement("div", { className: "grow" }, createElement("h3", {}, toggle), byline),
      buttons,
    );
    return createElement(
      "article",
      {},
      header,
      ...this.#renderFailure({ change }),
      ...(detail ? this.#renderDetail(change, detail) : []),
    );
  }

  #renderDetail(change: ListedChange, { hunks, brokenLinks, hasMore }: Detail): HTMLElement[] {
    // A move is listed under both its paths, and one is enough unless the page shows a single file.
    const listed = hunks.filter(({ description }) => this.feed.path || !description.startsWith("moved from"));
    const nodes = groupConsecutive(listed, ({ path, description }) => `${path}/${description}`).map(([, ofFile]) =>
      this.#renderFile(change, ofFile),
    );
    if (brokenLinks.length > 0) {
      const items = brokenLinks.map(({ path, line, link, reason }) =>
        createElement("li", {}, createElement("code", {}, link), ` in ${path}, line ${line}: ${reason}`),
      );
      nodes.unshift(
        createElement(
          "aside",
          {},
          createElement("h4", {}, "Links that this change broke"),
          createElement("ul", {}, ...items),
        ),
      );
    }
    const showMore = () => this.actions.setPageCount(change.id, (this.feed.pageCounts.get(change.id) ?? 0) + 1);
    return hasMore ? [...nodes, createButton(`${change.id}/more`, "Show more", showMore, "more")] : nodes;
  }

  #renderFile(change: ListedChange, hunks: [ListedHunk, ...ListedHunk[]]): HTMLElement {
    const [{ path, description, otherPath, number, line }] = hunks;
    const createLink = (target: string) => {
      const link = createButton(
        `${change.id}/${path}/link/${target}`,
        target,
        () => this.actions.filterByPath(target),
        "path",
      );
      return Object.assign(link, { title: "Show all changes to this file" });
    };
    const action = otherPath
      ? [description.slice(0, description.indexOf(otherPath)), createLink(otherPath)]
      : [description];
    const header = createElement(
      "div",
      { className: "row" },
      createElement("h4", { className: "grow" }, createLink(path), " ", createElement("span", {}, ...action)),
    );
    const target = { change, path };
    if (number) {
      const undoneCount = hunks.filter(({ isUndone }) => isUndone).length;
      header.append(this.#createButtons(target, "file", path, undoneCount < hunks.length, undoneCount > 0));
    }
    // A file that was created or deleted is one hunk, which the file's own button reverts.
    const rows = hunks
      .filter(({ segments }) => segments.length > 0)
      .map((hunk) => this.#renderHunk(line ? { ...target, number: hunk.number } : target, hunk));
    return createElement("section", {}, header, ...this.#renderFailure(target), ...rows);
  }

  #renderHunk(target: Target, { path, line, segments, isUndone }: ListedHunk): HTMLElement {
    const text = createElement(
      "p",
      { className: "prose grow", dir: "auto" },
      ...segments.map(([kind, words]) => createElement(SEGMENT_TAGS[kind], {}, words)),
    );
    if (isUndone) text.prepend(createElement("strong", { className: "badge" }, "Reverted"), " ");
    const row = createElement(
      "div",
      { className: `row hunk${isUndone ? " undone" : ""}` },
      createElement("span", { className: "line" }, line ? `${line}` : ""),
      text,
    );
    if (!target.number) return row;
    row.append(this.#createButtons(target, "", `hunk ${target.number} of ${path}`, !isUndone, isUndone));
    return createElement("div", {}, row, ...this.#renderFailure(target));
  }

  /** The first button keeps its key when it turns from Revert to Restore, so the same key brings the text back. */
  #createButtons(target: Target, noun: string, name: string, canRevert: boolean, canRestore: boolean): HTMLElement {
    const verbs = [...(canRevert ? ["Revert"] : []), ...(canRestore ? ["Restore"] : [])];
    const buttons = verbs.map((verb, index) => {
      const run = () => this.actions.setReverted(target, verb === "Restore");
      const className = index === 0 && noun !== "change" ? "action stop" : "action";
      const button = createButton(`${toKey(target)}/${index}`, `${verb} ${noun}`.trim(), run, className);
      return Object.assign(button, { ariaLabel: `${button.textContent}: ${name}` });
    });
    return createElement("div", { className: "buttons" }, ...buttons);
  }

  #renderFailure(target: Target): HTMLElement[] {
    const { failure } = this.feed;
    if (!failure || toKey(failure.target) !== toKey(target)) return [];
    return [createElement("p", { className: "failure", role: "alert" }, describeFailure(failure.error))];
  }
}

function toKey({ change, path, number }: Target): string {
  return JSON.stringify([change.id, path, number]);
}

function createButton(key: string, label: string, onclick: () => void, className: string): HTMLButtonElement {
  const button = createElement("button", { type: "button", className }, label);
  // The second click of a double click would restore what the first has reverted.
  button.addEventListener("click", ({ detail }) => detail < 2 && onclick());
  button.dataset.key = key;
  return button;
}

function groupConsecutive<Item>(items: Item[], getKey: (item: Item) => string): [string, [Item, ...Item[]]][] {
  const groups: [string, [Item, ...Item[]]][] = [];
  for (const item of items) {
    const last = groups.at(-1);
    if (last?.[0] === getKey(item)) last[1].push(item);
    else groups.push([getKey(item), [item]]);
  }
  return groups;
}
