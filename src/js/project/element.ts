// Describes an element so that an agent can find it: a selector, some markup, and its place in the source.
import type { PickedElement } from "./generated.js";
import { getSource } from "./source.js";

const MARKUP_LENGTH = 600;
const ATTRIBUTE_LENGTH = 120;
const FIELD_LENGTH = 2048;

export function describeElement(element: Element): PickedElement {
  const [selector, source] = [getSelector(element).slice(-FIELD_LENGTH), getSource(element)?.slice(-FIELD_LENGTH)];
  return { selector, markup: getMarkup(element), source };
}

/** It grows upward until it matches only this element. `>>>` leads into a shadow root. */
function getSelector(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const steps: string[] = [];
  for (let current: Element | null = element; current; current = current.parentElement) {
    steps.unshift(stepTo(current, root));
    if (root.querySelectorAll(steps.join(" > ")).length === 1) break;
  }
  return (root instanceof ShadowRoot ? `${getSelector(root.host)} >>> ` : "") + steps.join(" > ");
}

function stepTo(element: Element, root: ParentNode): string {
  // A form's fields hide its properties of the same name.
  const id = `#${CSS.escape(element.getAttribute("id") ?? "")}`;
  if (id !== "#" && root.querySelectorAll(id).length === 1) return id;
  const step = [element.localName, ...[...element.classList].slice(0, 2)].map((name) => CSS.escape(name)).join(".");
  const siblings = [...(element.parentNode?.children ?? [])];
  const hasTwin = siblings.some((sibling) => sibling !== element && sibling.matches(step));
  return hasTwin ? `${step}:nth-child(${siblings.indexOf(element) + 1})` : step;
}

function getMarkup(element: Element): string {
  // In a document of its own, the copy loads no image and runs no code.
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  for (const each of [copy, ...copy.querySelectorAll("*")]) {
    if (each.matches("script, style")) each.replaceChildren();
    if (each.matches("input[type=password i], input[type=hidden i]")) each.removeAttribute("value");
    for (const attribute of each.attributes) attribute.value = shorten(attribute.value, ATTRIBUTE_LENGTH);
  }
  return shorten(copy.outerHTML.replaceAll(/\s+/g, " "), MARKUP_LENGTH);
}

const shorten = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length)}…` : text);
