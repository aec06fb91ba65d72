// A game's board with its players, sentences and controls, which playing and reviewing both show.
// Everything has a place of its own in the window (see table.css), and only the board gives way.

import { html, put, svg, withNames } from "./dom.js";
import { abridge, holdsItsContent, shrink } from "./fit.js";
import { kindOf, setRules } from "./games.js";
import { _, ngettext } from "./language.js";
import { still } from "./motion.js";
import { die, face, icon } from "./pieces.js";

const NOTES = { offline: _("offline"), bot: _("bot") };

/** The events of a game, each with all that the server has said of it. */
export const eventsOf = ({ view, scenes, sentences }) =>
  view.history.map((event, index) => ({ ...event, ...scenes[index], sentence: sentences[index] }));

export class Table {
  constructor(shown, signal) {
    const { names, seats, view } = shown;
    const cast = names.map((name, seat) => ({ ...seats[seat], name, mine: seat === view.seat }));
    Object.assign(this, { game: shown, cast, kind: kindOf(shown), topic: null });
    this.board = new this.kind.Board(shown, cast);
    this.shade = this.board.element.appendChild(svg("path", { class: "shade" }));
    this.stage = html("div", { class: "stage" }, this.board.element);
    const hasLongNames = shown.shared || names.some((name) => name.length > 4);
    const crowded = hasLongNames && cast.length > 4 ? "crowded" : "";
    this.seats = html("ul", {
      class: `seats ${this.kind.seatWidth > 100 ? "roomy" : crowded}`,
      "aria-label": _("Players, in playing order"),
    });
    this.seats.style.setProperty("--seat", `${this.kind.seatWidth}px`);
    this.latest = html("div", { class: "latest", role: "log", "aria-label": _("What happened") });
    this.prompt = html("p", { id: "prompt", tabindex: -1, "aria-live": "polite" });
    this.choices = html("div", { class: "choices", role: "group", "aria-labelledby": "prompt" });
    setRules(shown);
    const observer = new ResizeObserver(() => this.layOut());
    for (const box of [this.stage, this.latest]) observer.observe(box);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Take over the window. `story` goes with the sentences, and `controls` under the choices. */
  open(main, { kind = "", title, subtitle, tools, story, controls }) {
    put(
      document.getElementById("title"),
      html("h1", { tabindex: -1 }, title),
      html("p", {}, subtitle),
    );
    put(document.getElementById("tools"), tools);
    this.element = html(
      "div",
      { class: `table ${kind}` },
      this.seats,
      this.stage,
      html("div", { class: "story card" }, this.latest, story),
      html("div", { class: "controls card" }, this.prompt, this.choices, controls),
    );
    this.element.classList.toggle("many", this.cast.length > 2);
    put(main, this.element);
    this.board.show(this.game.start);
    this.showSeats(this.game.start);
    this.layOut();
  }

  layOut() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    if (width && height) this.board.layOut(width, height);
    this.spotlight(this.topic);
    this.fitSentence();
    this.fitChoices();
    this.fitNames();
  }

  /** Dim the board, but for one part. */
  spotlight(topic) {
    this.topic = topic;
    const [x, y, width, height] = (topic && this.board.area(topic)) || [];
    const hole = `M${x + 8} ${y}h${width - 16}q8 0 8 8v${height - 16}q0 8-8 8h${16 - width}q-8 0-8-8v${16 - height}q0-8 8-8z`;
    this.shade.setAttribute("d", width ? `M-4000-4000H4000V4000H-4000z${hole}` : "");
  }

  /** Show the table after so many events, with the traces that the last few have left. */
  async jump(events, count) {
    const from = Math.max(count - 2 * this.cast.length, 0);
    this.board.show(events[from - 1] ?? this.game.start);
    for (const event of events.slice(from, count)) {
      await this.board.play(event, still);
      await this.board.resolve(event, still);
    }
  }

  /** A sentence of the server's, with the other players' names marked as names. */
  named(sentence) {
    return withNames(sentence, this.cast.filter((one) => !one.mine).map((one) => one.name));
  }

  showVerdict(verdict, why) {
    const strong = html("strong", { class: "verdict" }, this.named(verdict));
    put(this.prompt, strong, why && [" ", this.named(why)]);
  }

  /** What stands on the button of a choice. */
  choiceFace({ die: value, title, hint }) {
    return [
      html("strong", {}, value ? icon(die(value)) : null, title),
      hint && html("small", {}, this.named(hint)),
    ];
  }

  /** Add events' sentences to the log. Those from the player's last decision on are `fresh`. */
  tell(...events) {
    for (const { seat, sentence, aside, personal, pending } of events) {
      const speaker = this.cast[seat];
      if (speaker?.mine || this.element.matches(".review"))
        for (const line of this.latest.querySelectorAll(".fresh")) line.className = "";
      const line = html(
        "p",
        { class: "fresh" },
        speaker && icon(face(speaker)),
        html("span", {}, this.named(sentence), aside && html("em", {}, ` ${aside}`)),
      );
      line.classList.toggle("personal", Boolean(personal));
      line.classList.toggle("minor", !speaker || (pending && this.awaitsAnswers) === true);
      this.awaitsAnswers = pending === true;
      this.latest.append(line);
    }
    this.fitSentence();
  }

  /**
   * Keep the fresh sentences in sight. Where they are too many for a list, they run together, less
   * the answers that only passed a claim on. After that the oldest that did nothing to the player
   * give way, and are counted.
   */
  fitSentence() {
    const { latest } = this;
    const fresh = [...latest.querySelectorAll(".fresh")];
    const top = (box) => box.getBoundingClientRect().top;
    latest.classList.remove("dense");
    latest.style.fontSize = "";
    delete latest.dataset.more;
    for (const line of latest.querySelectorAll("[hidden]")) line.hidden = false;
    latest.scrollTop = latest.scrollHeight;
    const above = fresh.length ? top(fresh[0]) - top(latest) : 0;
    latest.classList.toggle("fading", latest.scrollTop > 0 && above > 0);
    latest.style.setProperty("--fade", `${Math.min(above, 24)}px`);
    if (above > -1) return;
    latest.classList.add("dense");
    const fits = () => latest.scrollHeight <= latest.clientHeight;
    shrink(latest, fits);
    const spare = ["not(.personal, .minor)", "is(.personal)"].flatMap((kind) => [
      ...latest.querySelectorAll(`.fresh:${kind}:not(:last-child)`),
    ]);
    for (const [index, line] of spare.entries()) {
      if (fits()) break;
      line.hidden = true;
      const more = ngettext("{n} more move under “Moves”.", "{n} more moves under “Moves”.", index + 1);
      latest.dataset.more = `${more} `;
    }
  }

  offer(...choices) {
    const before = this.choices.textContent;
    put(this.choices, choices);
    // A tap cannot go astray among the same buttons in the same places.
    if (this.choices.textContent === before)
      for (const choice of this.choices.children) choice.classList.remove("guarded");
    this.fitChoices();
  }

  fitNames() {
    this.seats.querySelectorAll("bdi").forEach((one, seat) => abridge(one, this.cast[seat].name));
  }

  fitChoices() {
    for (const choice of this.choices.children) shrink(choice, () => holdsItsContent(choice));
  }

  /** `notes` may have a key of `NOTES` for each seat. */
  showSeats(standing, toAct, notes = []) {
    const seat = (one, index) =>
      html(
        "li",
        { class: notes[index], "aria-current": index === toAct && "true" },
        icon(face(one)),
        html(
          "strong",
          {},
          html("bdi", { title: one.name, translate: one.mine && "yes" }),
          notes[index] && html("em", {}, ` ${NOTES[notes[index]]}`),
        ),
        html(
          "span",
          { class: "facts" },
          this.kind
            .facts(standing, index, this.game.settings)
            .map((fact) => html("span", {}, `${fact} `)),
        ),
      );
    put(this.seats, this.cast.map(seat));
    this.fitNames();
  }
}
