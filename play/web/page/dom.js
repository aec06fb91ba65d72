// Building elements. Strings become text nodes, so nothing that people type can become markup.

import { _ } from "./language.js";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

const isGiven = (value) => value !== false && value !== null && value !== undefined;

const GUARD = 400;

/** Let taps pass an element by for a moment: they were aimed at what was there before. */
export function guard(element) {
  element.classList.add("guarded");
  setTimeout(() => element.classList.remove("guarded"), GUARD);
}

export function html(tag, attributes = {}, ...children) {
  const element = fill(document.createElement(tag), attributes, children);
  if (element.matches("button, .button")) guard(element);
  // These hold names and codes, which a browser's translation must leave as they are.
  if (element.matches("bdi:not([translate]), output")) element.translate = false;
  return element;
}

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replace an element's children. Lists are flattened, and false and null are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

/** While what one tap began is under way, another does nothing. */
export function button(label, deed, attributes = {}) {
  let busy = false;
  const onclick = async (event) => {
    if (busy) return;
    busy = true;
    try {
      await deed(event);
    } finally {
      busy = false;
    }
  };
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/** A sentence with each of these names set apart, so that it is neither translated nor reordered. */
export function withNames(sentence, names) {
  const escaped = names
    .filter(Boolean)
    .sort((one, other) => other.length - one.length)
    .map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  if (!escaped.length) return sentence;
  const pieces = sentence.split(new RegExp(`(^|\\P{L})(${escaped.join("|")})(?!\\p{L})`, "u"));
  return pieces.map((piece, index) => (index % 3 === 2 ? html("bdi", {}, piece) : piece));
}

export const named = (name) => html("bdi", {}, name);

export const heading = (text) => html("h1", { tabindex: -1 }, text);

export const range = (length) => Array.from({ length }, (_, index) => index);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** Tell the person something over the top of the page, until they close it or move on. */
export function notify(message, retry) {
  const close = () => notify("");
  const again = () => {
    close();
    retry();
  };
  put(
    document.getElementById("notice"),
    message
      ? [html("span", {}, message), retry ? button(_("Try again"), again) : button(_("OK"), close)]
      : [],
  );
}

/** Listen for plain keys that are not meant for a field or a dialog. */
export function onKey(listener, signal) {
  const listen = (event) => {
    const taken =
      event.target.matches("form :is(input, select, textarea)") || document.querySelector("dialog[open]");
    if (!taken && !event.ctrlKey && !event.metaKey && !event.altKey) listener(event);
  };
  document.addEventListener("keydown", listen, { signal });
}
