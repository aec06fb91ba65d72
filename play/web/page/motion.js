// All waiting and all movement pass through here, so that one number can hurry or stop them.

import { html } from "./dom.js";
import { _ } from "./language.js";
import { recall, remember } from "./storage.js";

export const translate = ([x, y]) => `translate(${x}px, ${y}px)`;

export function place(element, point) {
  element.style.transform = translate(point);
}

export class Motion {
  constructor(scale) {
    this.scale = scale;
  }

  async wait(milliseconds) {
    const duration = milliseconds * this.scale();
    if (duration) await new Promise((resolve) => setTimeout(resolve, duration));
  }

  async animate(element, frames, milliseconds, easing = "ease-in-out") {
    const duration = milliseconds * this.scale();
    if (duration) await element.animate(frames, { duration, easing }).finished;
  }

  /** Jump in an arc, and stay there. */
  hop(element, from, to, height, milliseconds) {
    place(element, to);
    const frames = [0, 0.25, 0.5, 0.75, 1].map((t) => {
      const [x, y] = [0, 1].map((axis) => from[axis] + (to[axis] - from[axis]) * t);
      return { transform: translate([x, y - 4 * height * t * (1 - t)]) };
    });
    return this.animate(element, frames, milliseconds, "linear");
  }

  pop(element) {
    return this.animate(element, { scale: [0.4, 1.12, 1], opacity: [0, 1, 1] }, 240);
  }

  shake(element) {
    return this.animate(
      element,
      { rotate: [0, -14, 12, -14, 12, -6, 0].map((a) => `${a}deg`) },
      520,
    );
  }
}

const QUICK = 0.35;
const reduced = matchMedia("(prefers-reduced-motion: reduce)");
const isQuick = () => recall("quick") === "true";

export function quickSwitch() {
  const onchange = ({ target }) => {
    remember("quick", `${target.checked}`);
    for (const box of document.querySelectorAll(".quick input")) box.checked = target.checked;
  };
  const box = html("input", { type: "checkbox", checked: isQuick(), onchange });
  return html("label", { class: "quick" }, box, " ", _("Quick moves"));
}

export const lively = new Motion(() =>
  reduced.matches || document.hidden ? 0 : isQuick() ? QUICK : 1,
);
export const hurried = new Motion(() => Math.min(lively.scale(), QUICK));
export const still = new Motion(() => 0);
