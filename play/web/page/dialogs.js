// What opens over the page: the rules, lists that are too long for a phone, and confirmations.

import { button, guard, html } from "./dom.js";
import { _ } from "./language.js";

/** Show a dialog until it is closed. It gives the value that it was closed with. */
function open(title, content, footer) {
  const dialog = html("dialog", { "aria-label": title });
  const close = (value) => dialog.close(value);
  dialog.append(
    html("div", { class: "commitment" }), // Filled by commitment.js.
    html("h2", {}, title),
    html("div", { class: "scrolls", tabindex: 0 }, content),
    html("div", { class: "row" }, footer(close)),
  );
  dialog.addEventListener("click", (event) => event.target === dialog && close());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      for (const uncovered of document.querySelectorAll("main button")) guard(uncovered);
      resolve(dialog.returnValue);
    });
  });
}

export const inform = (title, ...content) =>
  open(title, content, (close) => button(_("Close"), () => close()));

/** Whether the person meant it. The keyboard starts on the harmless answer. */
export async function confirmed(title, text, yes, no) {
  const footer = (close) => [
    button(no, () => close(), { autofocus: true }),
    button(yes, () => close("yes"), { class: "primary" }),
  ];
  return (await open(title, html("p", {}, text), footer)) === "yes";
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
