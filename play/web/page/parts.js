// Small parts that several screens share.

import { button, html } from "./dom.js";
import { GAMES, rulesOf } from "./games.js";
import { _ } from "./language.js";
import { die, FACES, icon } from "./pieces.js";
import { storageWorks } from "./storage.js";

// The server counts characters. `maxlength` would count halves of emoji, and cut a name short.
export const nicknameField = (attributes = { required: true }) =>
  html(
    "label",
    { class: "field" },
    _("Your nickname"),
    html("input", { type: "text", name: "nickname", autocomplete: "off", ...attributes }),
  );

export const storageWarning = () =>
  !storageWorks &&
  html(
    "p",
    { class: "card warning" },
    _(
      "This browser blocks storage, so only this tab will know you. You can reload it, but if " +
        "you close it you cannot go on. Allow this site to store data, or keep the tab open.",
    ),
  );

export const OUTCOMES = {
  won: _("won"),
  drawn: _("drawn"),
  lost: _("lost"),
  "called off": _("called off"),
  abandoned: _("abandoned"),
  "timed out": _("timed out"),
  failed: _("failed"),
  "in progress": _("in progress"),
};

export const link = (label, href, kind = "") => html("a", { class: `button ${kind}`, href }, label);

export const row = (...children) => html("div", { class: "row" }, children);

export const card = (...children) => html("div", { class: "card" }, children);

export const howToPlay = (game) =>
  card(html("h2", {}, _("How to play {title}", { title: game.title })), rulesOf(game));

/** Text to pass on, with a button that copies it. */
export function copyable(text, kind) {
  const shown = html("output", { class: kind }, text);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(shown);
    // Only a page served over HTTPS or from this machine may write to the clipboard.
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    target.textContent = copied ? _("Copied") : _("Selected: now copy it");
  };
  return row(shown, button(_("Copy"), copy));
}

/** A small picture of a game. */
export function poster(game) {
  const { Board, posed, emblem = [] } = GAMES[game.game];
  const board = new Board(
    game,
    FACES.slice(0, 2).map((face) => ({ face })),
  );
  board.show({ ...game.start, ...posed(game.settings) });
  board.element.setAttribute("preserveAspectRatio", "xMidYMid slice");
  const dice = emblem.map((value) => icon(die(value)));
  return html(
    "span",
    { class: "poster", "aria-hidden": "true" },
    board.element,
    html("span", {}, dice),
  );
}
