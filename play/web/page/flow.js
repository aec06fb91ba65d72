// Going from screen to screen, and what happens when the server says no or nothing.

import { api, Refusal } from "./api.js";
import { html, notify, put } from "./dom.js";
import { _ } from "./language.js";

const SLOW_START = 1500;
const LOST = _("The connection is lost. Trying again…");
// After these, what was on the screen is no longer true. The home screen says what is.
const OUTDATED = [
  "replaced",
  "erased",
  "moved",
  "join_first",
  "not_now",
  "consent_changed",
  "full",
  "id_taken",
];

let message = "";

/** Show another screen, or this one afresh, and perhaps say why. */
export function go(place, why = "") {
  message = why;
  if (location.hash.slice(1) === place) dispatchEvent(new Event("hashchange"));
  else location.hash = place;
}

export const refresh = () => go(location.hash.slice(1));

export function takeMessage() {
  const taken = message;
  message = "";
  return taken;
}

export const isOutdated = (refusal) => OUTDATED.includes(refusal.code);

/** Tell the person of a refusal, with a way to `retry` if that may help. */
export function report(refusal, retry) {
  if (!(refusal instanceof Refusal)) throw refusal;
  if (isOutdated(refusal)) go("", refusal.message);
  else notify(refusal.message, refusal.passing && retry);
}

export async function attempt(deed) {
  notify("");
  try {
    await deed();
  } catch (refusal) {
    report(refusal, () => attempt(deed));
  }
}

/** Ask again and again while `wanted` holds, through any break in the connection. */
export async function follow(signal, wanted, next, receive) {
  let failures = 0;
  while (!signal.aborted && wanted()) {
    try {
      const answer = await next();
      if (signal.aborted) return;
      if (failures) notify("");
      failures = 0;
      receive(answer);
    } catch (refusal) {
      if (signal.aborted) return;
      if (!refusal.passing) return report(refusal);
      notify(LOST);
      failures += 1;
      await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, 1000)));
    }
  }
}

export const startGame = (opponent) =>
  attempt(async () => {
    const slow = setTimeout(() => notify(_("The game is starting…")), SLOW_START);
    const { number, resumed } = await api.start(opponent).finally(() => clearTimeout(slow));
    const why = _("You had left this game unfinished, so it comes first. You can also give it up.");
    go(`game/${number}`, resumed && opponent ? why : "");
  });

/** A form whose refusals are shown, and which stays as it was filled in. */
export function form(submit, ...children) {
  let sending = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    const fields = Object.fromEntries(new FormData(event.target));
    if (event.submitter?.name) fields[event.submitter.name] = event.submitter.value;
    event.target.setAttribute("aria-busy", "true");
    await attempt(() => submit(fields));
    event.target.removeAttribute("aria-busy");
    sending = false;
  };
  return html("form", { onsubmit }, children);
}

/** Fill the window with an ordinary page, which starts with a heading. */
export function showPage(main, content, kind = "narrow") {
  put(main, html("div", { class: `page ${kind}` }, content));
  main.querySelector("h1").focus();
}
