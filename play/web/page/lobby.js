// A table with friends: choosing its seats, and waiting for them to be filled.

import { api, poller } from "./api.js";
import { opponentsAt, titleOf } from "./chooser.js";
import { confirmed } from "./dialogs.js";
import { button, count, heading, html, notify, put, range } from "./dom.js";
import { attempt, follow, form, go, refresh, showPage } from "./flow.js";
import { setRules } from "./games.js";
import { newKey } from "./identity.js";
import { card, copyable, howToPlay, link, nicknameField, row, storageWarning } from "./parts.js";

const MOVE_SECONDS = [30, 60, 120, 600];
const USUAL_SECONDS = 120;

export const GUEST = "Guest";

export const isNamed = (me) => me.stage === "menu" && me.nickname !== GUEST;

/** Join, as a guest if no name is given. A guest can give one later. */
export async function enter(me, nickname) {
  const name = nickname?.trim();
  if (me.stage !== "menu") Object.assign(me, await api.join({ nickname: name || GUEST }));
  else if (name) Object.assign(me, await api.rename(name));
}

export const duration = (seconds) =>
  seconds % 60 ? count(seconds, "second") : count(seconds / 60, "minute");

function select(label, name, options, chosen) {
  const option = ([value, text]) => html("option", { value, selected: value === chosen }, text);
  return html(
    "div",
    { class: "field" },
    html("label", { for: name }, label),
    html("select", { name, id: name }, options.map(option)),
  );
}

const nameOf = ({ mine, maker }) => (mine ? "Your table" : `${maker}'s table`);
const watched = new Set();

/** Gives the person's tables that have not begun. From any screen, they are called to one that does. */
export async function watchMyTables() {
  const tables = await api.myTables();
  for (const lobby of tables) {
    if (lobby.state === "waiting" && !watched.has(lobby.token)) watch(lobby);
  }
  return tables;
}

async function watch(first) {
  const { signal } = new AbortController();
  const poll = poller(signal);
  let lobby = first;
  const receive = (now) => {
    const isNews = now.version !== lobby.version;
    lobby = now;
    // The table's own screen follows it too.
    const isThere = location.hash.includes(now.token) || location.hash === `#game/${now.number}`;
    if (!isNews || !now.seated || isThere) return;
    if (now.number) go(`game/${now.number}`, `${nameOf(now)} has begun its game.`);
    else if (!location.hash) document.querySelector(".waiting-table") && refresh();
    else if (now.state === "closed" && !now.mine) notify(`${nameOf(now)} was closed.`);
  };
  watched.add(first.token);
  const waiting = () => lobby.seated && lobby.state === "waiting";
  await follow(signal, waiting, () => api.nextTable(poll, lobby), receive);
  watched.delete(first.token);
}

/** What the menu says of a table that the person sits at. */
export function waitingTable(lobby) {
  const free = lobby.seats.filter(({ kind }) => kind === "free").length;
  const dismiss = () => attempt(() => api.atTable(lobby, "leave").then(refresh));
  const [words, control] =
    lobby.state === "waiting"
      ? [
          `waits for ${count(free, "more player")}. You will be called when it starts.`,
          link("Go to the table", `#table/${lobby.token}`),
        ]
      : ["was closed before its game began.", button("OK", dismiss)];
  const text = html("p", {}, html("bdi", {}, nameOf(lobby)), ` for ${lobby.title} ${words}`);
  return html("div", { class: "card warning waiting-table" }, text, row(control));
}

async function mayReplaceMyTable() {
  const earlier = (await api.myTables()).find(({ mine, state }) => mine && state === "waiting");
  if (!earlier) return true;
  const guests = earlier.seats.filter(({ kind }) => kind === "person").map(({ name }) => name);
  const told = guests.length ? ` Its guests are told: ${guests.join(", ")}.` : "";
  const loss = `You have one waiting already, for ${earlier.title}. Its link will stop working.${told}`;
  return confirmed("Close your other table?", loss, "Close it", "Keep it");
}

export async function seatsScreen(main, offer, signal, id) {
  const me = await api.me();
  if (signal.aborted) return;
  const bot = offer.opponents.find((one) => one.id === id);
  if (!bot) return go("");
  const game = offer.games.find((one) => one.game === bot.game);
  const bots = game.has_choices
    ? opponentsAt(offer, bot.game, bot.players).map((one) => [one.id, `The bot ${one.title}`])
    : [[id, "A bot"]];
  const others = range(bot.players - 1).map((index) => index + 2);
  const make = async (fields) => {
    if (!(await mayReplaceMyTable())) return;
    await enter(me, fields.nickname);
    const seats = ["you", ...others.map((seat) => fields[`seat${seat}`])];
    const { token } = await api.makeTable({ opponent: id, seats, move_seconds: +fields.seconds });
    go(`table/${token}`);
  };
  const occupants = [["friend", "A friend"], ...bots];
  const limits = MOVE_SECONDS.map((seconds) => [seconds, duration(seconds)]);
  setRules(game);
  showPage(main, [
    heading("Make a table"),
    html(
      "p",
      {},
      `${game.title}, for ${bot.players} players. You have seat 1. Who has the others?`,
    ),
    form(
      make,
      !isNamed(me) && nicknameField(),
      row(
        others.map((seat) =>
          select(`Seat ${seat}`, `seat${seat}`, occupants, seat === 2 ? "friend" : id),
        ),
      ),
      select("Time for a move", "seconds", limits, USUAL_SECONDS),
      html("p", { class: "keys" }, "A bot takes over from anyone who leaves or runs out of time."),
      row(html("button", { class: "primary" }, "Make the table"), link("Menu", "#")),
    ),
  ]);
}

function seatLine({ kind, name }, offer) {
  const who = html("bdi", {}, kind === "bot" ? titleOf(offer, name) : name);
  const words = { you: [who, " (you)"], person: who, bot: ["The bot ", who], free: "A free seat" };
  return html("li", { class: kind === "free" && "waiting" }, words[kind]);
}

export async function lobbyScreen(main, offer, signal, token) {
  let [lobby, me] = await Promise.all([api.table(token), api.me()]);
  if (signal.aborted) return;
  if (!["join", "menu"].includes(me.stage)) newKey(); // The old one was erased.
  const game = offer.games.find((one) => one.game === lobby.game);
  const [seats, controls] = [
    html("ol", { "aria-live": "polite" }),
    html("div", { class: "stack" }),
  ];
  const act = (deed) => async () => receive(await api.atTable(lobby, deed));

  async function sit({ nickname }) {
    await enter(me, nickname);
    await act("sit")();
  }

  function controlsNow() {
    if (lobby.state !== "waiting") {
      const why = lobby.state === "closed" ? "was closed" : "is full, and its game has begun";
      return [html("p", { role: "status" }, `This table ${why}.`), row(link("Menu", "#"))];
    }
    if (!lobby.seated) {
      const who = isNamed(me) && html("p", {}, "You are ", html("bdi", {}, me.nickname), ".");
      const take = html("button", { class: "primary" }, "Take a seat");
      return [storageWarning(), who, form(sit, row(!who && nicknameField(), take))];
    }
    const leave = () => attempt(() => api.atTable(lobby, "leave").then(() => go("")));
    return [
      html("p", {}, "The game starts when every seat is taken. Friends come by this link:"),
      copyable(`${location.origin}${location.pathname}#table/${token}`, "address"),
      /^(localhost|127\..*|\[::1\])$/.test(location.hostname) &&
        html(
          "p",
          { class: "keys" },
          "This address works on this computer only. For other devices, start the server with " +
            "--host, and open the page by an address that they can reach.",
        ),
      row(
        lobby.mine && button("Start now, with bots", () => attempt(act("start"))),
        button(lobby.mine ? "Close the table" : "Leave the table", leave),
      ),
    ];
  }

  let drawn = null;
  function receive(next) {
    lobby = next;
    if (lobby.number) return location.replace(`#game/${lobby.number}`);
    put(
      seats,
      lobby.seats.map((seat) => seatLine(seat, offer)),
    );
    // Somebody else's arrival must not empty a nickname that is half typed.
    const state = `${lobby.state} ${lobby.seated}`;
    if (state !== drawn) put(controls, controlsNow());
    drawn = state;
    // On a phone, a long list of seats must not push "Take a seat" out of sight.
    controls[lobby.seated ? "before" : "after"](seats.parentElement);
  }

  setRules(game);
  showPage(main, [
    heading([html("bdi", {}, lobby.maker), "'s table"]),
    html("p", {}, `${lobby.title}, with ${duration(lobby.move_seconds)} for each move.`),
    controls,
    card(seats),
    game && howToPlay(game),
  ]);
  receive(lobby);
  const poll = poller(signal);
  const next = () => api.nextTable(poll, lobby);
  await follow(signal, () => lobby.state === "waiting", next, receive);
}
