// The server's routes. No request waits for ever, and each can safely be sent again.

import { isReplaced, myKey } from "./identity.js";
import { _ } from "./language.js";

const SECONDS = { usual: 10, held: 30, review: 180, slowBots: 180 };
const REPLACED =
  _("This browser now plays as somebody else, in another tab. Nothing was done in this one.");

export class Refusal extends Error {
  constructor(status, message, code) {
    super(message);
    Object.assign(this, { status, code });
  }

  /** Whether the same request may well succeed later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

async function send(address, { seconds = SECONDS.usual, signal, ...options } = {}) {
  const stop = new AbortController();
  const abort = () => stop.abort();
  const timer = setTimeout(abort, 1000 * seconds);
  signal?.addEventListener("abort", abort);
  try {
    const response = await fetch(address, { ...options, signal: stop.signal });
    return [response, await response.text()];
  } catch {
    const late = _("The server did not answer in time. Nothing is lost: please try again.");
    const away = _("The server cannot be reached. Nothing is lost: please try again.");
    throw new Refusal(0, stop.signal.aborted ? late : away);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

/** What a proxy says in the server's place is not JSON, and not fit to show. */
const failure = ({ status }) =>
  new Refusal(status, _("The server answered with an error ({status}). Please try again.", { status }));

export async function fetchText(address) {
  const [response, text] = await send(address);
  if (!response.ok) throw failure(response);
  return text;
}

async function ask(path, body, { key, ...options } = {}) {
  if (key === undefined && isReplaced()) throw new Refusal(409, REPLACED, "replaced");
  const secret = key === undefined ? myKey() : key;
  const [response, text] = await send(`api/v2/${path}`, {
    method: body ? "POST" : "GET",
    // Authorization is left to a proxy that asks for a password.
    headers: { ...(secret && { "X-Ciaogiro-Key": secret }), "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    ...options,
  });
  let answer;
  try {
    answer = JSON.parse(text);
  } catch {
    throw failure(response);
  }
  if (response.ok) return answer;
  throw answer?.detail
    ? new Refusal(response.status, answer.detail, answer.code)
    : failure(response);
}

const link = () => Object.fromEntries(new URLSearchParams(location.search));

/** Makes long polls. After one has failed, the next asks for the present state at once. */
export function poller(signal, seconds = 20) {
  let wait = seconds;
  return async (path, query) => {
    const address = `${path}?${new URLSearchParams({ ...query, wait })}`;
    wait = 0;
    const answer = await ask(address, undefined, { seconds: seconds + SECONDS.usual, signal });
    wait = seconds;
    return answer;
  };
}

let slowBots = false;
/** How long to wait for an answer that may have bots' moves in it. */
const withBots = (seconds) => ({ seconds: slowBots ? SECONDS.slowBots : seconds });

export const api = {
  async offer() {
    const offer = await ask(`offer${location.search}`, undefined, { key: null });
    slowBots = offer.slow_bots;
    return offer;
  },
  me: (key) => ask("me", undefined, { key }),
  join: (person) => ask("me", { ...person, link: link() }),
  rename: (nickname) => ask("nickname", { nickname }),
  decline: () => ask("decline", { link: link() }),
  resume: (token, key) => ask("resume", { token }, { key }),
  whoseLink: (token, key) => ask("resume/whose", { token }, { key }),
  answer: (form, answers) => ask("answers", { form, answers }),
  wait: (signal) => ask("waiting", {}, { signal }),
  stopWaiting: () => ask("waiting/leave", {}, { keepalive: true }),
  start: (opponent) => ask("games", { opponent }, withBots(SECONDS.held)),
  game: (number, since = 0) => ask(`games/${number}?since=${since}`, undefined, withBots()),
  nextGame: (poll, { number, version }, since) => poll(`games/${number}`, { since, after: version }),
  move: ({ number, id, step }, since, move) =>
    ask(`games/${number}/moves?since=${since}`, { game: id, step, ...move }, withBots()),
  abandon: ({ number, id }) => ask(`games/${number}/abandon`, { game: id }),
  review: (number) => ask(`games/${number}/review`, undefined, { seconds: SECONDS.review }),
  makeTable: (table) => ask("tables", table),
  table: (token) => ask(`tables/${token}`),
  commitment: () => ask("commitment"),
  nextCommitment: (poll, { version }) => poll("commitment", { after: version }),
  tableOf: (number) => ask(`games/${number}/table`),
  nextTable: (poll, { token, version }) => poll(`tables/${token}`, { after: version }),
  atTable: ({ token }, deed) => ask(`tables/${token}/${deed}`, {}),
};
