// After a game of open play: the record against this opponent, and the way to play them again.

import { api } from "./api.js";
import { opponentsAt, titleOf } from "./chooser.js";
import { joinRematch } from "./commitment.js";
import { confirmed } from "./dialogs.js";
import { button, html, withNames } from "./dom.js";
import { attempt, startGame } from "./flow.js";
import { _, LOCALE, ngettext } from "./language.js";

const LIST = new Intl.ListFormat(LOCALE);

/** Whom a past game was played against. In a game of pure luck, bots have no names. */
export function namesIn({ game, opponent, friends }, offer) {
  if (friends.length) return friends;
  const matters = offer.games.find((one) => one.game === game)?.has_choices ?? true;
  return matters ? opponent.split(", ").map((name) => titleOf(offer, name)) : [];
}

export const rivalsIn = (game, offer) => LIST.format(namesIn(game, offer)) || _("the bots");

/** Such as "2 won, 1 lost". */
export function tally(games) {
  const number = (outcome) => games.filter((game) => game.outcome === outcome).length;
  const [won, drawn, lost] = ["won", "drawn", "lost"].map(number);
  const draws = drawn ? `${ngettext("{n} drawn", "{n} drawn", drawn)}, ` : "";
  return `${ngettext("{n} won", "{n} won", won)}, ${draws}${ngettext("{n} lost", "{n} lost", lost)}`;
}

/** The record against these rivals under these rules. A game that a bot won is no friend's win. */
export async function tellRecord({ number }, offer, prompt) {
  const { games } = await api.me();
  const kind = (game) => `${game.rules_id} ${game.friends.length} ${rivalsIn(game, offer)}`;
  const played = games.find((game) => game.number === number);
  const alike = games.filter((game) => kind(game) === kind(played));
  const ours = alike.filter((game) => !game.bot_won);
  const rivals = rivalsIn(played, offer);
  const told = _("Against {rivals}: {record}.", { rivals, record: tally(ours) });
  const n = alike.length - ours.length;
  const bots = n > 0 && ` ${_("Won by a bot: {n}.", { n })}`;
  const record = withNames(` ${told}`, namesIn(played, offer));
  prompt.append(html("span", { class: "record" }, record, bots));
}

const NEW_RULES = _(
  "The rules have changed since that game. A rematch is played under the new ones, which the " +
    "button “Rules” will show, and it begins a new record.",
);

/** The button for a rematch, or nothing if this opponent is no longer on offer. */
export function rematch(shown, offer) {
  const { game, names, number, opponent, shared, status } = shown;
  const sameIn = (today) => opponentsAt(today, game, names.length).find((o) => o.name === opponent);
  const alone = async () => {
    // The server may have been started again since this screen was drawn.
    const [today, { games }] = await Promise.all([api.offer(), api.me()]);
    const same = sameIn(today);
    const changed = same && same.rules_id !== games.find((one) => one.number === number).rules_id;
    const title = _("Play under new rules?");
    if (changed && !(await confirmed(title, NEW_RULES, _("Play"), _("Cancel")))) return;
    await startGame(same?.id);
  };
  const withFriends = async () => joinRematch(await api.tableOf(number));
  const again = () => attempt(shared ? withFriends : alone);
  const possible = shared ? status === "finished" : sameIn(offer);
  return possible && button(_("Rematch"), again, { class: "primary" });
}
