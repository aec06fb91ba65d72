// The time left for a move at a shared table. The server keeps it: this only counts down.

import { html, put, withNames } from "./dom.js";
import { _, ngettext } from "./language.js";

const TITLE = document.title;
const alarm = document.body.appendChild(
  html("span", { class: "unseen", "aria-live": "assertive" }),
);
let ticking;
let tick = () => {};

/** A place where the clock is shown. There may be several at once. */
export function clockFace() {
  queueMicrotask(() => tick()); // By then it is in the page.
  const bar = html("progress", { value: 0, "aria-hidden": "true" });
  return html("div", { class: "clock" }, bar, html("span", { role: "timer" }));
}

/** Follow this game, or none. While the player's time is short, each tick is a "hurry" event. */
export function setClock(game) {
  clearInterval(ticking);
  const left = game?.turn_seconds_left ?? null;
  const due = Date.now() + 1000 * left; // Unlike performance.now, it goes on while a phone sleeps.
  tick = () => show(game ?? {}, left && Math.max((due - Date.now()) / 1000, 0));
  if (left !== null) ticking = setInterval(tick, 250);
  tick();
}

function words(name, n, short) {
  if (name === null) {
    return short
      ? _("Your turn: {n} s left, then a bot takes your seat", { n })
      : _("Your turn: {n} s left", { n });
  }
  const sentence = short
    ? _("{name}: {n} s left, then a bot takes the seat", { name, n })
    : _("{name}: {n} s left", { name, n });
  return withNames(sentence, [name]);
}

function show({ seconds_allowed: allowed, warn_seconds: warning, legal, names, view }, left) {
  const [running, n] = [left !== null, Math.ceil(left)];
  const [mine, short] = [running && legal.length > 0, running && left <= warning];
  for (const clock of document.querySelectorAll(".clock")) {
    put(clock.lastChild, running && words(mine ? null : names[view.to_act], n, short));
    clock.firstChild.value = running ? left / allowed : 0;
    clock.classList.toggle("running", running);
    clock.classList.toggle("short", mine && short);
  }
  const title = short ? _("{n} s to move!", { n }) : _("Your turn: {title}", { title: TITLE });
  document.title = mine ? title : TITLE;
  if (!(mine && short)) return put(alarm);
  const plea = ngettext("Please move within {n} second.", "Please move within {n} seconds.", n);
  if (!alarm.textContent) put(alarm, plea);
  document.dispatchEvent(new Event("hurry"));
}
