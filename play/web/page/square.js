// One square of the Giro course, drawn around the origin at any size.

import { svg } from "./dom.js";
import { _, ngettext } from "./language.js";
import { art, label } from "./pieces.js";

const READABLE = 11;
const LETTER = 0.62; // About how wide a letter is, as a share of its height.

const effect = ({ go_to: target, miss, trap }) => {
  if (target) return _("to {n}", { n: target });
  if (miss) return _("miss {n}", { n: miss });
  return trap ? _("trap") : _("pay");
};

/** A board may name its squares anything: those without a drawing get a warning sign. */
function landmark(name) {
  const id = name.toLowerCase().replaceAll(" ", "-");
  return document.getElementById(id)?.matches(".chalk") ? id : "hazard";
}

/** Text that is squeezed rather than let past the square's edge. */
function line(text, y, size, room, kind) {
  const squeezed = text.length * size * LETTER > room;
  return label(text, 0, y, {
    class: kind,
    "font-size": size,
    ...(squeezed && { textLength: room, lengthAdjust: "spacingAndGlyphs" }),
  });
}

function roleOf(square, { aces, finish, black_squares: blacks }) {
  const black = blacks.find((one) => one.square === square);
  if (black) {
    const name = _(black.name);
    return { kind: "black", picture: landmark(black.name), name, does: effect(black) };
  }
  if (aces.includes(square))
    return { kind: "ace", picture: "ace", does: ngettext("ace", "{n} aces", 1) };
  if (square === finish) return { kind: "finish", picture: "finish", does: _("finish") };
  return { kind: square ? "plain" : "start" };
}

/** `angle` is the way to the next square, in degrees. */
export function drawSquare(square, settings, width, height, angle) {
  const { kind, picture, name, does } = roleOf(square, settings);
  const scale = Math.min(width / 74, height / 64);
  const size = Math.max(17 * scale, Math.min(READABLE, height * 0.5));
  const named = name && scale >= 0.8;
  const [left, top, foot, room] = [-width / 2, -height / 2, height / 2 - 5 * scale, width - 4];
  const small = Math.max(12 * scale, READABLE);
  const corner = (named ? 0.72 : 0.85) * scale;
  const way = `translate(0 ${height / 6}) rotate(${angle}) scale(${scale})`;
  return [
    kind,
    name && svg("title", {}, `${name}: ${does}`),
    svg("rect", { x: left, y: top, width, height, rx: 9 * scale }),
    picture && art(picture, -left - 20 * corner, top + 21 * corner, corner),
    kind === "plain" && svg("path", { class: "way", d: "M-4-8 4 0-4 8", transform: way }),
    does && line(does, named ? foot - small : foot, named ? small * 1.15 : size, room, "effect"),
    named && line(name.length > 20 ? `${name.slice(0, 19)}…` : name, foot, small, room, "name"),
    label(square || _("start"), left + 4 * scale, top + size, {
      class: "number",
      "font-size": size,
    }),
  ];
}
