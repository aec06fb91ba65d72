// The secret key by which the server knows this person. Each study and each recruiting id has its
// own, so that people can share a computer.

import { recall, remember } from "./storage.js";

let slot = "key";
let key = null;

// A study whose garbled name was repaired keeps the keys that were filed under it.
const filedAs = (study) => study.former_name ?? study.name;
const slotOf = (study, id) => (study ? `key ${JSON.stringify([filedAs(study), id ?? ""])}` : "key");
const lastIdSlot = (study) => `last id in ${filedAs(study)}`;

export function freshKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Take the key of whoever the link names. A tab then keeps it, whatever other tabs do. */
export function identify(study) {
  slot = slotOf(study, study?.link_id);
  key = recall(slot);
  if (!key) newKey();
}

export function newKey() {
  key = freshKey();
  remember(slot, key);
}

export const myKey = () => key;

/** Enough of the key to tell two people apart. */
export const whoAmI = () => key.slice(0, 8);

/** Whether another tab has since begun to play as somebody else. */
export const isReplaced = () => ![key, null].includes(recall(slot));

export const keyOf = (study, id) => recall(slotOf(study, id));

export const keepKey = (study, id, kept) => remember(slotOf(study, id), kept);

/** The recruiting id that last took part in this browser, if any did. */
export const lastId = (study) => recall(lastIdSlot(study)) || null;

export const setLastId = (study, id) => remember(lastIdSlot(study), id ?? "");

/** The key for a resume link, the same each time: the link answers only to the key that used it. */
export function keyForLink(token) {
  const name = `resume ${token}`;
  if (!recall(name)) remember(name, freshKey());
  return recall(name);
}
