// The scripts' texts in the reader's language. base.html carries their part of the catalogue as JSON.
// A message is one string literal, a whole sentence or label, with placeholders such as %(date)s.

const catalogue = JSON.parse(document.getElementById("catalogue")?.textContent ?? "{}");

/** The result is text, never markup. */
export function gettext(message, values = {}) {
  return (catalogue[message] ?? message).replace(/%\((\w+)\)s/g, (_, name) => values[name]);
}
