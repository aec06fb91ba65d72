// The page's words, from the catalogue that the server has put in it. English needs none.

const { messages, plurals } = JSON.parse(document.getElementById("catalogue").textContent);
const { lang } = document.documentElement;
export const LOCALE = lang === "en" ? "en-GB" : lang;
const NUMBER = new Intl.NumberFormat(LOCALE, { useGrouping: false, maximumFractionDigits: 10 });

/** A message is text. If one of its values is an element, it comes as a list of children. */
function filled(key, english, form, values) {
  const text = Object.hasOwn(messages, key) ? messages[key][form] : english;
  const pieces = text.split(/\{(\w+)\}/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const value = Object.hasOwn(values, piece) ? values[piece] : `{${piece}}`;
    return typeof value === "number" ? NUMBER.format(value) : value;
  });
  return pieces.some((piece) => piece instanceof Node) ? pieces : pieces.join("");
}

export const _ = (message, values = {}) => filled(message, message, 0, values);

/** `plurals` has the form of each number below 200. Larger ones go by their last two digits. */
export function ngettext(singular, plural, n, values = {}) {
  const form = plurals[n % 1 ? 2 : Math.min(n, 100 + (n % 100))];
  return filled(singular, n === 1 ? singular : plural, form, { n, ...values });
}
