// Runs a stock form: queues its scans, keeps its draft, and sends it without leaving the page.
import { setUpCamera } from "./camera.js";
import * as draft from "./draft.js";
import * as lines from "./lines.js";
import { Refusal, addLine, describePlace, place, take } from "./scans.js";

const form = document.getElementById("write");
const scanBox = document.getElementById("scan");
const missedList = document.getElementById("scan-errors");
const texts = document.getElementById("scan-texts").dataset;

const pending = []; // Codes that were scanned and are not yet on a line.
let missed = []; // Scans that were refused. They stay listed for someone who did not look up.
let sending = false;
let finished = false;

// A scanner can outrun the server, so scans and submissions take turns.
let queue = Promise.resolve();
const inTurn = (step) => (queue = queue.then(step).catch(reportError));

function saveDraft() {
  if (!finished) draft.save({ place, pending, missed });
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
}

function onScan(code) {
  const picker = pickers.opened();
  pickers.close();
  pending.push(code);
  saveDraft();
  inTurn(async () => {
    if (finished) return scanner.answer(`${code}: ${texts.sent}`, false);
    try {
      scanner.answer(await take(code, picker), true);
      missed = missed.filter((scan) => scan.code !== code || !scan.retry);
    } catch (error) {
      const why = error instanceof Refusal ? error.message : `${code}: ${texts.failed}`;
      missed.push({ code, why, retry: why.endsWith(texts.which) });
      scanner.answer(why, false);
    }
    pending.shift();
    changed();
  });
}

// Leaving the page to preview it would lose the scans that arrive meanwhile.
async function send(submitter) {
  await scanner.keysEnded();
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

// This comes before the listeners, which would save the draft again for each restored field.
const restored = draft.restore();
if (restored) {
  Object.assign(place, restored.place);
  missed = restored.missed;
  document.getElementById("restored").hidden = false;
  showScanState();
  restored.pending.forEach(onScan);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (sending || finished) return;
  form.ariaBusy = sending = true;
  inTurn(() => send(event.submitter)
    .catch(() => scanner.answer(texts.notSent, false))
    .finally(() => (form.ariaBusy = sending = false)));
});

form.addEventListener("click", (event) => {
  const { target } = event;
  // The second half of a double click must not accept a warning that nobody has read.
  if (target.type === "submit" && event.detail > 1) event.preventDefault();
  if (target.id === "start-over") leave(location.href);
  if (target.id === "zero-all") form.querySelectorAll("[name=zero]").forEach((box) => (box.checked = true));
  if (target.id === "add-line" && !addLine()) scanner.answer(texts.full, false);
  if (target.matches(".remove button")) lines.remove(target.closest("tbody"));
  if (target.matches("#add-line, .remove button")) changed();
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
    if (target.id === "order" && detail?.id) return location.assign(`?${new URLSearchParams({ order: detail.id })}`);
    if (!target.name) return;
    if (type === "change" && target.name.endsWith("-quantity")) target.closest("tbody").dataset.counted = "yes";
    changed();
  });
}

// Back can bring a page out of the browser's memory, with lines that were sent since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A slow scanner's first keys may not have counted as part of its scan.
scanner.onScan((code, field) => onScan(field === scanBox ? emptyScanBox() + code : code));
setUpCamera(onScan);
