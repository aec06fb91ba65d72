// The table of Ciao, Ciao: the bridge, the podium and the shaker.

import { put, range, svg } from "./dom.js";
import { _, ngettext } from "./language.js";
import { place, translate } from "./motion.js";
import { art, die, face, label, pawn } from "./pieces.js";

const [LEFT, RIGHT, BACK, FRONT, RIVER] = [94, 574, 218, 336, 410];
const [PODIUM_LEFT, PODIUM_WIDTH, PODIUM_FOOT] = [276, 352, 176];
const AREAS = {
  podium: [266, 40, 372, 168],
  shaker: [14, 60, 122, 134],
  bridge: [4, 186, 590, 176],
  river: [80, 356, 500, 72],
};
const SHAKER = [74, 148];
const LIFTED = `${translate([58, 86])} rotate(-24deg) scale(0.85)`;

const sag = (x) => 16 * Math.sin((Math.PI * Math.max(x - LEFT, 0)) / (RIGHT - LEFT));

export class Bridge {
  constructor({ settings: { planks, podium_spaces: spaces } }, cast) {
    Object.assign(this, { planks, spaces, cast });
    this.pitch = (RIGHT - LEFT) / planks;
    this.stepWidth = PODIUM_WIDTH / Math.max(spaces, 5);
    this.pawns = cast.map((one) =>
      svg("g", { "data-piece": one.name }, svg("g", {}, pawn(one))),
    );
    this.trails = cast.map(() => svg("path", { class: "trail" }));
    this.arrived = svg("g");
    this.die = svg("g", { transform: "translate(74 126) scale(1.3)" });
    this.cup = svg("g", {}, svg("g", {}, art("shaker")));
    this.bubbles = [4, 52].map((y) => svg("g", { transform: `translate(132 ${y})` }));
    this.element = svg(
      "svg",
      { class: "board bridge", viewBox: "0 0 640 430", role: "img" },
      art("scenery"),
      this.drawPodium(),
      this.drawBridge(),
      [this.trails, this.arrived, this.pawns, this.die, this.cup, this.bubbles],
    );
  }

  /** The drawing scales itself, and its scenery goes on past every edge. */
  layOut() {}

  area(topic) {
    return AREAS[topic];
  }

  drawPodium() {
    const width = Math.max(this.stepWidth * this.spaces, 110);
    const x = PODIUM_LEFT + PODIUM_WIDTH - width;
    return [
      range(this.spaces).map((space) => this.drawStep(space)),
      svg("rect", { class: "plinth", x, y: PODIUM_FOOT, width, height: 25, rx: 3 }),
      label(_("Podium"), x + width / 2, PODIUM_FOOT + 20, { class: "on-plinth" }),
    ];
  }

  drawBridge() {
    const rope = (y) => `M${LEFT - 4} ${y}Q${(LEFT + RIGHT) / 2} ${y + 34} ${RIGHT + 4} ${y}`;
    const posts = [LEFT - 4, RIGHT + 4].flatMap((x) => [
      `M${x} ${BACK + 8}v-26`,
      `M${x} ${FRONT + 4}v-20`,
    ]);
    const numberEvery = Math.ceil(this.planks / 14);
    const planks = range(this.planks).map((index) => {
      const [x, width] = [LEFT + this.pitch * (index + 0.5), this.pitch * 0.88];
      const tilt = (((index * 7) % 5) - 2) * Math.min(0.6, this.pitch / 100, 60 / this.pitch);
      return svg(
        "g",
        { transform: `translate(${x} ${BACK + sag(x)}) rotate(${tilt})` },
        svg("rect", { class: "plank", x: -width / 2, width, height: FRONT - BACK, rx: 5 }),
        svg("path", { class: "grain", d: `M${-width / 5} 16v34M${width / 6} 38v42` }),
      );
    });
    const numbers = range(Math.floor(this.planks / numberEvery)).map((index) => {
      const plank = (index + 1) * numberEvery;
      const x = LEFT + this.pitch * (plank - 0.5);
      return label(plank, x, FRONT + sag(x) - 8);
    });
    return [
      svg("path", { class: "rope", d: rope(BACK + 12) + rope(FRONT - 12) }),
      planks,
      numbers,
      svg("path", { class: "post", d: posts.join("") }),
      label(_("start"), 42, FRONT - 2),
    ];
  }

  drawStep(space) {
    const [[x, y], width] = [this.step(space), this.stepWidth];
    return [
      svg("rect", { class: "step", x: x - width / 2, y, width, height: PODIUM_FOOT - y, rx: 3 }),
      label(space + 1, x, y + 21, { "font-size": Math.min(20, width * 0.7) }),
    ];
  }

  step(space) {
    const x = PODIUM_LEFT + PODIUM_WIDTH - this.stepWidth * (this.spaces - space - 0.5);
    return [x, PODIUM_FOOT - 28 - (56 * space) / this.spaces];
  }

  /** Where a seat's pawn stands. Each has a lane, and they are staggered to keep faces in sight. */
  spot(seat, plank) {
    const lanes = this.cast.length;
    const middle = plank ? LEFT + this.pitch * (plank - 0.5) : 44;
    const x =
      middle + (lanes > 2) * (seat % 2 ? 1 : -1) * (plank ? Math.min(13, this.pitch / 4) : 18);
    return [x, BACK + 26 + sag(x) + (64 * seat) / (lanes - 1)];
  }

  /** Set the table, with no trace of how it came about. */
  show(standing) {
    for (const trail of this.trails) trail.removeAttribute("d");
    this.settle(standing);
    this.cover();
  }

  settle(standing) {
    this.standing = standing;
    this.pawns.forEach((piece, seat) => {
      place(piece, this.spot(seat, standing.positions[seat]));
      piece.style.display = standing.pawns[seat] ? "" : "none";
    });
    const scale = Math.min(1, this.stepWidth / 40);
    this.onPodium = standing.podium.map((owner, space) => {
      const piece = svg(
        "g",
        {},
        svg(
          "g",
          { transform: `scale(${scale})` },
          owner === null ? label("×", 0, -4) : pawn(this.cast[owner]),
        ),
      );
      place(piece, this.step(space));
      return piece;
    });
    put(this.arrived, this.onPodium);
    const where = this.cast.map(({ name }, seat) =>
      standing.pawns[seat]
        ? _("{name} on plank {n}", { name, n: standing.positions[seat] })
        : _("{name} out of pawns", { name }),
    );
    this.element.setAttribute(
      "aria-label",
      `${ngettext("A bridge of {n} plank", "A bridge of {n} planks", this.planks)}: ${where.join(", ")}.`,
    );
  }

  cover() {
    for (const part of [this.die, ...this.bubbles]) put(part);
    place(this.cup, SHAKER);
  }

  lift(value, motion) {
    put(this.die, die(value));
    this.cup.style.transform = LIFTED;
    return motion.animate(this.cup, { transform: [translate(SHAKER), LIFTED] }, 320);
  }

  say(line, seat, words, motion, mood = "") {
    const indent = seat === null ? 16 : 52;
    const [outline, text] = [svg("rect", { height: 44, rx: 22 }), label(words, indent, 29)];
    const speaker = seat !== null && face(this.cast[seat], 27, 23, 0.82);
    const bubble = svg("g", { class: `bubble ${mood}` }, outline, speaker, text);
    put(this.bubbles[line], bubble);
    outline.setAttribute("width", indent + text.getComputedTextLength() + 16);
    return motion.pop(bubble);
  }

  /** Nothing is kept from one turn to the next. */
  hold() {}

  /** Show the player the die that they are to announce on. */
  async deal({ dice: [value] }, motion) {
    if (value === undefined) return;
    this.cover();
    await motion.shake(this.cup.firstChild);
    await this.lift(value, motion);
    this.say(0, null, _("Only you see this"), motion, "quiet");
  }

  async play(event, motion) {
    const { seat, claim } = event;
    if (event.action === "announce") {
      this.cover();
      if (!this.cast[seat].mine) await motion.shake(this.cup.firstChild);
      await this.say(0, seat, _("It's a {claim}!", { claim }), motion);
    } else if (event.action === "accept") {
      await this.say(1, seat, _("I believe you."), motion);
    } else {
      await this.say(1, seat, _("Show me!"), motion);
      await motion.wait(450);
      await this.lift(event.die, motion);
      await this.say(1, null, event.bluff ? _("A bluff!") : _("It was true!"), motion, "loud");
    }
    await motion.wait(420);
  }

  /** What the words of an event lead to. */
  async resolve(event, motion) {
    if (event.lost_pawn !== null) await this.throwOff(event, motion);
    if (event.advanced !== null) await this.advance(event, motion);
    this.settle(event);
    if (event.lost_pawn !== null || event.advanced !== null) await motion.wait(450);
  }

  async throwOff({ lost_pawn: seat, podium: after }, motion) {
    const { positions, podium } = this.standing;
    const space = podium.findIndex((owner, index) => owner !== after[index]);
    const piece = space < 0 ? this.pawns[seat] : this.onPodium[space];
    const [x, y] = space < 0 ? this.spot(seat, positions[seat]) : this.step(space);
    const splash = [Math.min(Math.max(x + 30, LEFT + 50), RIGHT - 60), RIVER];
    const frames = [
      { transform: `${translate([x, y])} rotate(0deg)` },
      { transform: `${translate([(x + splash[0]) / 2, y - 50])} rotate(60deg)`, easing: "ease-in" },
      { transform: `${translate(splash)} rotate(400deg) scale(0.6)` },
    ];
    await motion.animate(piece, frames, 750, "linear");
    piece.style.display = "none";
    this.trails[seat].removeAttribute("d");
    const farewell = label(_("Ciao, ciao!"), ...splash, { class: "farewell" });
    this.element.append(farewell);
    await motion.animate(farewell, { translate: ["0 10px", "0 -12px"], opacity: [1, 1, 0] }, 750);
    farewell.remove();
  }

  async advance({ advanced: seat, positions, arrived, podium }, motion) {
    const from = this.standing.positions[seat];
    const last = arrived ? this.planks : positions[seat];
    const stops = range(last - from + 1).map((step) => this.spot(seat, from + step));
    this.trails[seat].removeAttribute("d");
    for (const [index, stop] of stops.slice(1).entries()) {
      await motion.hop(this.pawns[seat], stops[index], stop, 20, 220);
    }
    if (arrived)
      await motion.hop(this.pawns[seat], stops.at(-1), this.step(podium.length - 1), 70, 600);
    else this.trails[seat].setAttribute("d", `M${stops.join("L")}`);
  }
}
