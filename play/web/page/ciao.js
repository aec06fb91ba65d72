// How the page shows Ciao, Ciao. The words and the rules are the server's.

import { Bridge } from "./bridge.js";
import { capital, count } from "./dom.js";

export const ciaoCiao = {
  Board: Bridge,
  blurb: "Bluff your way over the bridge.",
  keys: "1 to 4 announce, A accepts, C challenges",
  posed: ({ planks }) => ({ positions: [0.6, 0.3].map((share) => Math.ceil(share * planks)) }),
  seatWidth: 140,
  facts: ({ on_podium: onPodium, pawns, points }, seat, settings) => [
    `podium ${onPodium[seat]}/${settings.pawns_to_win}`,
    `${count(pawns[seat], "pawn")}, ${count(points[seat], "point")}`,
  ],
  buttons: (legal) =>
    legal.map((one) =>
      one.die
        ? { ...one, key: `${one.die}`, title: `Say ${one.die}` }
        : { ...one, key: one.name[0], title: capital(one.name) },
    ),
};
