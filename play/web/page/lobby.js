// A table with friends: choosing its seats, and waiting for them to be filled.

import { api, poller } from "./api.js";
import { opponentsAt, titleOf } from "./chooser.js";
import { followCommitment, mayCommit, POLL_AMONG_FRIENDS } from "./commitment.js";
import { button, heading, html, named, put, range, withNames } from "./dom.js";
import { attempt, follow, form, go, showPage } from "./flow.js";
import { setRules } from "./games.js";
import { newKey } from "./identity.js";
import { _, ngettext } from "./language.js";
import { card, copyable, howToPlay, link, nicknameField, row, storageWarning } from "./parts.js";

const MOVE_SECONDS = [30, 60, 120, 600];
const USUAL_SECONDS = 120;

export const GUEST = _("Guest");

export const isNamed = (me) => me.stage === "menu" && ![GUEST, "Guest"].includes(me.nickname);

/** Join, as a guest if no name is given. A guest can give one later. */
export async function enter(me, nickname) {
  const name = nickname?.trim();
  if (me.stage !== "menu") Object.assign(me, await api.join({ nickname: name || GUEST }));
  else if (name) Object.assign(me, await api.rename(name));
}

export const duration = (seconds) =>
  seconds % 60
    ? ngettext("{n} second", "{n} seconds", seconds)
    : ngettext("{n} minute", "{n} minutes", seconds / 60);

function select(label, name, options, chosen) {
  const option = ([value, text]) => html("option", { value, selected: value === chosen }, text);
  return html(
    "div",
    { class: "field" },
    html("label", { for: name }, label),
    html("select", { name, id: name }, options.map(option)),
  );
}

export async function seatsScreen(main, offer, signal, id) {
  const me = await api.me();
  if (signal.aborted) return;
  const bot = offer.opponents.find((one) => one.id === id);
  if (!bot) return go("");
  const game = offer.games.find((one) => one.game === bot.game);
  const entry = (one) => [one.id, _("The bot {name}", { name: one.title })];
  const bots = game.has_choices
    ? opponentsAt(offer, bot.game, bot.players).map(entry)
    : [[id, _("A bot")]];
  const others = range(bot.players - 1).map((index) => index + 2);
  const make = async (fields) => {
    if (!(await mayCommit())) return;
    await enter(me, fields.nickname);
    const seats = ["you", ...others.map((seat) => fields[`seat${seat}`])];
    const { token } = await api.makeTable({ opponent: id, seats, move_seconds: +fields.seconds });
    go(`table/${token}`);
  };
  const occupants = [["friend", _("A friend")], ...bots];
  const size = ngettext("for {n} player", "for {n} players", bot.players);
  const takeover = _("A bot takes over from anyone who leaves or runs out of time.");
  const limits = MOVE_SECONDS.map((seconds) => [seconds, duration(seconds)]);
  setRules(game);
  showPage(main, [
    heading(_("Make a table")),
    html("p", {}, `${game.title}, ${size}. `, _("You have seat 1. Who has the others?")),
    form(
      make,
      !isNamed(me) && nicknameField(),
      row(
        others.map((seat) =>
          select(_("Seat {n}", { n: seat }), `seat${seat}`, occupants, seat === 2 ? "friend" : id),
        ),
      ),
      select(_("Time for a move"), "seconds", limits, USUAL_SECONDS),
      html("p", { class: "keys" }, takeover),
      row(html("button", { class: "primary" }, _("Make the table")), link(_("Menu"), "#")),
    ),
  ]);
}

function seatLine({ kind, name, away }, offer, game) {
  const who = kind === "bot" ? titleOf(offer, name) : name;
  const words = {
    you: _("{name} (you)", { name: who }),
    person: away ? _("{name} (not here just now)", { name: who }) : who,
    bot: game.has_choices ? _("The bot {name}", { name: who }) : _("A bot"),
    free: _("A free seat"),
  };
  return html("li", { class: kind === "free" && "waiting" }, withNames(words[kind], [who]));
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
    if (!(await mayCommit(token))) return;
    await enter(me, nickname);
    await act("sit")();
    if (!signal.aborted) followCommitment(signal);
  }

  function controlsNow() {
    if (lobby.state !== "waiting") {
      const why =
        lobby.state === "closed"
          ? _("This table was closed.")
          : _("This table is full, and its game has begun.");
      return [html("p", { role: "status" }, why), row(link(_("Menu"), "#"))];
    }
    if (!lobby.seated) {
      const who = isNamed(me) && html("p", {}, _("You are {name}.", { name: named(me.nickname) }));
      const take = html("button", { class: "primary" }, _("Take a seat"));
      return [storageWarning(), who, form(sit, row(!who && nicknameField(), take))];
    }
    const leave = () => attempt(() => api.atTable(lobby, "leave").then(() => go("")));
    return [
      html("p", {}, _("The game starts when every seat is taken. Friends come by this link:")),
      copyable(`${location.origin}${location.pathname}#table/${token}`, "address"),
      /^(localhost|127\..*|\[::1\])$/.test(location.hostname) &&
        html(
          "p",
          { class: "keys" },
          _(
            "This address works on this computer only. For other devices, start the server with " +
              "--host, and open the page by an address that they can reach.",
          ),
        ),
      row(
        lobby.mine && button(_("Start now, with bots"), () => attempt(act("start"))),
        button(lobby.mine ? _("Close the table") : _("Leave the table"), leave),
      ),
    ];
  }

  const time = duration(lobby.move_seconds);
  let drawn = null;
  function receive(next) {
    lobby = next;
    if (lobby.number) return location.replace(`#game/${lobby.number}`);
    put(
      seats,
      lobby.seats.map((seat) => seatLine(seat, offer, game)),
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
    heading(_("{name}'s table", { name: named(lobby.maker) })),
    html("p", {}, _("{title}, with {time} for each move.", { title: lobby.title, time })),
    controls,
    card(seats),
    game && howToPlay(game),
  ]);
  receive(lobby);
  const poll = poller(signal, POLL_AMONG_FRIENDS);
  const next = () => api.nextTable(poll, lobby);
  await follow(signal, () => lobby.state === "waiting", next, receive);
}
