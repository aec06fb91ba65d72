// The guided start of a person's first game: a few sentences, each pointing at the board itself.

import { button, capital, html, put } from "./dom.js";
import { whoAmI } from "./identity.js";
import { _ } from "./language.js";
import { FACES, face, icon } from "./pieces.js";
import { recall, remember } from "./storage.js";
import { Table } from "./table.js";

const entry = ({ game }) => `guided in ${game}`;

export const needsGuide = (shown) =>
  shown.guide.length > 0 &&
  recall(entry(shown)) !== whoAmI() &&
  !shown.view.history.some((event) => event.seat === shown.view.seat);

/** Show a newcomer the guide on a board of its own, where nobody waits and no clock runs. */
export async function guideFirst(main, game, players, signal) {
  const seats = FACES.slice(0, players).map((animal) => ({ face: animal }));
  const names = seats.map((one, seat) => (seat ? _(capital(one.face)) : _("You")));
  const shown = { ...game, names, seats, view: { seat: 0, history: [] } };
  if (!needsGuide(shown)) return;
  const table = new Table(shown, signal);
  table.open(main, { title: game.title, subtitle: _("How to play") });
  await guide(table, _("Go on")).finished;
  put(document.getElementById("title"));
}

/** Gives `finished`, a promise, and `finish`, which cuts the guide short. */
export function guide(table, farewell = _("Start playing")) {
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
    const onward = button(last ? farewell : _("Next"), last ? finish : () => show(index + 1), {
      class: "primary",
    });
    const own = index === 0 && [
      _("This is you:"),
      " ",
      icon(face(table.cast.find((one) => one.mine))),
      " ",
    ];
    const place = _("{n} of {total}", { n: index + 1, total: steps.length });
    put(table.prompt, html("b", {}, `${place}. `), own, steps[index].text);
    table.offer(button(_("Skip the guide"), finish), onward);
    table.spotlight(steps[index].topic);
    onward.focus({ preventScroll: true });
  }

  table.element.classList.add("guiding");
  show(0);
  return { finished, finish };
}
