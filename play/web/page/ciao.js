// How the page shows Ciao, Ciao. The words and the rules are the server's.

import { Bridge } from "./bridge.js";
import { capital } from "./dom.js";
import { _, ngettext } from "./language.js";

export const ciaoCiao = {
  Board: Bridge,
  blurb: _("Bluff your way over the bridge."),
  keys: _("1 to 4 announce, A accepts, C challenges"),
  posed: ({ planks }) => ({ positions: [0.6, 0.3].map((share) => Math.ceil(share * planks)) }),
  seatWidth: 140,
  facts: ({ on_podium: onPodium, pawns, points }, seat, settings) => [
    `${_("podium")} ${onPodium[seat]}/${settings.pawns_to_win}`,
    `${ngettext("{n} pawn", "{n} pawns", pawns[seat])}, ` +
      ngettext("{n} point", "{n} points", points[seat]),
  ],
  buttons: (legal) =>
    legal.map((one) =>
      one.die
        ? { ...one, key: `${one.die}`, title: _("Say {n}", { n: one.die }) }
        : { ...one, key: one.name[0], title: capital(one.label) },
    ),
};
