// The time left for a move at a shared table. The server keeps it: this only counts down.

import { html, put } from "./dom.js";

const TITLE = document.title;

export class Clock {
  /** `onWarning` is called once in a turn, when time runs short. */
  constructor(signal, onWarning) {
    this.onWarning = onWarning;
    this.words = html("span", { role: "timer" });
    this.alarm = html("span", { class: "unseen", "aria-live": "assertive" });
    this.bar = html("progress", { value: 0, "aria-hidden": "true" });
    this.element = html("div", { class: "clock" }, this.bar, this.words, this.alarm);
    this.inDialog = html("p", { class: "clock", "aria-hidden": "true" });
    signal.addEventListener("abort", () => this.set({}));
  }

  set(shown) {
    clearInterval(this.ticking);
    const left = shown.turn_seconds_left ?? null;
    const due = Date.now() + 1000 * left; // Unlike performance.now, it goes on while a phone sleeps.
    const tick = () => this.show(shown, left && Math.max((due - Date.now()) / 1000, 0));
    if (left !== null) this.ticking = setInterval(tick, 250);
    tick();
  }

  show({ seconds_allowed: allowed, warn_seconds: warning, legal, names, view }, left) {
    const [running, seconds] = [left !== null, Math.ceil(left)];
    const [mine, short] = [running && legal.length > 0, running && left <= warning];
    const then = short ? `, then a bot takes ${mine ? "your" : "the"} seat` : "";
    const who = running && (mine ? "Your turn" : names[view.to_act]);
    for (const box of [this.words, this.inDialog]) {
      put(box, running && [html("bdi", {}, who), `: ${seconds} s left${then}`]);
    }
    for (const box of [this.element, this.inDialog]) {
      box.classList.toggle("running", running);
      box.classList.toggle("short", mine && short);
    }
    this.bar.value = running ? left / allowed : 0;
    if (mine) document.querySelector("dialog[open]")?.prepend(this.inDialog);
    else this.inDialog.remove();
    if (mine) document.title = short ? `${seconds} s to move!` : `Your turn: ${TITLE}`;
    else document.title = TITLE;
    if (!(mine && short)) put(this.alarm);
    else if (!this.alarm.textContent) {
      put(this.alarm, `Please move within ${seconds} seconds.`);
      this.onWarning();
    }
  }
}
