// A game's board with its players, sentences and controls, which playing and reviewing both show.
// Everything has a place of its own in the window (see table.css), and only the board gives way.

import { capital, html, put, svg } from "./dom.js";
import { abridge, holdsItsContent, shrink } from "./fit.js";
import { kindOf, setRules } from "./games.js";
import { still } from "./motion.js";
import { die, FACES, face, icon } from "./pieces.js";

/** Who sits where. The player is the star, Fox is the fox, and friends get the faces left over. */
export function castOf(names, mine) {
  const own = names.map((name, seat) =>
    seat === mine ? FACES[0] : FACES.find((one) => capital(one) === name),
  );
  const spare = FACES.filter((one) => !own.includes(one));
  return names.map((name, seat) => ({ name, mine: seat === mine, face: own[seat] ?? spare.pop() }));
}

/** The events of a game, each with all that the server has said of it. */
export const eventsOf = ({ view, scenes, sentences }) =>
  view.history.map((event, index) => ({ ...event, ...scenes[index], sentence: sentences[index] }));

/** What stands on the button of a choice. */
export const choiceFace = ({ die: value, title, hint }) => [
  html("strong", {}, value ? icon(die(value)) : null, title),
  hint && html("small", {}, hint),
];

export class Table {
  constructor(shown, signal) {
    const cast = castOf(shown.names, shown.view.seat);
    Object.assign(this, { game: shown, cast, kind: kindOf(shown), topic: null });
    this.board = new this.kind.Board(shown, cast);
    this.shade = this.board.element.appendChild(svg("path", { class: "shade" }));
    this.stage = html("div", { class: "stage" }, this.board.element);
    const crowded = shown.shared && cast.length > 4 ? "crowded" : "";
    this.seats = html("ul", {
      class: `seats ${this.kind.seatWidth > 100 ? "roomy" : crowded}`,
      "aria-label": "Players, in playing order",
    });
    this.seats.style.setProperty("--seat", `${this.kind.seatWidth}px`);
    this.latest = html("div", { class: "latest", role: "log", "aria-label": "What happened" });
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

  line({ seat, sentence, aside, pinned }) {
    const speaker = this.cast[seat];
    return html(
      "p",
      { class: pinned && "pinned" },
      speaker && icon(face(speaker.face)),
      html("span", {}, sentence, aside && html("em", {}, ` ${aside}`)),
    );
  }

  /** Add events' sentences to the log. The newest stays in sight, and so does one `pinned`. */
  tell(...events) {
    for (const event of events) {
      if (event.pinned || this.cast[event.seat]?.mine)
        this.latest.querySelector(".pinned")?.classList.remove("pinned");
      this.latest.append(this.line(event));
    }
    this.fitSentence();
  }

  fitSentence() {
    const { latest } = this;
    const [newest, pinned] = [latest.lastChild, latest.querySelector(".pinned:not(:last-child)")];
    const spare = (...lines) =>
      lines.reduce((room, line) => room - (line?.offsetHeight ?? 0), latest.clientHeight);
    shrink(latest, () => spare(newest, pinned) >= 0);
    const fits = pinned !== null && spare(newest, pinned) >= 0;
    if (pinned && !fits) shrink(latest, () => spare(newest) >= 0);
    latest.classList.remove("pinning");
    latest.scrollTop = latest.scrollHeight;
    const top = (box) => box.getBoundingClientRect().top;
    const above = fits ? top(pinned) - top(latest) : spare(newest);
    latest.classList.toggle("pinning", fits && above < 0);
    latest.classList.toggle("fading", latest.scrollTop > 0 && above > 0);
    latest.style.setProperty("--fade", `${Math.min(above, 24)}px`);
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

  /** `notes` may have a word or two for each seat, such as "bot". */
  showSeats(standing, toAct, notes = []) {
    const seat = (one, index) =>
      html(
        "li",
        { class: notes[index], "aria-current": index === toAct && "true" },
        icon(face(one.face)),
        html(
          "strong",
          {},
          html("bdi", { title: one.name }),
          notes[index] && html("em", {}, ` ${notes[index]}`),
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
