// The menu's choice of a game, a table size and an opponent, which the browser remembers.

import { html, put } from "./dom.js";
import { GAMES, setRules } from "./games.js";
import { _ } from "./language.js";
import { poster } from "./parts.js";
import { face, icon } from "./pieces.js";
import { recall, remember } from "./storage.js";

const group = (title, name) =>
  html("fieldset", { class: name, "aria-label": title }, html("legend", {}, title), html("div"));

const STRENGTHS = [null, _("Very easy"), _("Easy"), _("Hard"), _("Very hard"), _("Hardest")];
const EASY = 2;

/** The weakest first, after any that the host has brought. */
export const opponentsAt = (offer, game, players) =>
  offer.opponents
    .filter((one) => one.game === game && one.players === players)
    .sort((one, other) => one.strength - other.strength);

/** In a game of pure luck a bot has no title, so those entries are passed over. */
export const titleOf = (offer, name) =>
  offer.opponents.find((one) => one.name === name && one.strength)?.title ?? name;

function portrait({ title, costume, name, strength }) {
  return [
    icon(face({ face: "steel", costume })),
    html("strong", { translate: "no" }, title),
    strength && html("span", { class: `strength-${strength}` }, STRENGTHS[strength]),
    name !== title && html("small", { translate: "no" }, name),
  ];
}

export function chooser(offer) {
  // What the person last asked for. It is kept even while a table does not have it.
  const wanted = JSON.parse(recall("menu") ?? "{}");
  const games = offer.games.filter(({ game }) => Object.hasOwn(GAMES, game));
  const [gameGroup, sizeGroup, botGroup] = [
    group(_("Game"), "games"),
    group(_("Players"), "players"),
    group(_("Opponent"), "opponents"),
  ];
  const remark = html("p", { class: "keys", role: "status" });

  /** Fill a group, and give the item that is chosen: the wanted one, or else the usual. */
  function fill(fieldset, name, items, describe, then, usual = items[0]) {
    const chosen = items.find((item) => describe(item).known === wanted[name]) ?? usual;
    const option = (item) => {
      const { known, value = known, content } = describe(item);
      const onchange = () => {
        wanted[name] = known;
        remember("menu", JSON.stringify(wanted));
        then(item);
      };
      const input = html("input", {
        type: "radio",
        name,
        value,
        checked: item === chosen,
        onchange,
      });
      return html("label", { class: "option" }, input, content());
    };
    put(fieldset.lastChild, items.map(option));
    return chosen;
  }

  function fillOpponents(game, players) {
    const here = opponentsAt(offer, game.game, players);
    const describe = (one) => ({ known: one.name, value: one.id, content: () => portrait(one) });
    const easy = here.find(({ strength }) => strength === EASY);
    const introduce = ({ name, about }) => {
      const missed = offer.opponents.find((one) => one.name === wanted.opponent);
      const why =
        missed &&
        missed.name !== name &&
        _("{name} does not play at this table.", { name: titleOf(offer, missed.name) });
      const luck = _("This game is all luck: any bot will do.");
      put(remark, game.has_choices ? [why, " ", about] : luck);
    };
    botGroup.hidden = !game.has_choices;
    introduce(fill(botGroup, "opponent", here, describe, introduce, easy));
  }

  function fillSizes(game) {
    setRules(game);
    const sizes = offer.opponents.filter((one) => one.game === game.game).map((one) => one.players);
    const describe = (size) => ({ known: size, content: () => html("strong", {}, size) });
    const then = (size) => fillOpponents(game, size);
    then(fill(sizeGroup, "players", [...new Set(sizes)], describe, then));
  }

  const describe = (one) => ({
    known: one.game,
    content: () => [
      poster(one),
      html("strong", {}, one.title),
      html("small", {}, GAMES[one.game].blurb),
    ],
  });
  fillSizes(fill(gameGroup, "game", games, describe, fillSizes));
  return [gameGroup, sizeGroup, html("div", {}, botGroup, remark)];
}
