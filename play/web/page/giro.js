// How the page shows the two Giro games. The words and the rules are the server's.

import { Course } from "./course.js";

function whereabouts({ positions, waits, trapped }, seat) {
  if (trapped[seat]) return "trapped";
  if (waits[seat]) return `miss ${waits[seat]}`;
  return positions[seat] ? `on ${positions[seat]}` : "start";
}

export const giro = {
  Board: Course,
  blurb: "A bicycle race of pure luck.",
  keys: "T throws",
  posed: ({ finish }) => ({ positions: [0.6, 0.32].map((share) => Math.ceil(share * finish)) }),
  seatWidth: 44,
  facts: (standing, seat) => [whereabouts(standing, seat), `paid ${standing.paid[seat]}`],
  strikes: ({ displaced }, seat) => displaced === seat,
  buttons: ([only]) => [{ ...only, key: "t", title: "Throw the dice" }],
};

export const giroTactics = {
  ...giro,
  blurb: "The same race, but you choose your dice.",
  keys: "1 to 6 keep that die",
  emblem: [2, 5, 6],
  // One for each die, even when two are alike, so that there are always three in the same places.
  buttons: (legal, { dice }) =>
    dice.map((face) => ({
      ...legal.find((one) => one.die === face),
      key: `${face}`,
      title: `Keep ${face}`,
    })),
};
