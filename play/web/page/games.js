// The games that the page can draw, and the dialog with their rules.
//
// A game's entry has:
//   Board       made from the game and its cast (a `name` and a `face` for each seat). It has an
//               `element`, and these methods. A standing or an event comes merged with its scene.
//                 layOut(width, height)          use so many pixels
//                 show(standing)                 set the table
//                 play(event, motion)            act out what was said or thrown
//                 resolve(event, motion)         act out what that led to
//                 hold(holding)                  show what the player keeps between turns
//                 deal(holding, motion, legal)   show what the player has to decide on
//                 area(topic)                    the box that a step of the guide points to
//   facts       the short lines under a seat's name, which need `seatWidth` pixels
//   buttons     the legal actions, each with a `key` and a `title`
//   strikes     if given, whether another player's move did something to a seat
//   blurb, keys, and `posed`: a standing for the menu's picture

import { ciaoCiao } from "./ciao.js";
import { inform } from "./dialogs.js";
import { html, onKey } from "./dom.js";
import { giro, giroTactics } from "./giro.js";
import { _ } from "./language.js";
import { quickSwitch } from "./motion.js";

export const GAMES = { ciao_ciao: ciaoCiao, giro, giro_tactics: giroTactics };

export function kindOf({ game, title }) {
  if (Object.hasOwn(GAMES, game)) return GAMES[game];
  throw new Error(_("This page has no board for {title}. It can be played with --terminal.", { title }));
}

export const rulesOf = (game) => [
  html(
    "ul",
    { class: "rules" },
    game.rules.map(({ topic, text }) => html("li", {}, html("strong", {}, `${topic}. `), text)),
  ),
  html("p", { class: "keys" }, _("Keys: {keys}, R shows the rules.", { keys: kindOf(game).keys })),
];

let current = null;

export function setRules(game) {
  current = game;
}

const showRules = () => current && inform(current.title, rulesOf(current), quickSwitch());
document.getElementById("open-rules").addEventListener("click", showRules);
onKey((event) => event.key.toLowerCase() === "r" && showRules());
