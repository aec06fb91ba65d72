// After a game of open play: the record against this opponent, and the way to play them again.

import { api, poller } from "./api.js";
import { opponentsAt, titleOf } from "./chooser.js";
import { button, html } from "./dom.js";
import { attempt, follow, go, startGame } from "./flow.js";

const LIST = new Intl.ListFormat("en-GB");

/** Whom a past game was played against. */
export function rivalsIn({ game, opponent, friends }, offer) {
  if (friends.length) return LIST.format(friends);
  const matters = offer.games.find((one) => one.game === game)?.has_choices ?? true;
  const titles = opponent.split(", ").map((name) => titleOf(offer, name));
  return matters ? LIST.format(titles) : "the bots";
}

/** Such as "2 won, 1 lost". */
export const tally = (games) =>
  ["won", "drawn", "lost"]
    .map((outcome) => [games.filter((game) => game.outcome === outcome).length, outcome])
    .filter(([number, outcome]) => number || outcome !== "drawn")
    .map((pair) => pair.join(" "))
    .join(", ");

export async function tellRecord({ number }, offer, prompt) {
  const { games } = await api.me();
  const kind = (game) => `${game.game} ${game.players} ${rivalsIn(game, offer)}`;
  const played = games.find((game) => game.number === number);
  const alike = games.filter((game) => kind(game) === kind(played));
  const rivals = html("bdi", {}, rivalsIn(played, offer));
  prompt.append(html("span", { class: "record" }, " Against ", rivals, `: ${tally(alike)}.`));
}

/** The button for a rematch, or nothing if this opponent is no longer on offer. */
export function rematch(shown, offer, table, signal) {
  const here = opponentsAt(offer, shown.game, shown.names.length);
  if (shown.shared) {
    return shown.status === "finished" && here.length > 0 && amongFriends(shown, table, signal);
  }
  const same = here.find((one) => one.name === shown.opponent);
  return same && button("Rematch", () => startGame(same.id), { class: "primary" });
}

function amongFriends({ number }, table, signal) {
  const join = async () => {
    const next = await api.atTable(await api.tableOf(number), "rematch");
    go(`table/${next.token}`);
  };
  const element = button("Rematch", () => attempt(join), { class: "primary" });
  const poll = poller(signal);
  let lobby = null;
  const receive = (now) => {
    const { state, maker, seated } = now.rematch ?? {};
    if (state === "waiting" && !seated && lobby?.rematch?.state !== state) {
      table.tell({ sentence: `${maker} asks for a rematch.` });
    }
    element.disabled = state === "started";
    lobby = now;
  };
  const next = () => (lobby ? api.nextTable(poll, lobby) : api.tableOf(number));
  follow(signal, () => !element.disabled, next, receive);
  return element;
}
