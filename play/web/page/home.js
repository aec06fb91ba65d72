// The menu of open play.

import { api } from "./api.js";
import { chooser } from "./chooser.js";
import { confirmed } from "./dialogs.js";
import { button, capital, heading, html, named, put, withNames } from "./dom.js";
import { attempt, form, go, refresh, showPage, startGame } from "./flow.js";
import { GAMES, kindOf, setRules } from "./games.js";
import { newKey } from "./identity.js";
import { _, LOCALE, ngettext } from "./language.js";
import { enter, GUEST, isNamed } from "./lobby.js";
import { card, link, nicknameField, OUTCOMES, row, storageWarning } from "./parts.js";
import { giveUp } from "./play.js";
import { namesIn, rivalsIn, tally } from "./rematch.js";

const DATE = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });
const MONEY = new Intl.NumberFormat(LOCALE, { signDisplay: "exceptZero", maximumFractionDigits: 2 });

function company(game, offer) {
  const table = ngettext("{n} player", "{n} players", game.players);
  const words = `${capital(game.title)}, ${table}, ${_("against {name}", { name: rivalsIn(game, offer) })}`;
  return withNames(words, namesIn(game, offer));
}

function unfinished(game, offer) {
  const leave = () => attempt(async () => (await giveUp(await api.game(game.number))) && refresh());
  return card(
    html("p", {}, _("Game {n} is unfinished.", { n: game.number })),
    html("p", {}, company(game, offer)),
    row(link(_("Go on with it"), `#game/${game.number}`, "primary"), button(_("Give it up"), leave)),
  );
}

function record({ games }, offer) {
  const result = ({ outcome, money }) =>
    OUTCOMES[outcome] + (money === null ? "" : `, ${MONEY.format(money)}`);
  const line = (game) =>
    html(
      "li",
      {},
      html("a", { href: `#game/${game.number}` }, _("Game {n}", { n: game.number }), `: ${result(game)}`),
      html("span", {}, company(game, offer)),
      html("time", {}, DATE.format(1000 * game.started)),
      game.reviewable && html("a", { href: `#review/${game.number}` }, _("Review")),
    );
  const title = html("h2", { tabindex: -1 }, _("Your games"), `: ${tally(games)}`);
  const reveal = () => {
    title.scrollIntoView();
    title.focus();
  };
  put(document.getElementById("tools"), button(_("Your games"), reveal));
  return card(title, html("ul", { class: "past" }, games.map(line).reverse()));
}

/** The way for a second person to use this browser. */
export function somebodyElse(label, loss) {
  const change = async () => {
    if (!(await confirmed(_("Start afresh?"), loss, _("Start afresh"), _("Stay")))) return;
    newKey();
    refresh();
  };
  return button(label, change, { class: "aside" });
}

export async function menuScreen(main, offer, signal) {
  const me = await api.me();
  if (signal.aborted) return;
  if (!offer.games.some(({ game }) => Object.hasOwn(GAMES, game))) kindOf(offer.games[0]);
  const joined = me.stage === "menu";
  const open = me.games.find(({ number }) => number === me.open_game);
  setRules(offer.games.find(({ game }) => game === open?.game) ?? offer.games[0]);
  if (!joined && me.stage !== "join") newKey(); // The old one was erased.
  const begin = async ({ nickname, opponent, friends }) => {
    await enter(me, nickname);
    if (friends) go(`seats/${opponent}`);
    else await startGame(opponent);
  };
  const onward = row(
    !isNamed(me) && nicknameField({ placeholder: GUEST }),
    html("button", { class: "primary" }, _("Play")),
    html("button", { name: "friends", value: "yes" }, _("Invite friends")),
  );
  onward.classList.add("onward");
  const loss = _("This browser will no longer reach your games.");
  const content = [
    heading(joined ? _("Ciao, {name}!", { name: named(me.nickname) }) : _("Can you beat the bots?")),
    me.notice && html("p", { class: "card warning" }, me.notice),
    !joined && storageWarning(),
    open ? unfinished(open, offer) : form(begin, chooser(offer), onward),
    me.games.length > 0 && record(me, offer),
    joined && somebodyElse(_("Play as somebody else"), loss),
  ];
  showPage(main, content, "");
}
