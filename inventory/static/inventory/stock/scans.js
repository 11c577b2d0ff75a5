// What a scan does to the lines of a stock form.
//
// Two marks on a line matter here. "counted": its quantity was scanned or typed, so a scan adds
// to it. "delivered": its destination was scanned, so later items start another line.
import * as lines from "./lines.js";
import * as orders from "./orders.js";

const TIMEOUT_MS = 5000;
const RETRY_MS = 500;

const { field, hasQuantity, isSuggestion, value } = lines;
const form = document.getElementById("write");
const texts = document.getElementById("scan-texts").dataset;
const isCount = form.dataset.action === "count";
const takesUnusable = ["discard", "return_out", "unblock"].includes(form.dataset.action);

// The scanned locations that apply to the next items. `awaitsTo`: the last scan was a From.
// `lastTo`: the code of the destination that was scanned last, until the next From.
export const place = { location: null, to_location: null, awaitsTo: false, lastTo: null };

export class Refusal extends Error {}

// What a code stands for: an item, a location or an order.
export async function identify(code) {
  // A second try also keeps a scan in the draft if its request was cut off by a reload.
  const scan = await lookUp(code).catch(() => wait(RETRY_MS).then(() => lookUp(code)));
  await scanner.keysEnded();
  if (scan.error) throw new Refusal(scan.error);
  return scan;
}

// Applies an item or a location, and returns what to tell the user: `text`, and maybe a `doubt`.
// `picker` is the one that was open, if any.
export function take(scan, picker) {
  const fits = picker?.isConnected && picker.dataset.kind === (scan.item ? "item" : "location");
  if (scan.item) return takeItem(scan, fits && picker.closest("tbody"));
  if (!lines.hasColumn("location")) throw new Refusal(`${scan.location.text}: ${texts.noLocation}`);
  if (!fits) return { text: takeLocation(scan.location) };
  pickers.choose(picker, scan.location);
  return { text: `${picker.getAttribute("aria-label")}: ${scan.location.text}` };
}

async function lookUp(code) {
  const query = new URLSearchParams({ term: code, lots_in: (isCount && currentLocation()?.id) || "", orders: form.dataset.holdKind });
  const response = await fetch(`${form.dataset.scanUrl}?${query}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  return response.redirected ? { error: `${code}: ${texts.signedOut}` } : response.json();
}

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Gives a line the scanned locations, unless it has its own.
export function applyPlace(line) {
  for (const name of ["location", "to_location"]) {
    if (place[name] && !value(line, name)) lines.set(line, name, place[name]);
  }
}

function takeLocation(location) {
  lines.all().filter(hasQuantity).forEach(applyPlace);
  const lacking = (name) => lines.all().filter((line) => hasQuantity(line) && !value(line, name));
  const undelivered = lines.hasColumn("to_location") ? lacking("to_location") : [];
  if (undelivered.length || place.awaitsTo) {
    const sources = [place.location?.id, ...undelivered.map((line) => value(line, "location"))];
    if (sources.includes(location.id) && !undelivered.length) return describePlace("location");
    if (sources.includes(location.id)) throw new Refusal(`${location.text}: ${texts.samePlace}`);
    for (const line of undelivered) {
      lines.set(line, "to_location", location);
      line.dataset.delivered = "yes";
    }
    Object.assign(place, { to_location: undelivered.length ? null : location, awaitsTo: false, lastTo: location.id });
    return `${lines.heading("to_location")}: ${location.text}`;
  }
  // A second scan of the destination may be a slip or the next From, so it is not guessed at.
  if (location.id === place.lastTo && lines.all().some((line) => hasQuantity(line) && value(line, "to_location") === location.id)) {
    throw new Refusal(`${location.text}: ${texts.sameDestination}`);
  }
  if (location.id === place.to_location?.id) return describePlace("to_location");
  for (const line of lacking("location")) lines.set(line, "location", location);
  Object.assign(place, { location, to_location: null, awaitsTo: lines.hasColumn("to_location"), lastTo: null });
  return describePlace("location");
}

export const describePlace = (name) => `${lines.heading(name)}: ${place[name].text}`;

function takeItem(scan, pickedLine) {
  // Stock with a date and no lot is kept under its date.
  if (!lines.hasColumn("expires_on")) scan.lot ||= scan.expires_on;
  if (!lines.hasColumn("lot")) scan.lot = scan.expires_on = "";
  if (scan.pack && !lines.hasColumn("unit")) Object.assign(scan, { quantity: scan.quantity * scan.pack.size, pack: null });
  place.awaitsTo = false;

  const line = pickedLine || findLine(scan) || newLine(scan);
  const isNewItem = value(line, "sku") !== scan.item.id;
  if (isNewItem) lines.set(line, "sku", scan.item);
  // A quantity that was typed before the item was picked is what the user meant.
  const keepsQuantity = pickedLine && isNewItem && hasQuantity(line);
  if (!keepsQuantity) addQuantity(line, scan);
  if (scan.pack || !keepsQuantity) lines.set(line, "unit", scan.pack?.name ?? "");
  if (scan.pack) {
    lines.set(line, "pack_size", "");
    line.dataset.packSize = scan.pack.size;
  }
  for (const name of ["lot", "expires_on"]) if (scan[name]) lines.set(line, name, scan[name]);
  applyPlace(line);
  lines.select(line);
  lines.summarise(line);
  line.scrollIntoView({ block: "nearest" });
  return { text: describeLine(line), doubt: (!takesUnusable && scan.doubt) || orders.doubtAbout(line) };
}

function describeLine(line) {
  const unit = value(line, "unit") || (value(line, "pack_size") && `× ${value(line, "pack_size")}`);
  const amount = [value(line, "quantity"), unit, value(line, "suggested") && !unit && `/ ${value(line, "suggested")}`];
  const parts = [lines.choice(line, "action")?.text, amount.filter(Boolean).join(" "), value(line, "location"), value(line, "lot"), value(line, "expires_on")];
  return [lines.choice(line, "sku").text, parts.filter(Boolean).join(" · ")].filter(Boolean).join(": ");
}

const same = (a, b) => a.normalize("NFKC").toLowerCase() === b.normalize("NFKC").toLowerCase();
const linesOf = (item) => lines.all().filter((line) => value(line, "sku") === item.id);
const currentLocation = () => place.location ?? lines.choice(lines.selected() ?? lines.all().at(-1), "location");

// The line that a scan adds to. A blank location or lot fits only a line with nothing counted yet.
function findLine(scan) {
  function fits(line, name, wanted) {
    if (!wanted || !field(line, name)) return true;
    return value(line, name) ? same(value(line, name), wanted) : !hasQuantity(line);
  }
  const fitsUnit = (line) => !hasQuantity(line) || (value(line, "unit") === (scan.pack?.name ?? "") && !(scan.pack && value(line, "pack_size")));
  const found = linesOf(scan.item).filter((line) =>
    fitsUnit(line) &&
    fits(line, "location", place.location?.id) &&
    fits(line, "lot", scan.lot) &&
    (scan.lot || fits(line, "expires_on", scan.expires_on)) &&
    (place.to_location ? fits(line, "to_location", place.to_location.id) : !line.dataset.delivered));
  if (!found.length && !scan.lot && !scan.expires_on && scan.lots?.length > 1) {
    found.push(...scan.lots.map((lot) => newLine({ ...scan, lot })));
  }
  if (found.length < 2) return found[0];
  const exact = scan.lot ? found.filter((line) => value(line, "lot")) : [];
  if (exact.length === 1) return exact[0];
  // These lines differ by lot or location, which this barcode does not tell.
  const line = found.find((each) => each === lines.selected()) ?? found.find((each) => each.dataset.chosen);
  if (!line) {
    found.forEach(lines.summarise);
    found[0].scrollIntoView(); // On a phone, the lines to choose from may be out of view.
    throw new Refusal(`${scan.item.text}: ${texts.which}`);
  }
  for (const each of found) delete each.dataset.chosen;
  line.dataset.chosen = "yes";
  return line;
}

function newLine(scan) {
  const location = currentLocation();
  const siblings = linesOf(scan.item);
  const empty = lines.all().find((line) => !value(line, "sku") && !value(line, "quantity") && !value(line, "lot"));
  const line = empty ?? addLine();
  if (!line) throw new Refusal(texts.full);
  lines.set(line, "sku", scan.item);
  lines.set(line, "lot", scan.lot);
  if (place.location || !value(line, "location")) lines.set(line, "location", location);
  if (place.location) lines.set(line, "to_location", place.to_location);
  // Another lot or pack of an ordered item belongs to the same order.
  const holds = new Set(siblings.map((each) => value(each, "hold_id")));
  if (holds.size === 1) lines.set(line, "hold_id", lines.choice(siblings[0], "hold_id"));
  return line;
}

// Adds a line that continues from the one above.
export function addLine() {
  const above = lines.all().at(-1);
  const line = lines.add();
  if (!line || !above) return line;
  lines.set(line, "action", value(above, "action"));
  lines.set(line, "location", place.location ?? lines.choice(above, "location"));
  const continues = !place.location && !above.dataset.delivered;
  lines.set(line, "to_location", continues ? lines.choice(above, "to_location") : place.to_location);
  return line;
}

function addQuantity(line, scan) {
  if (!field(line, "quantity")) return;
  const typed = isSuggestion(line) ? "" : value(line, "quantity").normalize("NFKC");
  if (!/^(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?$/.test(typed) || typed === ".") {
    throw new Refusal(`${scan.item.text}: ${texts.badQuantity}`);
  }
  // Once an order is being scanned, only what is scanned is booked, on the order or not.
  for (const ordered of lines.all().filter((each) => value(each, "hold_id") && isSuggestion(each))) {
    Object.assign(field(ordered, "quantity"), { value: "", placeholder: `/ ${value(ordered, "suggested")}` });
  }
  lines.set(line, "quantity", Number((Number(typed.replaceAll(",", "")) + Number(scan.quantity)).toFixed(4)));
  line.dataset.counted = "yes";
}
