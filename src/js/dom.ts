// All text enters the page as text, never as HTML.

export const getElement = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

/** Leaves the same text alone, since the user may have selected it. */
export function setText(id: string, text: string): void {
  if (getElement(id).textContent !== text) getElement(id).textContent = text;
}
