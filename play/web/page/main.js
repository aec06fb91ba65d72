// Which screen is shown. The address holds it, so that a reload comes back to the same place.

import { api, Refusal } from "./api.js";
import { followCommitment } from "./commitment.js";
import { closeDialogs } from "./dialogs.js";
import { button, heading, html, notify, put } from "./dom.js";
import { go, isOutdated, refresh, showPage, takeMessage } from "./flow.js";
import { menuScreen } from "./home.js";
import { identify, myKey } from "./identity.js";
import { _ } from "./language.js";
import { lobbyScreen, seatsScreen } from "./lobby.js";
import { link, row } from "./parts.js";
import { loadArt } from "./pieces.js";
import { playScreen } from "./play.js";
import { reviewScreen } from "./review.js";
import { resumeScreen, studyScreen } from "./study.js";

const SCREENS = {
  game: playScreen,
  review: reviewScreen,
  seats: seatsScreen,
  table: lobbyScreen,
  resume: resumeScreen,
};

const NOWHERE = _("This address leads nowhere. It may have been mistyped, or cut short.");

const main = document.querySelector("main");
let leaving = new AbortController();

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  // A link in a message often takes along the full stop or the bracket that follows it.
  const [, name, detail, step] = location.hash.match(/^#(\w+)\/([\w-]+)(?:\/(\d+))?/) ?? [];
  const screen = Object.hasOwn(SCREENS, name) && SCREENS[name];
  closeDialogs();
  notify(takeMessage());
  for (const id of ["title", "tools"]) put(document.getElementById(id));
  put(main, html("p", { class: "page waiting late", role: "status" }, _("Waiting for the server…")));
  try {
    const [offer] = await Promise.all([api.offer(), loadArt()]);
    if (signal.aborted) return;
    // The home screen says who is playing, so only there may a tab become somebody else.
    if (!screen || !myKey()) identify(offer.study);
    if (!offer.study) followCommitment(signal);
    await (screen || (offer.study ? studyScreen : menuScreen))(main, offer, signal, detail, step);
  } catch (error) {
    if (signal.aborted) return;
    if (screen && isOutdated(error))
      return go("", error.code === "join_first" ? "" : error.message);
    const isWrongAddress = ["invalid", "no_game", "no_table"].includes(error.code);
    showPage(main, [
      heading(_("That did not work")),
      html("p", { role: "alert" }, error.code === "invalid" ? NOWHERE : error.message),
      row(!isWrongAddress && button(_("Try again"), refresh), screen && link(_("Menu"), "#")),
    ]);
    if (!(error instanceof Refusal)) console.error(error);
  }
}

// At a table, the board makes room for what stands over it.
const top = document.getElementById("top");
const makeRoom = () => document.body.style.setProperty("--top", `${top.offsetHeight}px`);
new ResizeObserver(() => requestAnimationFrame(makeRoom)).observe(top);

// In a browser that is too old, index.html has put its message in the place of `main`.
if (main) {
  addEventListener("hashchange", show);
  show();
}
