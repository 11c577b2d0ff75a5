// The table of a stock form. A line is a <tbody>, and its fields are named as in LineForm.
const table = document.getElementById("lines");
const total = document.getElementById("id_lines-TOTAL_FORMS");
const limit = Number(document.getElementById("id_lines-MAX_NUM_FORMS").value);
const emptyLine = document.getElementById("empty-line");

export const all = () => [...table.tBodies];
export const field = (line, name) => line?.querySelector(`[name$="-${name}"]`);
export const value = (line, name) => field(line, name)?.value.trim() ?? "";
export const hasColumn = (name) => Boolean(field(emptyLine.content, name));
export const heading = (name) => table.querySelector(`th.${name}`).textContent;
export const selected = () => table.querySelector("tbody.selected");
// The quantity that the form opened with, such as what remains of an order.
export const isSuggestion = (line) => !line.dataset.counted && value(line, "suggested") !== "" && value(line, "quantity") === value(line, "suggested");
export const hasQuantity = (line) => value(line, "sku") !== "" && value(line, "quantity") !== "" && !isSuggestion(line);

export function select(line) {
  selected()?.classList.remove("selected");
  line.classList.add("selected");
}

// What a picker has chosen, as {id, text}, or null.
export function choice(line, name) {
  const option = field(line, name)?.selectedOptions[0];
  return option?.value ? { id: option.value, text: option.text } : null;
}

export function set(line, name, given) {
  const input = field(line, name);
  if (input?.matches(".picker")) pickers.choose(input, given);
  else if (input) input.value = given;
}

// Returns undefined if the form is full.
export function add() {
  if (all().length >= limit) return;
  table.insertAdjacentHTML("beforeend", emptyLine.innerHTML.replaceAll("__prefix__", total.value++));
  const line = all().at(-1);
  line.querySelectorAll("select.picker").forEach(pickers.start);
  return line;
}

export function remove(line) {
  line.remove();
  total.value = all().length;
  all().forEach((each, number) => {
    for (const element of each.querySelectorAll("[name], [data-feedback]")) {
      for (const attribute of ["id", "name"]) {
        if (element[attribute]) element[attribute] = element[attribute].replace(/lines-\d+/, `lines-${number}`);
      }
    }
  });
}

// A line as plain data, for the draft.
export function read(line) {
  const values = {};
  for (const input of line.querySelectorAll("[name]")) {
    const name = input.name.split("-").at(-1);
    values[name] = input.matches(".picker") ? choice(line, name) : input.value;
  }
  if (values.sku) values.sku.units = [...(field(line, "unit")?.options ?? [])].map((unit) => [unit.value, unit.text]);
  return { values, marks: { ...line.dataset }, selected: line === selected() };
}

export function replaceAll(saved) {
  table.replaceChildren(table.tHead);
  total.value = 0;
  for (const { values, marks, selected: wasSelected } of saved) {
    const line = add();
    for (const [name, given] of Object.entries(values)) set(line, name, given);
    Object.assign(line.dataset, marks);
    if (wasSelected) select(line);
  }
}

// Takes the lines of another page of this form.
export function adopt(page) {
  table.replaceChildren(table.tHead, ...page.getElementById("lines").tBodies);
  total.value = all().length;
  table.querySelectorAll("select.picker").forEach(pickers.start);
}

// On a small screen a line's details are folded away, behind a button that says what they hold.
export function summarise(line) {
  const cells = [...line.querySelectorAll("td.detail")];
  const filled = cells.map((cell) => {
    const input = cell.querySelector("[name]");
    const text = input.value && (input.selectedOptions?.[0].text ?? input.value);
    return text && `${cell.dataset.label}: ${text}`;
  }).filter(Boolean);
  const button = line.querySelector(".summary button");
  button.textContent = filled.join(" · ") || cells.map((cell) => cell.dataset.label).join(", ");
  button.className = filled.length ? "" : "quiet";
  button.ariaExpanded = "open" in line.dataset;
}

table.addEventListener("click", ({ target }) => {
  if (!target.matches(".summary button")) return;
  const line = target.closest("tbody");
  line.toggleAttribute("data-open");
  summarise(line);
  line.scrollIntoView({ block: "nearest" });
});
// What is typed replaces the quantity. On a phone, deleting it first takes several taps.
table.addEventListener("focusin", ({ target }) => target.name?.endsWith("-quantity") && target.select());
table.addEventListener("change", ({ target }) => target.name?.endsWith("-unit") && delete target.closest("tbody").dataset.packSize);

// A lot field suggests the lots that are in stock.
table.addEventListener("focusin", async ({ target }) => {
  if (!target.list) return;
  const line = target.closest("tbody");
  target.list.replaceChildren();
  const query = new URLSearchParams({ sku: value(line, "sku"), location: value(line, "location") });
  const { results } = await fetch(`${target.list.dataset.url}?${query}`).then((answer) => answer.json()).catch(() => ({ results: [] }));
  if (target === document.activeElement) target.list.replaceChildren(...results.map(({ id, text }) => new Option(text, id)));
});

// The units and the hold belong to the item, so they change with it.
table.addEventListener("pick", ({ target, detail: item }) => {
  if (!target.name.endsWith("-sku")) return;
  const line = target.closest("tbody");
  if (item && !item.units) return; // The item that the page came with was chosen again.
  field(line, "unit")?.replaceChildren(...(item?.units ?? []).map(([name, label]) => new Option(label, name)));
  set(line, "hold_id", null);
  set(line, "suggested", "");
});
for (const type of ["click", "focusin"]) {
  table.addEventListener(type, ({ target }) => target.closest("tbody") && select(target.closest("tbody")));
}
