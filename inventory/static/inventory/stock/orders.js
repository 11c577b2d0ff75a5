// Working from an order: loading its lines, and checking scans against them.
import * as lines from "./lines.js";

const { value } = lines;
const form = document.getElementById("write");
const texts = document.getElementById("scan-texts").dataset;

export const current = () => new URLSearchParams(location.search).get("order") ?? "";
const address = (order) => `?${new URLSearchParams({ order: order.id })}`;

// Leaving the page for the order's would lose the scans that arrive meanwhile.
export async function fetchPage(order) {
  const response = await fetch(address(order), { signal: AbortSignal.timeout(15_000) });
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export function show(order, page) {
  history.replaceState(null, "", address(order));
  // The language button must lead back here, as a draft is kept under its address.
  document.querySelector("#languages [name=next]")?.setAttribute("value", location.pathname + location.search);
  lines.adopt(page);
  for (const name of ["reference", "party"]) form.elements[name].value = page.querySelector(`#write [name=${name}]`).value;
  document.getElementById("feedback").replaceChildren(...page.querySelectorAll(".messagelist"));
}

function units(line) {
  const size = value(line, "pack_size") || (value(line, "unit") ? line.dataset.packSize : 1);
  return Number(value(line, "quantity").replaceAll(",", "")) * Number(size);
}

// Says so if a scanned line departs from the order that the form started from.
export function doubtAbout(line) {
  const ordered = lines.all().filter((each) => value(each, "hold_id") && value(each, "suggested"));
  if (!ordered.length) return;
  const ofItem = (each) => value(each, "sku") === value(line, "sku");
  if (!ordered.some(ofItem)) return texts.notOrdered;
  const sum = (numbers) => Number(numbers.reduce((a, b) => a + b, 0).toFixed(4));
  const due = sum(ordered.filter(ofItem).map((each) => Number(value(each, "suggested"))));
  const scanned = sum(lines.all().filter(ofItem).filter(lines.hasQuantity).map(units));
  if (scanned > due) return `${texts.overOrder} (${scanned} / ${due})`;
}
