// Starts the autocompleting pickers, and lets other scripts set them.
"use strict";
window.pickers = (($) => {
  let started = 0;
  // The picker whose list is open, the term that its list is for, and whether Enter is waiting.
  let open = null;

  // A choice is {id, text}. Listeners of "pick" get it whole, with any other data it has.
  function choose(select, choice) {
    select.replaceChildren(new Option(), ...(choice ? [new Option(choice.text, choice.id, false, true)] : []));
    $(select).trigger("change.select2");
    announce(select, choice);
  }

  function announce(select, choice) {
    select.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: choice }));
  }

  function close() {
    if (open) $(open.select).select2("close");
  }

  function start(select) {
    const data = ({ term }) => ({ term, sku: select.closest("tr")?.querySelector("[name$=-sku]")?.value });
    function processResults(answer, { term = "" }) {
      if (open?.select !== select) return answer;
      open.listedTerm = term;
      if (open.enterWaits && term === searchBox().value && answer.results.length) {
        setTimeout(close);
        choose(select, answer.results[0]);
      }
      return answer;
    }
    // Select2 would file its state under the id, which a line's renumbering gives to another.
    select.setAttribute("data-select2-id", `picker-${started++}`);
    $(select)
      .select2({ width: select.closest("td") ? "100%" : "20em", ajax: { data, processResults } })
      .on("select2:open", () => {
        open = { select };
        searchBox().focus();
      })
      .on("select2:close", () => {
        if (open?.select === select) open = null;
      })
      .on("select2:select", (event) => announce(select, event.params.data))
      .on("select2:clear", () => announce(select, null));
  }

  const searchBox = () => document.querySelector(".select2-container--open .select2-search__field");

  // Until the list matches what was typed, Enter would take the first row of the list before.
  document.addEventListener("keydown", (event) => {
    if (!open) return;
    open.enterWaits = event.key === "Enter" && !event.isComposing && open.listedTerm !== searchBox().value;
    if (!open.enterWaits) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("select.picker:not([data-select2-id])").forEach(start);
  });
  return { choose, close, start, opened: () => open?.select };
})(django.jQuery);
