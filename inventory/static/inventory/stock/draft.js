// Keeps a stock form's unsent work in this tab, through a reload, Back or signing in again.
import * as lines from "./lines.js";

const form = document.getElementById("write");
const key = () => `inventory-draft:${form.dataset.user}:${location.pathname}${location.search}`;
// The token is kept, so that a form whose answer was lost is not booked twice.
const details = () => form.querySelectorAll("#details [name], [name=token], [name=last_movement]");
const stateOf = (input) => (input.type === "checkbox" ? "checked" : "value");

// `extra` is whatever else the page needs back.
export function save(extra) {
  const values = Object.fromEntries([...details()].map((input) => [input.name, input[stateOf(input)]]));
  sessionStorage.setItem(key(), JSON.stringify({ details: values, lines: lines.all().map(lines.read), extra }));
}

// Puts the draft into the form and returns its `extra`, or returns null if there is none.
export function restore() {
  const draft = JSON.parse(sessionStorage.getItem(key()));
  if (!draft) return null;
  for (const input of details()) {
    if (input.name in draft.details) input[stateOf(input)] = draft.details[input.name];
  }
  lines.replaceAll(draft.lines);
  return draft.extra;
}

export const exists = () => sessionStorage.getItem(key()) !== null;

export function discard() {
  sessionStorage.removeItem(key());
}
