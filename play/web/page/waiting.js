// A study's waiting room, where people are gathered for a shared table.

import { api } from "./api.js";
import { button, heading, html, put } from "./dom.js";
import { follow, go, refresh, showPage } from "./flow.js";
import { _ } from "./language.js";
import { duration } from "./lobby.js";
import { card, howToPlay } from "./parts.js";

// It does not say how many are waiting, which would give away how many seats are bots.
export async function waitingRoom(main, { study, games: [game] }, signal) {
  const [left, bar] = [html("p", { role: "timer" }), html("progress", { "aria-hidden": "true" })];
  const polling = new AbortController();
  const leave = () => {
    polling.abort();
    // Should this fail, the home screen finds the place still held, and comes back here.
    api.stopWaiting().then(refresh, refresh);
  };
  signal.addEventListener("abort", () => polling.abort());
  addEventListener("pagehide", () => api.stopWaiting().catch(() => {}), { signal });
  showPage(main, [
    heading(_("Waiting for other players")),
    card(
      html("p", {}, _("Please keep this page open. The game starts by itself.")),
      bar,
      left,
      html(
        "p",
        {},
        _("You will have {time} for each move.", { time: duration(study.move_seconds) }),
      ),
    ),
    button(_("Leave the waiting room"), leave),
    howToPlay(game),
  ]);
  let waiting = true;
  const receive = (me) => {
    waiting = me.stage === "waiting";
    if (!waiting) return go(me.open_game ? `game/${me.open_game}` : "");
    if (!me.waiting) return;
    const then =
      me.waiting.fallback === "finish"
        ? _("If no table is found by then, your part is complete.")
        : _("Then a game starts in any case.");
    put(
      left,
      _("The wait ends within {time}.", { time: duration(Math.ceil(me.waiting.seconds_left)) }),
      " ",
      then,
    );
  };
  await follow(
    polling.signal,
    () => waiting,
    () => api.wait(polling.signal),
    receive,
  );
}
