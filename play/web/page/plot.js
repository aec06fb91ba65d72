// The chance of winning through a game, with the costliest decisions marked.

import { svg } from "./dom.js";
import { _, LOCALE } from "./language.js";
import { label } from "./pieces.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [46, 346, 16, 136];
const TENTHS = new Intl.NumberFormat(LOCALE, {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});

export const percent = (chance) => _("{n}%", { n: TENTHS.format(100 * chance) });

/** `go` is called with the step that is clicked, and `mark` shows the present one. */
export function plot({ steps, costliest }, go) {
  const last = steps.length - 1;
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const point = (step) => [LEFT + ((RIGHT - LEFT) * step) / last, y(steps[step].chance)];
  const line = steps.map((_, step) => point(step)).join("L");
  const [rule, dot] = [svg("path", { class: "cursor" }), svg("circle", { class: "dot", r: 4.5 })];
  const onclick = ({ clientX, clientY }) => {
    const { x } = new DOMPoint(clientX, clientY).matrixTransform(element.getScreenCTM().inverse());
    go(Math.round(((x - LEFT) / (RIGHT - LEFT)) * last));
  };
  const summary = _("Your chance of winning, from {first} at the start to {last}.", {
    first: percent(steps[0].chance),
    last: percent(steps[last].chance),
  });
  const element = svg(
    "svg",
    { class: "plot", viewBox: "0 0 360 158", role: "img", "aria-label": summary, onclick },
    svg("path", { class: "area", d: `M${LEFT} ${BOTTOM}L${line}V${BOTTOM}z` }),
    [0, 0.5, 1].map((chance) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y(chance)}H${RIGHT}` }),
      label(`${100 * chance}%`, LEFT - 8, y(chance) + 4, { "text-anchor": "end" }),
    ]),
    label(_("start"), LEFT, 153),
    label(_("end"), RIGHT, 153, { "text-anchor": "end" }),
    rule,
    svg("path", { class: "line", d: `M${line}` }),
    dot,
    costliest.map((step, rank) =>
      svg(
        "g",
        { class: "mark", transform: `translate(${point(step)})` },
        svg("path", { d: "M0-12 12 0 0 12-12 0z" }),
        label(rank + 1, 0, 4),
      ),
    ),
  );
  const mark = (step) => {
    rule.setAttribute("d", `M${point(step)[0]} ${TOP}V${BOTTOM}`);
    dot.setAttribute("transform", `translate(${point(step)})`);
  };
  return { element, mark };
}

/** The same line with no axes, to lie under a slider. `marked` are indices of `chances`. */
export function sparkline(chances, marked) {
  const point = (index) => `${index / (chances.length - 1)} ${1 - chances[index]}`;
  const line = chances.map((_, index) => point(index)).join("L");
  return svg(
    "svg",
    { class: "plot", viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "area", d: `M0 1L${line}V1z` }),
    svg("path", { class: "line", d: `M${line}` }),
    marked.map((index) => svg("path", { class: "costs", d: `M${point(index)}h0.001` })),
  );
}
