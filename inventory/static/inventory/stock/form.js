// Runs a stock form: queues its scans, keeps its draft, and sends it without leaving the page.
import { setUpCamera } from "./camera.js";
import * as draft from "./draft.js";
import * as lines from "./lines.js";
import * as orders from "./orders.js";
import { Refusal, addLine, applyPlace, describePlace, identify, place, take } from "./scans.js";

const MOST_TAKEN_BACK = 20;

const form = document.getElementById("write");
const scanBox = document.getElementById("scan");
const missedList = document.getElementById("scan-errors");
const takeBackButton = document.getElementById("take-back");
const texts = document.getElementById("scan-texts").dataset;

const pending = []; // Codes that were scanned and are not yet on a line.
let missed = []; // Scans that were refused. They stay listed for someone who did not look up.
const beforeScans = []; // The form as it was before each scan since the last edit by hand.
let byScript = false;
let sending = false;
let finished = false;

// A scanner can outrun the server, so scans and submissions take turns.
let queue = Promise.resolve();
const inTurn = (step) => (queue = queue.then(step).catch(reportError));

function saveDraft() {
  if (!finished) draft.save({ place, pending, missed });
}

// Sets fields without the listeners taking that for the user's edit.
function quietly(setFields) {
  byScript = true;
  try {
    return setFields();
  } finally {
    byScript = false;
  }
}

function changedByHand() {
  beforeScans.length = 0;
  changed();
}

function changed() {
  document.getElementById("preview")?.classList.add("outdated");
  showScanState();
  saveDraft();
}

function showScanState() {
  missedList.replaceChildren(...missed.map(({ why }) => Object.assign(document.createElement("li"), { textContent: why })));
  const places = ["location", "to_location"].filter((name) => place[name]);
  document.getElementById("scan-place").textContent = places.map(describePlace).join(" → ");
  takeBackButton.disabled = !beforeScans.length;
  lines.all().forEach(lines.summarise);
}

function takeScan(scan, picker) {
  const before = { lines: lines.all().map(lines.read), place: { ...place } };
  const { text, doubt } = quietly(() => take(scan, picker));
  beforeScans.push({ ...before, text });
  if (beforeScans.length > MOST_TAKEN_BACK) beforeScans.shift();
  scanner.answer(doubt ? `${text} — ${doubt}` : text, doubt ? "doubtful" : "taken");
}

function takeBack() {
  const before = beforeScans.pop();
  if (!before || finished) return;
  quietly(() => lines.replaceAll(before.lines));
  Object.assign(place, before.place);
  scanner.answer(`${texts.takenBack} ${before.text}`, "doubtful");
  changed();
}

async function startFrom(order) {
  if (order.id !== orders.current()) {
    const page = await orders.fetchPage(order);
    await scanner.keysEnded();
    if (lines.all().some(lines.hasQuantity)) throw new Refusal(`${order.text}: ${texts.hasLines}`);
    draft.discard();
    quietly(() => orders.show(order, page));
    beforeScans.length = 0;
    restoreDraft();
  }
  quietly(() => pickers.choose(document.getElementById("order"), order));
  scanner.answer(order.text, "taken");
}

const whyNot = (code, error) => (error instanceof Refusal ? error.message : `${code}: ${texts.failed}`);

function onOrderPicked(order) {
  inTurn(() => startFrom(order).then(changed, (error) => {
    quietly(() => pickers.choose(document.getElementById("order"), { id: orders.current(), text: orders.current() }));
    scanner.answer(whyNot(order.id, error), "refused");
  }));
}

function onScan(code) {
  const picker = pickers.opened();
  pickers.close();
  pending.push(code);
  saveDraft();
  inTurn(async () => {
    if (finished) return scanner.answer(`${code}: ${texts.sent}`, "refused");
    try {
      const scan = await identify(code);
      if (scan.order) await startFrom(scan.order);
      else takeScan(scan, picker);
      missed = missed.filter((scan) => scan.code !== code || !scan.retry);
    } catch (error) {
      const why = whyNot(code, error);
      missed.push({ code, why, retry: why.endsWith(texts.which) });
      scanner.answer(why, "refused");
    }
    pending.shift();
    changed();
  });
}

// Leaving the page to preview it would lose the scans that arrive meanwhile.
async function send(submitter) {
  await scanner.keysEnded();
  quietly(() => lines.all().filter((line) => lines.value(line, "quantity")).forEach(applyPlace));
  showScanState();
  form.elements.scanned_location.value = (place.to_location ?? place.location)?.id ?? "";
  form.elements.refused_scans.value = missed.map(({ code }) => code.replace(/\p{Cc}/gu, " ")).join(", ");
  const body = new URLSearchParams(new FormData(form));
  if (submitter?.name) body.set(submitter.name, submitter.value);
  saveDraft();
  const response = await fetch(location.href, { method: "POST", body, headers: { "X-Requested-With": "fetch" } });
  // The session has ended. A reload leads through signing in and back to the draft.
  if (response.redirected || response.status === 403) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  if (response.headers.get("Content-Type") === "application/json") return leave((await response.json()).url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of form.querySelectorAll("[data-feedback]")) {
    part.replaceChildren(...(page.getElementById(part.id)?.childNodes ?? []));
  }
  form.elements.warnings_seen.value = page.querySelector("[name=warnings_seen]").value;
  (form.querySelector("[data-feedback] .errorlist")?.closest("tbody") ?? document.getElementById("feedback")).scrollIntoView();
}

function emptyScanBox() {
  const text = scanBox.value;
  scanBox.value = "";
  return text;
}

function leave(url) {
  finished = true;
  draft.discard();
  location.assign(url);
}

function restoreDraft() {
  const restored = quietly(draft.restore);
  if (!restored) return;
  Object.assign(place, restored.place);
  missed = restored.missed;
  document.getElementById("restored").hidden = false;
  restored.pending.forEach(onScan);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (sending || finished) return;
  form.ariaBusy = sending = true;
  inTurn(() => send(event.submitter)
    .catch(() => scanner.answer(texts.notSent, "refused"))
    .finally(() => (form.ariaBusy = sending = false)));
});

form.addEventListener("click", (event) => {
  const { target } = event;
  // The second half of a double click must not accept a warning that nobody has read.
  if (target.type === "submit" && event.detail > 1) event.preventDefault();
  if (target.type === "submit" || target.matches(".summary button")) scanner.clearAnswer();
  if (target.id === "start-over") leave(location.href);
  if (target === takeBackButton) inTurn(takeBack);
  if (target.id === "zero-all") form.querySelectorAll("[name=zero]").forEach((box) => (box.checked = true));
  if (target.id === "add-line" && !addLine()) scanner.answer(texts.full, "refused");
  if (target.matches(".remove button")) lines.remove(target.closest("tbody"));
  if (target.matches("#add-line, .remove button")) changedByHand();
  else if (target.closest("#lines tbody") && draft.exists()) saveDraft();
});

// Enter never sends the form. In the scan box it takes a code that was typed by hand.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("input:not([type=submit])")) return;
  event.preventDefault();
  if (event.target !== scanBox) return scanBox.focus();
  if (scanBox.value.trim()) onScan(emptyScanBox().trim());
});

for (const type of ["input", "change", "pick"]) {
  form.addEventListener(type, ({ target, detail }) => {
    if (byScript) return;
    if (target.id === "order" && detail?.id) return onOrderPicked(detail);
    if (!target.name) return;
    if (type === "change" && target.name.endsWith("-quantity")) target.closest("tbody").dataset.counted = "yes";
    if (type === "pick" && target.name.endsWith("-sku")) applyPlace(target.closest("tbody"));
    changedByHand();
  });
}

// Back can bring a page out of the browser's memory, with lines that were sent since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

restoreDraft();
showScanState();
// A slow scanner's first keys may not have counted as part of its scan.
scanner.onScan((code, field) => onScan(field === scanBox ? emptyScanBox() + code : code));
setUpCamera(onScan);
