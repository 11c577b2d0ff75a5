// The stock forms: pickers, adding and removing lines, and the box that a barcode scanner types in.
"use strict";
django.jQuery(($) => {
  const table = document.getElementById("lines");
  const total = document.getElementById("id_lines-TOTAL_FORMS");
  const limit = Number(document.getElementById("id_lines-MAX_NUM_FORMS").value);
  const scan = document.getElementById("scan");
  const status = document.getElementById("scan-status");
  const lines = () => [...table.tBodies].filter((line) => line.style.display !== "none");
  const field = (line, name) => line?.querySelector(`[name$="-${name}"]`);
  const PLACES = ["location", "to_location"];
  // A scanned location applies to the items scanned after it.
  let scannedLocation = null;
  const lastUsed = new Map();

  function startPickers(line) {
    $(line).find("select.picker").each((_, select) => {
      const data = ({ term }) => ({ term, sku: field(line, "sku").value });
      $(select).select2({ width: "100%", ajax: { data } });
    });
  }

  function choose(select, { id, text }) {
    select.replaceChildren(new Option(text, id, true, true));
    $(select).trigger("change");
  }

  function say(text, bad = false) {
    status.textContent = text;
    status.classList.toggle("bad", bad);
  }

  function addLine() {
    if (Number(total.value) >= limit) return say(status.dataset.full, true);
    const previous = lines().at(-1);
    const html = document.getElementById("empty-line").innerHTML;
    table.insertAdjacentHTML("beforeend", html.replaceAll("__prefix__", total.value++));
    const line = lines().at(-1);
    startPickers(line);
    for (const name of PLACES) {
      const chosen = field(previous, name)?.selectedOptions[0];
      if (chosen?.value) choose(field(line, name), { id: chosen.value, text: chosen.text });
    }
    return line;
  }

  function addItem(item) {
    const here = (line) => !scannedLocation || field(line, "location").value === scannedLocation.id;
    const same = lines().filter((line) => field(line, "sku").value === item.id && here(line));
    // Lines of one item differ by lot or location, which a barcode does not tell.
    let line = same.length > 1 ? same.find((line) => line === lastUsed.get(item.id)) : same[0];
    if (!line && same.length) return missed(item.text, `${item.text}: ${status.dataset.which}`);
    if (!line) {
      line = lines().find((line) => !field(line, "sku").value) ?? addLine();
      if (!line) return;
      choose(field(line, "sku"), item);
      if (scannedLocation) choose(field(line, "location"), scannedLocation);
    }
    lastUsed.set(item.id, line);
    const quantity = field(line, "quantity");
    quantity.value = Number((Number(quantity.value.normalize("NFKC")) + 1).toFixed(4));
    say(`${item.text}: ${quantity.value}`);
  }

  async function read(code) {
    const response = await fetch(`${scan.dataset.url}?${new URLSearchParams({ term: code })}`);
    const { item, location, error } = await response.json();
    if (item) return addItem(item);
    if (!location || !table.querySelector("th.location")) return missed(code, error);
    scannedLocation = location;
    say(`${table.querySelector("th.location").textContent}: ${location.text}`);
  }

  // Kept on the page: someone who scans without looking must not miss it.
  function missed(code, why) {
    const note = document.createElement("li");
    note.textContent = why ?? `${code}: ${status.dataset.failed}`;
    document.getElementById("scan-errors").append(note);
    say("");
  }

  // A scanner can outrun the server, so scans wait their turn, and so does the form.
  let queue = Promise.resolve();
  let waiting = 0;
  scan.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    const code = scan.value.trim();
    scan.value = "";
    if (!code) return;
    waiting++;
    queue = queue.then(() => read(code)).catch(() => missed(code)).finally(() => waiting--);
  });
  scan.form.addEventListener("submit", (event) => {
    if (!waiting) return;
    event.preventDefault();
    queue.then(() => scan.form.requestSubmit(event.submitter));
  });

  // A scanner ends with Enter, which must never send a half-filled form.
  scan.form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    if (!event.target.matches("input:not([type=submit])")) return;
    event.preventDefault();
    scan.focus();
  });

  table.addEventListener("click", (event) => {
    if (!event.target.matches(".remove button")) return;
    const line = event.target.closest("tbody");
    // A line without values is skipped, so the others keep their numbers.
    $(line).find("[name]").prop("disabled", true);
    line.style.display = "none";
  });
  table.addEventListener("focusin", (event) => {
    const line = event.target.closest("tbody");
    lastUsed.set(field(line, "sku").value, line);
  });
  $(table).on("select2:open", () => document.querySelector(".select2-search__field").focus());
  document.getElementById("add-line").addEventListener("click", addLine);
  lines().forEach(startPickers);
});
