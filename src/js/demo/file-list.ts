// The list of files and empty directories.
import { createElement } from "../dom.js";
import * as workspace from "./workspace.js";

/** Returns a function that updates the list. */
export function createFileList(
  list: HTMLElement,
  openFile: (path: string) => void,
): (currentPath: string | null) => void {
  let renderedPaths = "";
  function createEntry(path: string): HTMLElement {
    if (!workspace.isFile(path)) return createElement("li", { className: "folder" }, `${path}/`);
    const button = createElement("button", { ariaLabel: path, onclick: () => openFile(path) });
    renderPath(button, path);
    return createElement("li", {}, button);
  }
  return (currentPath) => {
    const all = workspace.list("", true, true);
    const parents = new Set(all.map(getDirectory));
    const paths = all.filter((path) => workspace.isFile(path) || !parents.has(`${path}/`));
    // Replacing a button would remove its focus, and cancel a click that has begun.
    if (paths.join("\n") !== renderedPaths) list.replaceChildren(...paths.map(createEntry));
    renderedPaths = paths.join("\n");
    for (const button of list.querySelectorAll("button")) button.ariaCurrent = String(button.title === currentPath);
  };
}

/** The directory and the name are separate elements, so that a narrow layout can shorten only the directory. */
export function renderPath(element: HTMLElement, path: string): void {
  if (element.title === path) return;
  const directory = getDirectory(path);
  element.title = path;
  element.replaceChildren(
    createElement("span", { className: "directory" }, directory),
    createElement("span", { className: "file-name" }, path.slice(directory.length)),
  );
}

function getDirectory(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1);
}
