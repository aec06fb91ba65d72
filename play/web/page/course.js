// The table of both Giro games: a road that winds up through the squares of any board.

import { put, range, svg } from "./dom.js";
import { shrink } from "./fit.js";
import { _, ngettext } from "./language.js";
import { place } from "./motion.js";
import { art, die, face, label, rider } from "./pieces.js";
import { drawSquare } from "./square.js";

const MARGIN = 4;
const BANNER = 56; // Its height in its own units.

/** The number of columns that gives the largest squares, which are best a little wide. */
function bestColumns(squares, width, height) {
  const size = (columns) => Math.min(width / columns / 1.35, height / Math.ceil(squares / columns));
  return range(squares - 2)
    .map((index) => index + 3)
    .reduce((best, columns) => (size(columns) > size(best) ? columns : best));
}

export class Course {
  constructor({ settings }, cast) {
    Object.assign(this, { settings, cast, choices: [], origins: [] });
    this.riders = cast.map((one) => svg("g", { "data-piece": one.name }, rider(one)));
    [this.ground, this.trails, this.targets, this.thrown, this.pocket] = range(5).map(() =>
      svg("g"),
    );
    this.remark = label("", 162, 36, { class: "remark" });
    this.pot = label("", 0, 36, { class: "pot" });
    this.banner = svg("g", { class: "banner" }, this.thrown, this.remark, this.pocket, this.pot);
    this.element = svg("svg", { class: "board course", role: "img" }, [
      this.ground,
      this.trails,
      this.riders,
      this.targets,
      this.banner,
    ]);
    this.layOut(640, 430);
  }

  layOut(width, height) {
    const squares = this.settings.finish + 1;
    this.bannerScale = Math.min(width / 700, height / 520, 1);
    const top = BANNER * this.bannerScale;
    const [across, down] = [width - 2 * MARGIN, height - top - MARGIN];
    this.columns = bestColumns(squares, across, down);
    this.rows = Math.ceil(squares / this.columns);
    this.wide = across / this.columns;
    this.high = down / this.rows;
    this.foot = height - MARGIN;
    this.tile = [this.wide * 0.94, Math.min(this.high * (this.high < 44 ? 0.9 : 0.84), this.wide)];
    this.scale = Math.min(this.tile[0] / 74, this.tile[1] / 60);
    this.element.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.bannerWidth = width / this.bannerScale;
    this.banner.setAttribute("transform", `scale(${this.bannerScale})`);
    this.pot.setAttribute("x", this.bannerWidth - 14);
    const road = `M${range(squares)
      .map((square) => this.centre(square))
      .join("L")}`;
    put(
      this.ground,
      svg("path", { class: "verge", d: road, "stroke-width": this.tile[1] * 0.78 }),
      svg("path", { class: "road", d: road, "stroke-width": this.tile[1] * 0.62 }),
      range(this.columns * this.rows).map((square) =>
        square < squares ? this.drawSquare(square) : this.drawTrees(square),
      ),
    );
    if (this.standing) this.drawPieces();
  }

  centre(square) {
    const [row, along] = [Math.floor(square / this.columns), square % this.columns];
    const column = row % 2 ? this.columns - 1 - along : along;
    return [MARGIN + this.wide * (column + 0.5), this.foot - this.high * (row + 0.5)];
  }

  area(topic) {
    const { aces, finish, black_squares: blacks } = this.settings;
    const square = { finish, start: 0, ace: aces[0], black: blacks[0]?.square }[topic];
    if (square === undefined)
      return [0, 0, this.bannerWidth, BANNER].map((n) => n * this.bannerScale);
    const [x, y] = this.centre(square);
    return [x - this.wide * 0.6, y - this.high * 0.6, this.wide * 1.2, this.high * 1.2];
  }

  drawTrees(square) {
    const [[x, y], { scale }] = [this.centre(square), this];
    return [
      art("cypress", x - 12 * scale, y + 26 * scale, 1.9 * scale),
      art("cypress", x + 14 * scale, y + 28 * scale, 1.3 * scale),
    ];
  }

  drawSquare(square) {
    const [[x, y], [nextX, nextY]] = [this.centre(square), this.centre(square + 1)];
    const angle = (Math.atan2(nextY - y, nextX - x) * 180) / Math.PI;
    const [kind, ...drawing] = drawSquare(square, this.settings, ...this.tile, angle);
    return svg("g", { class: `square ${kind}`, transform: `translate(${x} ${y})` }, drawing);
  }

  /** Where a rider stands. Only the start is shared. */
  spot(seat, square) {
    const [[x, y], [width, height]] = [this.centre(square), this.tile];
    if (square) return [x + width * 0.14, y + height * 0.06];
    const across = Math.min(this.cast.length, 3);
    const down = this.cast.length > 3 ? 0.34 * Math.floor(seat / 3) - 0.06 : 0.2;
    return [x + ((seat % 3) / (across - 1) - 0.5) * across * width * 0.2, y + height * down];
  }

  /** Set the table, with no trace of how it came about. */
  show(standing) {
    this.origins = [];
    put(this.thrown);
    put(this.remark);
    this.settle(standing);
  }

  settle(standing) {
    Object.assign(this, { standing, choices: [] });
    const [{ positions }, pot] = [standing, _("Pot {n}", { n: standing.pot })];
    this.pot.textContent = pot;
    const where = this.cast.map(({ name }, seat) => _("{name} on {n}", { name, n: positions[seat] }));
    const course = ngettext("A course of {n} square", "A course of {n} squares", this.settings.finish);
    this.element.setAttribute("aria-label", `${course}: ${where.join(", ")}. ${pot}.`);
    this.drawPieces();
  }

  drawPieces() {
    const { scale, standing } = this;
    this.riders.forEach((piece, seat) => {
      const square = standing.positions[seat];
      place(piece, this.spot(seat, square));
      piece.firstChild.setAttribute("transform", `scale(${scale * (square ? 1.1 : 0.66)})`);
    });
    const trail = (square, seat) =>
      square > 0 &&
      !this.settings.black_squares.some((one) => one.square === square) &&
      svg("circle", {
        class: `origin ${this.cast[seat].face}`,
        r: 19,
        transform: `translate(${this.spot(seat, square)}) scale(${scale})`,
      });
    put(this.trails, this.origins.map(trail));
    put(this.targets, this.choices.map(this.drawTarget, this));
    this.pocket.setAttribute("transform", `translate(${this.bannerWidth - 190} 28)`);
  }

  drawTarget({ die: kept, leads_to: { landed } }, index) {
    const sharing = this.choices.slice(0, index).filter((one) => one.leads_to.landed === landed);
    const [[width, height], size] = [this.tile, Math.max(0.6 * this.scale, 0.38)];
    const x = width / 2 - 42 * size * (sharing.length + 0.4);
    return svg(
      "g",
      { class: "target", transform: `translate(${this.centre(landed)})` },
      svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: 9 * this.scale }),
      svg("g", { transform: `translate(${x} ${-height / 2}) scale(${size})` }, die(kept)),
    );
  }

  hold({ pocket }) {
    put(
      this.pocket,
      pocket && [
        svg("title", {}, _("In your pocket, which only you see: {n}", { n: pocket })),
        art("pocket"),
        svg("g", { transform: "translate(0 -2) scale(0.8)" }, die(pocket)),
        label(_("Pocket"), -34, 8, { class: "pocket" }),
      ],
    );
  }

  /** Show the dice just rolled, and mark where each of the player's choices leads. */
  async deal(holding, motion, legal) {
    this.hold(holding);
    if (holding.rolled)
      await this.tumble(
        this.cast.find((one) => one.mine),
        holding.rolled,
        motion,
      );
    this.choices = legal.filter((choice) => choice.leads_to);
    this.drawPieces();
  }

  tumble(thrower, dice, motion) {
    const thrown = dice.map((value) => svg("g", {}, die(value)));
    put(this.remark);
    put(
      this.thrown,
      face(thrower, 30, 30),
      thrown.map((one, index) => svg("g", { transform: `translate(${82 + 48 * index} 28)` }, one)),
    );
    const tumble = {
      rotate: ["-300deg", "0deg"],
      translate: ["-60px -10px", "0 0"],
      opacity: [0, 1, 1],
    };
    return Promise.all(
      thrown.map((one, index) => motion.animate(one, tumble, 380 + 120 * index, "ease-out")),
    );
  }

  async play({ seat, dice }, motion) {
    this.choices = [];
    put(this.targets);
    await this.tumble(this.cast[seat], dice, motion);
    await motion.wait(150);
  }

  async resolve(event, motion) {
    const { seat, from, landed, to, displaced } = event;
    const piece = this.riders[seat];
    const hop = (who, start, end, height, milliseconds) =>
      motion.hop(
        this.riders[who],
        this.spot(who, start),
        this.spot(who, end),
        height * this.scale,
        milliseconds,
      );
    let at = from;
    const go = async (square, height, milliseconds) => {
      await hop(seat, at, square, height, milliseconds);
      at = square;
    };
    const remark = (words) => {
      this.remark.textContent = words;
      shrink(this.remark, () => this.remark.getComputedTextLength() < this.bannerWidth - 465);
      return motion.wait(450);
    };
    this.origins[seat] = from;
    if (event.opening) {
      await remark(_("An opening!"));
      await go(landed, 90, 900);
    }
    for (const [index, leg] of (event.legs ?? []).entries()) {
      if (index) await remark(_("An ace: again!"));
      for (const square of leg) {
        if (at === this.settings.finish) await remark(_("Too far: back!"));
        await go(square, 10, 115);
      }
    }
    const black = this.settings.black_squares.find((one) => one.square === landed);
    if (black)
      await Promise.all([remark(`${_(black.name).slice(0, 24)}!`), motion.shake(piece.firstChild)]);
    if (to !== landed) await go(to, 70, 750);
    if (displaced !== null) {
      await remark(_("Swap places!"));
      await hop(displaced, to, from, 60, 650);
    }
    this.settle(event);
    await motion.wait(300);
  }
}
