// The guided start of a person's first game: a few sentences, each pointing at the board itself.

import { button, capital, html, put } from "./dom.js";
import { whoAmI } from "./identity.js";
import { FACES } from "./pieces.js";
import { recall, remember } from "./storage.js";
import { Table } from "./table.js";

const entry = ({ game }) => `guided in ${game}`;

export const needsGuide = (shown) =>
  shown.guide.length > 0 &&
  recall(entry(shown)) !== whoAmI() &&
  !shown.view.history.some((event) => event.seat === shown.view.seat);

/** Show a newcomer the guide on a board of its own, where nobody waits and no clock runs. */
export async function guideFirst(main, game, players, signal) {
  const names = FACES.slice(0, players).map(capital);
  const shown = { ...game, names, view: { seat: 0, history: [] } };
  if (!needsGuide(shown)) return;
  const table = new Table(shown, signal);
  table.open(main, { title: game.title, subtitle: "How to play" });
  await guide(table, "Go on").finished;
  put(document.getElementById("title"));
}

/** Gives `finished`, a promise, and `finish`, which cuts the guide short. */
export function guide(table, farewell = "Start playing") {
  const steps = table.game.guide;
  let resolve;
  const finished = new Promise((done) => {
    resolve = done;
  });
  let open = true;

  function finish() {
    if (!open) return;
    open = false;
    remember(entry(table.game), whoAmI());
    table.element.classList.remove("guiding");
    table.spotlight(null);
    table.offer();
    resolve();
  }

  function show(index) {
    const last = index === steps.length - 1;
    const onward = button(last ? farewell : "Next", last ? finish : () => show(index + 1), {
      class: "primary",
    });
    put(table.prompt, html("b", {}, `${index + 1} of ${steps.length}. `), steps[index].text);
    table.offer(button("Skip the guide", finish), onward);
    table.spotlight(steps[index].topic);
    onward.focus({ preventScroll: true });
  }

  table.element.classList.add("guiding");
  show(0);
  return { finished, finish };
}
