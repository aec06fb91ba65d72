// The line that follows a person to every screen and into every dialog: the clock of their game,
// the table at which they wait, or a friend's offer of a rematch.

import { api, poller } from "./api.js";
import { clockFace, setClock } from "./clock.js";
import { confirmed } from "./dialogs.js";
import { button, html, notify, put, withNames } from "./dom.js";
import { attempt, follow, go, refresh } from "./flow.js";
import { _, ngettext } from "./language.js";
import { link } from "./parts.js";

// Friends' pages ask so often, in seconds, that the server soon misses one that has gone.
export const POLL_AMONG_FRIENDS = 2;

let now = {};
let declined = null;
let polling = new AbortController();

const isAt = (place) => location.hash.match(/^#\w+\/[\w-]+/)?.[0] === `#${place}`;
const waitingIn = ({ table }) => (table?.state === "waiting" ? table : null);
const say = (sentence, name) => html("span", {}, withNames(sentence, [name]));

/** Keep the line true for as long as one screen is shown. */
export function followCommitment(screen) {
  polling.abort();
  const own = new AbortController();
  polling = own;
  screen.addEventListener("abort", () => own.abort());
  const [often, seldom] = [poller(own.signal, POLL_AMONG_FRIENDS), poller(own.signal)];
  let heard = false;
  const next = () =>
    heard ? api.nextCommitment(now.game || waitingIn(now) ? often : seldom, now) : api.commitment();
  const receive = (news) => {
    heard = true;
    if (!news.played) declined = null; // An offer that is made again is shown again.
    announce(now, news);
    show(news);
  };
  draw();
  follow(own.signal, () => !(heard && now.quiet), next, receive);
}

/** A game with a clock has a poll of its own, which feeds the line while its screen is shown. */
export function feedCommitment(game, screen) {
  polling.abort();
  show({ game });
  screen.addEventListener("abort", forget);
}

const forget = () => show({});

function announce(before, news) {
  if (news.game && waitingIn(before) && !isAt(`game/${news.game.number}`)) {
    if (!isAt(`table/${before.table.token}`))
      go(`game/${news.game.number}`, _("Your game has begun."));
  } else if (before.game && !news.game) {
    if (location.hash) notify(news.notice ?? _("Your game with friends has ended."));
    else refresh();
  }
}

function show(news) {
  now = news;
  setClock(now.game);
  draw();
}

function content(inDialog) {
  const { game, table, played } = now;
  if (game) {
    if (isAt(`game/${game.number}`)) return inDialog && clockFace();
    const idle = html("span", { class: "idle" }, _("Your game with friends is going on."));
    return [clockFace(), idle, link(_("Go to the game"), `#game/${game.number}`)];
  }
  const offer = played?.rematch;
  if (offer && declined !== offer.token && !isAt(`table/${offer.token}`)) {
    const decline = () => {
      declined = offer.token;
      draw();
    };
    return [
      say(_("{name} asks for a rematch.", { name: offer.maker }), offer.maker),
      button(_("Join"), () => attempt(() => joinRematch(played))),
      button(_("No"), decline),
    ];
  }
  if (!table || isAt(`table/${table.token}`)) return null;
  const { mine, maker, state, seats, token } = table;
  if (state !== "waiting") {
    const closed = mine
      ? _("Your table was closed.")
      : _("{name}'s table was closed.", { name: maker });
    return [say(closed, maker), button(_("OK"), () => attempt(() => api.atTable(table, "leave")))];
  }
  const free = seats.filter(({ kind }) => kind === "free").length;
  const players = ngettext("{n} more player", "{n} more players", free);
  const waits = mine
    ? _("Your table waits for {players}.", { players })
    : _("{name}'s table waits for {players}.", { name: maker, players });
  return [say(waits, maker), link(_("Go to the table"), `#table/${token}`)];
}

/** A line is left alone while it says the same, so that its buttons keep their focus and taps. */
function draw() {
  for (const line of document.querySelectorAll(".commitment")) {
    const fresh = html("div", {}, content(line.closest("dialog") !== null));
    const gist = `${fresh.innerHTML.replaceAll(/ ?guarded/g, "")} ${now.played?.token} ${now.table?.token}`;
    if (line.dataset.gist !== gist) put(line, [...fresh.childNodes]);
    line.dataset.gist = gist;
  }
}

new MutationObserver(draw).observe(document.body, { childList: true }); // A dialog has opened.

/** Whether the person may sit down at a new table, which gives up their seat at any other. */
export async function mayCommit(token) {
  const table = waitingIn(await api.commitment());
  if (!table || table.token === token) return true;
  if (!table.mine) {
    const loss = _("You are waiting at {name}'s table. You can have a seat at one table only.", {
      name: table.maker,
    });
    const title = _("Leave the other table?");
    return confirmed(title, withNames(loss, [table.maker]), _("Leave it"), _("Stay"));
  }
  const guests = table.seats.filter(({ kind }) => kind === "person").map(({ name }) => name);
  const told = _("Its guests are told: {names}.", { names: guests.join(", ") });
  const loss = [
    _("You have a table waiting already, for {title}. Its link will stop working.", {
      title: table.title,
    }),
    guests.length > 0 && withNames(` ${told}`, guests),
  ];
  return confirmed(_("Close your other table?"), loss, _("Close it"), _("Keep it"));
}

export async function joinRematch(played) {
  if (!(await mayCommit(played.rematch?.token))) return;
  go(`table/${(await api.atTable(played, "rematch")).token}`);
}
