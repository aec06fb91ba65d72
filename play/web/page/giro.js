// How the page shows the two Giro games. The words and the rules are the server's.

import { Course } from "./course.js";
import { _ } from "./language.js";

function whereabouts({ positions, waits, trapped }, seat) {
  if (trapped[seat]) return _("trapped");
  if (waits[seat]) return _("miss {n}", { n: waits[seat] });
  return positions[seat] ? _("on {n}", { n: positions[seat] }) : _("start");
}

export const giro = {
  Board: Course,
  blurb: _("A bicycle race of pure luck."),
  keys: _("T throws"),
  posed: ({ finish }) => ({ positions: [0.6, 0.32].map((share) => Math.ceil(share * finish)) }),
  seatWidth: 44,
  facts: (standing, seat) => [whereabouts(standing, seat), _("paid {n}", { n: standing.paid[seat] })],
  strikes: ({ displaced }, seat) => displaced === seat,
  buttons: ([only]) => [{ ...only, key: "t", title: _("Throw the dice") }],
};

export const giroTactics = {
  ...giro,
  blurb: _("The same race, but you choose your dice."),
  keys: _("1 to 6 keep that die"),
  emblem: [2, 5, 6],
  // One for each die, even when two are alike, so that there are always three in the same places.
  buttons: (legal, { dice }) =>
    dice.map((face) => ({
      ...legal.find((one) => one.die === face),
      key: `${face}`,
      title: _("Keep {n}", { n: face }),
    })),
};
