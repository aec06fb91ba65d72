// Playing one game. The server has the game: this shows what it sends, and sends back a choice.

import { api, poller } from "./api.js";
import { titleOf } from "./chooser.js";
import { clockFace } from "./clock.js";
import { feedCommitment, followCommitment, POLL_AMONG_FRIENDS } from "./commitment.js";
import { confirmed, inform } from "./dialogs.js";
import { button, html, notify, onKey, put, range, withNames } from "./dom.js";
import { attempt, follow, go, report } from "./flow.js";
import { guide, needsGuide } from "./guide.js";
import { _ } from "./language.js";
import { hurried, lively, Motion, quickSwitch, still } from "./motion.js";
import { link } from "./parts.js";
import { rematch, tellRecord } from "./rematch.js";
import { eventsOf, Table } from "./table.js";

// Even with no animation, the second half of a double tap must not find a new button.
const SHORTEST_TURN = 300;
const SLOW_ANSWER = 2000;

const isOn = ({ status }) => status === "in progress";

export async function playScreen(main, offer, signal, number) {
  const shown = await api.game(number);
  if (!signal.aborted) await new Sitting(main, offer, shown, signal).open();
}

/** Leave a game, if the person confirms it. */
export async function giveUp(shown) {
  const loss = shown.shared
    ? _("A bot takes your seat, and the others play on. You cannot come back to it.")
    : _("It is recorded as abandoned, and you cannot come back to it.");
  return (
    (await confirmed(_("Give up this game?"), loss, _("Give up"), _("Keep playing"))) && api.abandon(shown)
  );
}

function confetti(over) {
  for (const index of range(36)) {
    const scrap = html("i", { class: `confetti ${["star", "fox", "owl", "lynx"][index % 4]}` });
    scrap.style.left = `${Math.random() * 98}%`;
    over.append(scrap);
    const fall = { top: ["-5%", "100%"], rotate: ["0deg", `${Math.random() * 900}deg`] };
    lively.animate(scrap, fall, 1200 + Math.random() * 1600, "ease-in").then(() => scrap.remove());
  }
}

/** `shown` and `events` are the newest that the server has sent. The board follows at its pace. */
class Sitting {
  constructor(main, offer, shown, signal) {
    Object.assign(this, { offer, shown, signal, events: eventsOf(shown), log: [], busy: true });
    this.table = new Table(shown, signal);
    document.addEventListener("hurry", () => this.guide?.finish(), { signal });
    this.motion = new Motion(() => this.pace().scale());
    const leave = () => attempt(async () => (await giveUp(this.shown)) && go(""));
    this.leave = button(_("Give up"), leave, { hidden: !shown.may_leave });
    // It is on the board, where no choice will ever take its place.
    this.skip = button(_("Skip ahead"), () => (this.skipping = true), { class: "skip", hidden: true });
    this.table.stage.append(this.skip);
    this.table.open(main, {
      kind: shown.shared ? "shared" : "",
      title: shown.title,
      subtitle: this.subtitle(),
      tools: [
        quickSwitch(),
        button(_("Moves"), () => this.listMoves(), { class: "cramped" }),
        this.leave,
      ],
      controls: shown.shared && clockFace(),
    });
    onKey((event) => this.press(event), signal);
    // The game may have timed out, or moved on in another tab, while the person looked away.
    const onReturn = () => !document.hidden && isOn(this.shown) && this.look().catch(report);
    document.addEventListener("visibilitychange", onReturn, { signal });
  }

  subtitle() {
    const { number, practice, opponent, shared, has_choices: matters } = this.shown;
    if (!this.offer.study) {
      const bot = titleOf(this.offer, opponent);
      if (!matters || shared) return _("Game {n}", { n: number });
      return withNames(_("Against {name}, game {n}", { name: bot, n: number }), [bot]);
    }
    const { practice_games: practices, games } = this.offer.study;
    return practice
      ? _("Practice {n} of {total}", { n: number, total: practices })
      : _("Game {n} of {total}", { n: number - practices, total: games });
  }

  listMoves() {
    const told = this.log.map(({ sentence }) => html("li", {}, this.table.named(sentence)));
    const list = told.length
      ? html("ol", { reversed: true }, told.reverse())
      : _("Nobody has moved yet.");
    inform(_("Every move, the newest first"), list);
  }

  /** A new game is shown from its start, and any other as it stands. */
  async open() {
    const { table, shown, events, signal } = this;
    const begun = !isOn(shown) || events.some((event) => event.seat === shown.view.seat);
    this.told = begun ? events.length : 0;
    this.skipping = begun;
    await table.jump(events, this.told);
    this.tell(...events.slice(0, this.told));
    if (!this.told) {
      const first = table.cast[events[0]?.seat ?? shown.view.to_act];
      table.tell({ sentence: first.mine ? _("You go first.") : _("{name} goes first.", { name: first.name }) });
    }
    if (isOn(shown) && needsGuide(shown)) this.guide = guide(table);
    this.note(shown, {});
    const poll = poller(signal, this.offer.study ? undefined : POLL_AMONG_FRIENDS);
    const next = () => api.nextGame(poll, this.shown, this.events.length);
    if (shown.shared)
      follow(
        signal,
        () => isOn(this.shown),
        next,
        (now) => this.receive(now),
      );
    await this.guide?.finished;
    this.busy = false;
    await this.advance();
  }

  async look() {
    this.receive(await api.game(this.shown.number, this.events.length));
  }

  receive(shown) {
    const before = this.shown;
    // The answer to a move and the news of the table may overtake each other.
    if (this.signal.aborted || shown.step < before.step || (isOn(shown) && !isOn(before))) return;
    this.events.splice(shown.since, Infinity, ...eventsOf(shown));
    this.shown = shown;
    this.note(shown, before);
    this.advance();
  }

  /** What cannot wait for the board to catch up. */
  note(shown, before) {
    if (shown.shared && (isOn(shown) || isOn(before))) {
      feedCommitment(isOn(shown) ? shown : null, this.signal);
      if (!isOn(shown) && !this.offer.study) followCommitment(this.signal);
    }
    this.table.board.hold(shown.holding);
    this.leave.hidden = !shown.may_leave;
    if (!isOn(shown)) this.guide?.finish();
    else if (shown.notice && shown.notice !== before.notice) notify(shown.notice);
    this.table.cast.forEach((one, seat) => (one.name = shown.names[seat]));
  }

  /** Log these events, and who left between them. Those that befell the player are `personal`. */
  tell(...events) {
    const { log, shown } = this;
    const from = log.length;
    const departures = () =>
      shown.departures.filter(
        ({ step, seat }) =>
          step <= log.filter((line) => !line.left).length &&
          !log.some((line) => line.left && line.seat === seat),
      );
    const logDepartures = () => log.push(...departures().map((one) => ({ ...one, left: true })));
    logDepartures();
    for (const event of events) {
      const awaited = this.awaited || event.seat === shown.view.seat;
      this.awaited = awaited && event.pending;
      const struck = this.table.kind.strikes?.(event, shown.view.seat);
      log.push({ ...event, personal: (awaited && !event.pending) || struck });
      logDepartures();
    }
    if (log.length > from) this.table.tell(...log.slice(from));
  }

  pace() {
    if (this.skipping || this.signal.aborted) return still;
    const { names, seconds_left: left } = this.shown;
    const behind = this.events.length - this.told;
    // A running clock must not be spent on watching, nor a long wait for a turn.
    return (left !== null && behind > 1) || behind > 2 * names.length ? hurried : lively;
  }

  async advance() {
    if (this.busy) return;
    this.busy = true;
    for (let drawn = null; drawn !== this.shown && !this.signal.aborted; ) {
      while (this.told < this.events.length && !this.signal.aborted)
        await this.act(this.events[this.told]);
      drawn = this.shown;
      this.tell();
      this.skip.hidden = true;
      this.showSeats(isOn(drawn) ? drawn.view.to_act : null);
      if (!isOn(drawn)) await this.end();
      else if (drawn.legal.length) await this.ask();
      else this.waitFor(drawn.view.to_act);
      this.skipping = false;
    }
    this.busy = false;
  }

  showSeats(toAct) {
    const { seats, shared, start } = this.shown;
    const notes = seats.map(({ kind, costume, away }) =>
      away ? "offline" : shared && kind === "bot" && !costume && "bot",
    );
    this.table.showSeats(this.events[this.told - 1] ?? start, toAct, notes);
  }

  async act(event) {
    const { table, motion } = this;
    this.showSeats(event.seat);
    this.waitFor(event.seat);
    await table.board.play(event, motion);
    const last = !isOn(this.shown) && event === this.events.at(-1);
    const news = !last && event.sidelined !== this.events[this.told - 1]?.sidelined;
    this.tell({ ...event, aside: news && event.sidelined });
    await table.board.resolve(event, motion);
    this.told += 1;
  }

  /** Say whose move it is, or why it will not be the player's. */
  waitFor(seat) {
    const { table, shown } = this;
    const sidelined = this.events[this.told - 1]?.sidelined;
    const [name, { away }] = [shown.names[seat], shown.seats[seat]];
    const doing = away ? _("{name} has lost the connection.", { name }) : _("{name} is playing…", { name });
    const whose = seat === shown.view.seat ? "…" : doing;
    const words = away ? whose : (sidelined ?? whose);
    if (table.prompt.textContent !== words) put(table.prompt, table.named(words));
    this.enable(false);
    if (sidelined && this.events.length - this.told > 1 && this.skip.hidden) {
      this.skip.hidden = false;
      this.focus(this.skip);
    }
  }

  enable(enabled) {
    for (const choice of this.table.choices.querySelectorAll(".choice")) choice.disabled = !enabled;
  }

  async ask() {
    const { table, shown } = this;
    if (this.asked === shown.step) return;
    this.asked = shown.step;
    await table.board.deal(shown.holding, this.motion, shown.legal);
    await this.rested;
    const began = performance.now();
    put(table.prompt, table.named(shown.prompt));
    table.offer(
      table.kind.buttons(shown.legal, shown.holding).map((choice) => {
        const choose = (event) =>
          event.detail !== 2 && this.move(shown, choice.action, (performance.now() - began) / 1000);
        return button(
          [table.choiceFace(choice), html("kbd", { "aria-hidden": "true" }, choice.key)],
          choose,
          { class: choice.risky ? "choice bold" : "choice", "aria-keyshortcuts": choice.key },
        );
      }),
    );
    this.focus(shown.legal.length === 1 ? table.choices.firstChild : table.prompt);
  }

  focus(element) {
    if (!document.activeElement.closest("dialog, header, #top"))
      element.focus({ preventScroll: true });
  }

  press(event) {
    if (event.repeat) return event.key === "Enter" && event.preventDefault();
    const key = event.key.toLowerCase();
    [...this.table.choices.children]
      .find((choice) => choice.getAttribute("aria-keyshortcuts") === key)
      ?.click();
  }

  /** `asked` is the table that the player chose at, so a second try cannot play a second move. */
  async move(asked, action, seconds) {
    const { prompt } = this.table;
    const unmoved = () => this.shown.step === asked.step && isOn(this.shown);
    const waiting = html("span", { class: "waiting" }, _("Waiting for the answer…"));
    const slow = setTimeout(() => unmoved() && put(prompt, waiting), SLOW_ANSWER);
    this.enable(false);
    this.rested = new Promise((resolve) => setTimeout(resolve, SHORTEST_TURN));
    notify("");
    try {
      this.receive(await api.move(asked, this.events.length, { action, seconds }));
    } catch (refusal) {
      if (this.signal.aborted) return;
      report(refusal, () => this.move(asked, action, seconds));
      // Another tab has moved, or the time ran out, or an answer was lost on its way here.
      if (["stale", "over"].includes(refusal.code)) await this.look().catch(report);
      await this.rested;
      if (unmoved()) {
        put(prompt, this.table.named(asked.prompt));
        this.enable(true);
      }
    } finally {
      clearTimeout(slow);
    }
  }

  async end() {
    const { shown, offer, table } = this;
    if (this.ended) return;
    this.ended = true;
    const { number, view } = shown;
    const finished = shown.status === "finished";
    const won = finished && view.winners.length === 1 && view.winners[0] === view.seat;
    if (won && this.motion.scale()) confetti(table.stage);
    await this.rested;
    const stopped = { "gave up": _("You gave up."), "timed out": _("Your time ran out.") }[shown.left];
    const [verdict, why] = finished
      ? [shown.verdict, shown.ending]
      : [stopped ?? _("This game was not finished."), shown.notice];
    table.showVerdict(verdict, why);
    table.offer(
      !offer.study && rematch(shown, offer),
      !offer.study && shown.reviewable && link(_("Review"), `#review/${number}`),
      offer.study ? link(_("Continue"), "#", "primary") : link(_("Menu"), "#"),
    );
    this.focus(table.prompt);
    if (finished && !offer.study) tellRecord(shown, offer, table.prompt).catch(report);
  }
}
