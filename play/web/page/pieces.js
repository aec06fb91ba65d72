// Faces, pawns, riders and dice. The drawings themselves are in art.svg.

import { fetchText } from "./api.js";
import { svg } from "./dom.js";

export const FACES = ["star", "fox", "owl", "hare", "boar", "lynx"];

/** After a failure, the next call tries again. */
export async function loadArt() {
  if (document.querySelector(".art")) return;
  const text = await fetchText("page/art.svg");
  if (!document.querySelector(".art"))
    document.body.append(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
}

export const art = (id, x = 0, y = 0, scale = 1) =>
  svg("use", { href: `#${id}`, transform: `translate(${x} ${y}) scale(${scale})` });

/** A seat's animal or, for a bot with a character, a robot of that colour in its costume. */
export function face({ face: animal, costume }, ...where) {
  const clothes = `as-${costume?.toLowerCase().replace(/ \d+$/, "").replaceAll(" ", "-")}`;
  const parts = costume ? ["robot", document.getElementById(clothes) && clothes] : [animal];
  return svg("g", { class: animal }, parts.map((id) => id && art(id, ...where)));
}

/** A pawn that stands on the origin. */
export const pawn = (seat) => svg("g", { class: seat.face }, art("pawn"), face(seat, 0, -36, 0.95));

export const rider = (seat) => svg("g", { class: seat.face }, art("bicycle"), face(seat, 0, -11, 0.92));

const PIPS = [
  "M-9-9 9 9M9-9-9 9",
  "M0 0h0",
  "M-9 9h0M9-9h0",
  "M-9 9h0M0 0h0M9-9h0",
  "M-9-9h0M-9 9h0M9-9h0M9 9h0",
  "M-9-9h0M-9 9h0M0 0h0M9-9h0M9 9h0",
  "M-9-10h0M-9 0h0M-9 10h0M9-10h0M9 0h0M9 10h0",
];

/** A die around the origin. The face 0 is a cross. */
export const die = (value) =>
  svg(
    "g",
    { class: value ? "die" : "die cross" },
    svg("rect", { x: -20, y: -20, width: 40, height: 40, rx: 8 }),
    svg("path", { d: PIPS[value] }),
  );

/** A drawing around the origin, to stand in a line of text that already says what it is. */
export const icon = (...drawing) =>
  svg("svg", { class: "icon", viewBox: "-25 -25 50 50", "aria-hidden": "true" }, drawing);

export const label = (text, x, y, attributes = {}) => svg("text", { x, y, ...attributes }, text);
