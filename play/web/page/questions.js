// A study's questions, and its check that the rules were understood.

import { api } from "./api.js";
import { button, capital, heading, html } from "./dom.js";
import { form, refresh } from "./flow.js";
import { whoAmI } from "./identity.js";
import { _, ngettext } from "./language.js";
import { howToPlay } from "./parts.js";
import { FACES, face, icon } from "./pieces.js";
import { recall, remember } from "./storage.js";

function options({ kind, required, choices, labels }, name, given) {
  const option = ({ label }, index) => {
    const animal = kind === "bot_seat" && FACES.find((one) => _(capital(one)) === label);
    const input = html("input", {
      type: "radio",
      name,
      value: index,
      required,
      checked: `${index}` === given,
    });
    return html("label", { class: "option" }, input, animal && icon(face({ face: animal })), label);
  };
  const end = (text, index) => html("span", {}, `${choices.at(-index).label}: ${text}`);
  const all = html("div", { class: `asks-${kind}` }, choices.map(option));
  const clear = () => {
    for (const input of all.querySelectorAll("input")) input.checked = false;
    all.dispatchEvent(new Event("input", { bubbles: true }));
  };
  return [
    all,
    labels?.length > 0 && html("p", { class: "keys ends" }, labels.map(end)),
    !required && button(_("Clear my answer"), clear, { class: "clear" }),
  ];
}

function field({ kind, text, required, min, max, max_length: longest }, name, given) {
  const common = { name, required, "aria-label": text };
  // A field of the type "number" drops a decimal comma, and so reads 1,5 as 15. Some phones'
  // number pads have no minus sign. `maxlength` would cut a text short without a word.
  const inputmode = min !== null && min >= 0 && "decimal";
  const input =
    kind === "text"
      ? html("textarea", { ...common, rows: 3 }, given)
      : html("input", { ...common, inputmode, autocomplete: "off", value: given });
  const remark = html("p", { class: "excess", "aria-live": "polite" });
  const check = () => {
    const { value } = input;
    input.setCustomValidity(kind === "text" ? excessIn(value, longest) : faultIn(value, min, max));
    if (kind === "text") remark.textContent = excessIn(value, longest);
  };
  input.addEventListener("input", check);
  check();
  return [input, remark];
}

function excessIn(typed, longest) {
  const { length } = [...typed];
  return length > longest
    ? _("Please shorten this to {longest} characters. It has {length}.", { longest, length })
    : "";
}

const tidy = (typed) =>
  typed
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replace("\u2212", "-")
    .replace(",", ".")
    .trim();

function faultIn(typed, min, max) {
  const text = tidy(typed);
  if (typed.trim() === "") return "";
  if (/^[-+]?[1-9]\d{0,2}\.\d{3}$/.test(text))
    return _("Please write this as {whole} or as {decimal}0, whichever you mean.", {
      whole: typed.trim().replace(/[.,]/, ""),
      decimal: typed.trim(),
    });
  if (!/^[-+]?(\d+\.?\d*|\.\d+)$/.test(text)) return _("Please type a number, such as 12 or 1.5.");
  if (min !== null && Number(text) < min) return _("Please give a number from {n}.", { n: min });
  return max !== null && Number(text) > max ? _("Please give a number up to {n}.", { n: max }) : "";
}

function answerTo({ kind, choices }, typed) {
  if (typed === undefined || typed.trim() === "") return null;
  if (choices?.length) return choices[typed].value;
  return kind === "number" ? Number(tidy(typed)) : typed;
}

export function questions({ id, when, title, questions: asked, wrong, tries_left: tries }, game) {
  // What has been typed outlives a reload, and a check's right answers outlive a failed try.
  const slot = `draft of ${whoAmI()}`;
  const draft = JSON.parse(recall(slot) || "{}");
  const kept = draft.id === id || (when === "check" && wrong.length) ? (draft.fields ?? {}) : {};
  const keep = (fields) => remember(slot, JSON.stringify({ id, tries, fields }));
  const fieldset = (question, index) => {
    const mistaken = wrong.includes(question.id);
    const given = mistaken && draft.tries !== tries ? null : (kept[`q${index}`] ?? null);
    const optional = !question.required && html("small", {}, " ", _("(optional)"));
    return html(
      "fieldset",
      { class: "question" },
      html("legend", {}, question.text, optional),
      mistaken && html("p", { class: "wrong" }, _("That answer was not right.")),
      (question.choices?.length ? options : field)(question, `q${index}`, given),
    );
  };
  const send = async (fields) => {
    const pairs = asked.map((one, index) => [one.id, answerTo(one, fields[`q${index}`])]);
    const { form: next } = await api.answer(id, Object.fromEntries(pairs));
    if (!next?.wrong.length) remember(slot, "");
    refresh();
  };
  const onward = html("button", { class: "primary" }, _("Continue"));
  const sheet = form(send, asked.map(fieldset), onward);
  sheet.addEventListener("input", () => keep(Object.fromEntries(new FormData(sheet))));
  const again = wrong.length > 0 && _("Not every answer was right. Please read the rules again.");
  const left = again
    ? ngettext("You have {n} try left.", "You have {n} tries left.", tries)
    : ngettext("You have {n} try.", "You have {n} tries.", tries);
  return [
    heading(title),
    tries !== null && html("p", { class: again && "card warning" }, again, " ", left),
    when === "check" && howToPlay(game),
    sheet,
  ];
}
