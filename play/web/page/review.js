// Stepping through a finished game, with the chance of winning plotted.

import { api } from "./api.js";
import { closeDialogs, inform } from "./dialogs.js";
import { button, capital, html, onKey, put } from "./dom.js";
import { _ } from "./language.js";
import { still } from "./motion.js";
import { link } from "./parts.js";
import { percent, plot, sparkline } from "./plot.js";
import { eventsOf, Table } from "./table.js";

/** One frame for each move, and one more for each of the player's own rolls. */
const framesOf = (steps) =>
  steps.flatMap(({ holding }, step) =>
    holding.sentence
      ? [
          { step, rolled: false, judged: false },
          { step, rolled: true, judged: true },
        ]
      : [{ step, rolled: false, judged: true }],
  );

/** The whole game at a glance: the verdict, the costliest decisions, what the bot noticed, the plot. */
function summary(review, goToStep) {
  const { steps, costliest, noticed, note, verdict } = review;
  if (!review.available) return { content: html("p", {}, note), mark() {} };
  const chart = plot(review, goToStep);
  const costly = (step, rank) => {
    const { action, better, lost, rows } = steps[step].decision;
    const [taken, best] = [action, better].map((name) => rows.find((row) => row.name === name).label);
    const text = [
      _("{action} at move {n} cost {lost}.", { action: capital(taken), n: step + 1, lost }),
      html("br"),
      " ",
      _("Better: {action}.", { action: best }),
    ];
    return html(
      "li",
      {},
      button([html("b", {}, rank + 1), html("span", {}, text)], () => goToStep(step), {
        class: "costly",
      }),
    );
  };
  const content = [
    steps.some((step) => step.decision) && [
      html("h2", {}, _("Your costliest decisions")),
      html("p", {}, verdict),
      costliest.length > 0 && html("ol", { class: "costliest" }, costliest.map(costly)),
    ],
    noticed.length > 0 && [
      html("h2", {}, _("What the bot has noticed")),
      html(
        "ul",
        { class: "noticed" },
        noticed.map((sentence) => html("li", {}, sentence)),
      ),
    ],
    html("h2", { class: "plot-title" }, _("Your chance of winning")),
    chart.element,
    html("p", { class: "keys" }, note),
  ];
  return { content, mark: chart.mark };
}

const tile = (kind, ...content) => html("div", { class: `tile ${kind}` }, content);

export async function reviewScreen(main, offer, signal, number, opened) {
  const wait = _("Working out your chances. The first review can take a minute.");
  put(main, html("p", { class: "page waiting", role: "status" }, wait));
  const [shown, review] = await Promise.all([api.game(number), api.review(number)]);
  if (signal.aborted) return;
  const events = eventsOf(shown);
  // Where the chances are not known, the moves can still be gone through.
  const bare = ({ sentence }) => ({ sentence, holding: {}, chance: null });
  const steps = review.available ? review.steps : [{}, ...events].map(bare);
  const [frames, table] = [framesOf(steps), new Table(shown, signal)];
  const chances = frames.map(({ step }) => steps[step].chance);
  const frameOf = (step) => frames.findLastIndex((frame) => frame.step <= step);
  const goToStep = (step) => {
    closeDialogs();
    go(frameOf(step));
  };
  const beside = summary(review, goToStep);
  const slider = html("input", {
    type: "range",
    max: frames.length - 1,
    value: 0,
    "aria-label": _("Step"),
    oninput: () => go(+slider.value),
  });

  function told({ step, rolled }) {
    const { holding, sentence } = steps[step];
    if (rolled) return { seat: shown.view.seat, sentence: holding.sentence };
    const noticed = review.noticed.length > 0 && _("The summary has what the bot noticed about you.");
    const aside = review.available ? noticed : review.note;
    if (!step) return { sentence: _("The start."), aside };
    return { seat: events[step - 1].seat, sentence };
  }

  function words({ step, judged }) {
    const { decision } = steps[step];
    const { name, mine } = table.cast[events[step].seat];
    const next = mine ? _("Your move comes next.") : _("{name} moves next.", { name });
    const what = judged ? (decision?.advice ?? next) : _("Your roll comes next.");
    return [html("b", {}, _("Move {n}.", { n: step + 1 }), " "), table.named(what)];
  }

  function tiles({ step, judged }) {
    const { chance, decision, holding } = steps[step];
    // A step's chance allows for the roll, so it is not shown before the roll is.
    if (!judged || chance === null) return [];
    if (!decision) {
      const bar = html("progress", { value: chance, "aria-hidden": "true" });
      return tile("chance", html("strong", {}, _("Your chance: {percent}", { percent: percent(chance) })), bar);
    }
    const named = table.kind.buttons(decision.rows, holding).map((one) => [one.name, one]);
    return [...new Map(named).values()].map((one) => {
      const better = `★\u00a0${_("better")}`;
      const mark = { "your move": _("your move"), better, equal: _("as good") }[one.mark];
      return tile(
        one.mark.replace(" ", "-"),
        table.choiceFace({ ...one, die: null }),
        html("em", {}, html("b", {}, one.chance), mark && ` ${mark}`),
      );
    });
  }

  // For a reload. Safari refuses to change the address many times a second.
  let keeping;
  function keepInAddress() {
    const keep = () => history.replaceState(history.state, "", `#review/${number}/${slider.value}`);
    clearTimeout(keeping);
    const { hash } = location; // It changes a moment before the signal tells that they have left.
    keeping = setTimeout(() => !signal.aborted && location.hash === hash && keep(), 300);
  }

  // Drawing takes several turns of the event loop, and two frames must not be drawn into each other.
  let drawing = Promise.resolve();
  function go(wanted) {
    slider.value = wanted; // Which keeps it within the game.
    const frame = frames[slider.value];
    const { step, rolled } = frame;
    const { holding, decision } = steps[step];
    beside.mark(step);
    keepInAddress();
    put(table.latest);
    table.tell(...frames.slice(Math.max(slider.value - 4, 0), +slider.value + 1).map(told));
    if (step === steps.length - 1) table.showVerdict(shown.verdict, shown.ending);
    else put(table.prompt, words(frame));
    table.offer(tiles(frame));
    table.showSeats(events[step - 1] ?? shown.start, events[step]?.seat);
    drawing = drawing.then(async () => {
      await table.jump(events, step);
      table.board.hold(holding);
      if (rolled) await table.board.deal(holding, still, decision?.rows ?? []);
    });
  }

  const showSummary = () => {
    const over = summary(review, goToStep);
    over.mark(frames[slider.value].step);
    inform(_("Summary"), html("p", {}, html("b", {}, table.named(shown.verdict))), over.content);
  };
  table.open(main, {
    kind: "review",
    title: _("Review"),
    subtitle: shown.title,
    tools: [button(_("Summary"), showSummary, { class: "cramped" }), link(_("Done"), "#")],
    story: html("div", { class: "summary" }, beside.content),
    controls: html(
      "div",
      { class: "stepper" },
      button(_("Back"), () => go(+slider.value - 1)),
      html(
        "div",
        { class: "track" },
        review.available && sparkline(chances, review.costliest.map(frameOf)),
        slider,
      ),
      button(_("Next"), () => go(+slider.value + 1)),
    ),
  });
  onKey((event) => {
    const change = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (change && event.target !== slider) go(+slider.value + change);
  }, signal);
  document.querySelector("h1").focus();
  go(+(opened ?? 0));
  // A phone has no room for the summary beside the board.
  if (!opened && review.available && !main.querySelector(".summary").offsetParent) showSummary();
}
