// A study's pages: consent, the way through the games, and the completion code.

import { api } from "./api.js";
import { button, heading, html, named } from "./dom.js";
import { attempt, form, go, refresh, showPage, startGame } from "./flow.js";
import { setRules } from "./games.js";
import { guideFirst } from "./guide.js";
import { somebodyElse } from "./home.js";
import { freshKey, keepKey, keyForLink, keyOf, lastId, myKey, newKey, setLastId } from "./identity.js";
import { _, ngettext } from "./language.js";
import {
  card,
  copyable,
  howToPlay,
  link,
  nicknameField,
  OUTCOMES,
  poster,
  row,
  storageWarning,
} from "./parts.js";
import { questions } from "./questions.js";
import { waitingRoom } from "./waiting.js";

const linkOf = (study, id) =>
  `${location.pathname}${id ? `?${new URLSearchParams({ [study.id_parameter]: id })}` : ""}`;

const WHERE_THE_CODE_GOES = [
  _("Enter this code on the site that sent you here, or give it to the researcher."),
  ` ${_("Then you may close this page.")}`,
];

const paragraphs = (text) => text.split(/\n\s*\n/).map((paragraph) => html("p", {}, paragraph));

function consent({ study, games: [game] }, main) {
  if (study.already_joined) return [heading(study.name), html("p", {}, study.already_joined)];
  if (study.full) {
    const why = study.closed
      ? _("This study is not taking new participants now.")
      : _("This study has all the participants that it needs.");
    return [heading(study.name), html("p", {}, why, " ", _("Thank you for your interest."))];
  }
  if (study.require_id && !study.link_id) {
    const text = _("This link has no participant id. Please use the link that you were given.");
    return [heading(study.name), html("p", {}, text)];
  }
  const join = ({ nickname }) =>
    api.join({ nickname, consent: true, consent_id: study.consent_id }).then(refresh);
  const decline = () =>
    attempt(async () => showPage(main, [heading(_("Thank you")), ending(await api.decline())]));
  const games = ngettext("{n} game", "{n} games", study.games);
  const plan = { games, title: game.title, n: study.practice_games };
  const promise = study.practice_games
    ? _("You will play {games} of {title}, after {n} for practice.", plan)
    : _("You will play {games} of {title}.", plan);
  return [
    heading(study.name),
    poster(game),
    html("p", {}, `${promise} ${study.company}`),
    study.bonus && html("p", {}, study.bonus),
    html("div", { class: "card consent" }, paragraphs(study.consent)),
    storageWarning(),
    form(
      join,
      study.link_id ? html("p", {}, _("Your id:"), " ", named(study.link_id)) : nicknameField(),
      html(
        "label",
        { class: "agree" },
        html("input", { type: "checkbox", required: true }),
        _("I have read this, and I agree to take part."),
      ),
      row(html("button", { class: "primary" }, _("Take part")), button(_("No, thank you"), decline)),
    ),
    html("p", { class: "keys" }, _("Nothing is recorded unless you agree.")),
  ];
}

/** What a game is called, alone and on the buttons that lead to it. */
function gameNames({ practice_games: practices }, number) {
  const n = { n: number <= practices ? number : number - practices };
  return number <= practices
    ? {
        name: _("Practice {n}", n),
        start: _("Start practice {n}", n),
        resume: _("Go on with practice {n}", n),
        review: _("Review practice {n}", n),
      }
    : {
        name: _("Game {n}", n),
        start: _("Start game {n}", n),
        resume: _("Go on with game {n}", n),
        review: _("Review game {n}", n),
      };
}

function between(offer, me, wait) {
  const [{ study }, [game]] = [offer, offer.games];
  const total = study.practice_games + study.games;
  const finished = me.games.filter(({ status }) => status === "finished").length;
  const past = me.games.filter(({ status }) => status !== "in progress").length;
  const played = ngettext("{finished} of {n} game played", "{finished} of {n} games played", total, {
    finished,
  });
  const unfinished = ngettext("{n} not finished", "{n} not finished", past - finished);
  const next = gameNames(study, me.next_game.number);
  const time = ngettext("{n} minute", "{n} minutes", study.abandon_minutes);
  return [
    heading(_("Ciao, {name}!", { name: named(me.nickname) })),
    me.games.length === 0 && howToPlay(game),
    study.bonus && html("p", {}, study.bonus),
    html(
      "label",
      { class: "field" },
      past > finished ? `${played}, ${unfinished}` : played,
      html("progress", { max: total, value: past }),
    ),
    html(
      "p",
      {},
      _("You may rest between games."),
      " ",
      me.stage === "waiting"
        ? _("The next is at a shared table, so please start it only when you can stay to its end.")
        : !study.shared && _("A game with no move for {time} is recorded as abandoned.", { time }),
    ),
    // A link to the open game, which cannot start another if this one has timed out meanwhile.
    me.open_game
      ? link(next.resume, `#game/${me.open_game}`, "primary")
      : button(next.start, me.stage === "waiting" ? wait : () => startGame(), {
          class: "primary",
        }),
  ];
}

const ending = ({ text, bonus, debrief, code, link: address }) =>
  card(
    html("p", {}, text),
    bonus && html("p", { class: "bonus" }, html("b", {}, bonus)),
    // Above the link, which leads away for good.
    debrief && html("div", { class: "consent debrief" }, paragraphs(debrief)),
    code && [html("p", {}, _("Your code:")), copyable(code, "code")],
    address
      ? row(link(_("Return to the recruiting site"), address, "primary"))
      : html("p", {}, code ? WHERE_THE_CODE_GOES : _("You may close this page now.")),
  );

function done({ study }, me) {
  const line = ({ number, outcome, reviewable }) => {
    const { name, review } = gameNames(study, number);
    return html(
      "li",
      {},
      `${name}: ${OUTCOMES[outcome]}. `,
      reviewable && html("a", { href: `#review/${number}` }, review),
    );
  };
  return [
    heading(_("Thank you!")),
    ending(me.ending),
    me.games.length > 0 && card(html("h2", {}, _("Your games")), html("ul", {}, me.games.map(line))),
  ];
}

function gone() {
  const afresh = () => {
    newKey();
    refresh();
  };
  return [heading(_("You cannot go on here")), button(_("Start afresh, as a new participant"), afresh)];
}

function whose({ link_id: id }, me) {
  const loss = _("This browser will no longer reach the games or the code of {name}.", { name: me.nickname });
  return html(
    "div",
    { class: "keys whose" },
    html("p", {}, _("You are taking part as {name}.", { name: named(me.recruiting_id ?? me.nickname) })),
    id
      ? html("p", {}, _("If that is not you, please open your own link."))
      : somebodyElse(_("That is not me"), loss),
  );
}

/** A link with no id, in a browser where somebody has taken part with one. */
function whoIsThis(study, id) {
  const other = () => {
    setLastId(study, null);
    refresh();
  };
  return [
    heading(_("Who is this?")),
    html("p", {}, _("This browser was last used by the participant with the id {id}.", { id: named(id) })),
    row(
      link(_("That is my id: go on"), linkOf(study, id), "primary"),
      button(_("I am somebody else"), other),
    ),
  ];
}

export async function studyScreen(main, offer, signal) {
  const { study, games } = offer;
  setRules(games[0]);
  const earlier = !study.link_id && lastId(study);
  const earlierKey = earlier && keyOf(study, earlier);
  const them = earlierKey && (await api.me(earlierKey));
  const me = await api.me();
  if (signal.aborted) return;
  if (them?.recruiting_id) return showPage(main, whoIsThis(study, earlier));
  const misfiled = study.link_id
    ? me.nickname && !me.recruiting_id
    : me.stage === "join" && them?.nickname;
  if (misfiled) {
    // Earlier versions of the page kept a person with no id under the last id that they had seen.
    keepKey(study, null, study.link_id ? myKey() : earlierKey);
    keepKey(study, study.link_id ?? earlier, freshKey());
    return refresh();
  }
  if (me.recruiting_id) setLastId(study, me.recruiting_id);
  // Others may be waiting at a table, or about to be, so no page may stand in the way.
  if (me.open_game && me.games.at(-1).shared) return go(`game/${me.open_game}`);
  if (me.stage === "waiting" && me.in_waiting_room) return waitingRoom(main, offer, signal);
  const wait = async () => {
    await guideFirst(main, games[0], study.num_players, signal);
    if (!signal.aborted) await waitingRoom(main, offer, signal);
  };
  const screens = {
    join: () => consent(offer, main),
    questions: () => questions(me.form, games[0]),
    game: () => between(offer, me),
    waiting: () => between(offer, me, wait),
    done: () => done(offer, me),
    screened_out: () => done(offer, me),
    erased: gone,
    moved: gone,
  };
  const [title, ...rest] = screens[me.stage]();
  const notice = me.notice && html("p", { class: "card warning" }, me.notice);
  showPage(main, [title, notice, rest, me.nickname && whose(study, me)]);
}

/** The researcher's link, by which somebody goes on from another browser. */
export async function resumeScreen(main, { study }, signal, token) {
  const key = keyForLink(token);
  const { recruiting_id: id, mine } = await api.whoseLink(token, key);
  const kept = keyOf(study, id);
  const { nickname } = kept && kept !== key ? await api.me(kept) : {};
  const isOther = nickname && !(await api.whoseLink(token, kept).catch(() => ({}))).mine;
  if (signal.aborted) return;
  const resume = async () => {
    await api.resume(token, key);
    keepKey(study, id, key);
    setLastId(study, id);
    // Not a new page, which would lose the key where storage is blocked.
    history.replaceState(history.state, "", linkOf(study, id));
    refresh();
  };
  if (mine && !isOther) return resume();
  showPage(main, [
    heading(_("Go on in this browser?")),
    html(
      "p",
      {},
      _("Your games come with you. The browser where you began will no longer reach them."),
    ),
    isOther &&
      html(
        "p",
        { class: "card warning" },
        _(
          "{name} has played in this browser, and will no longer reach their games here if you go on. " +
            "To leave them be, open your link in another browser or in a private window.",
          { name: named(nickname) },
        ),
      ),
    storageWarning(),
    form(resume, row(html("button", { class: "primary" }, _("Go on here")), isOther && link(_("Cancel"), "#"))),
  ]);
}
