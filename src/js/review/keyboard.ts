// J and K step through the changes, files and hunks. R reverts or restores the one that has the focus.

export function handleShortcut(event: KeyboardEvent): void {
  const focused = event.target as HTMLElement;
  if (event.ctrlKey || event.metaKey || event.altKey || focused.matches("input, select")) return;
  const key = event.key.toLowerCase();
  if (key === "j" || key === "k") {
    const stops = [...document.querySelectorAll<HTMLElement>(".stop")];
    const direction = key === "j" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const ahead = stops.filter((stop) => focused.compareDocumentPosition(stop) & direction);
    ahead.at(key === "j" ? 0 : -1)?.focus();
  } else if (key === "r" && !event.repeat) {
    (focused.matches(".action") ? focused : focused.closest(".row")?.querySelector<HTMLElement>(".action"))?.click();
  } else if (key === "/") {
    document.getElementById("file")?.focus();
  } else {
    return;
  }
  event.preventDefault();
}
