// On a phone, a table that is too wide for the screen becomes a card for each row.
(() => {
  const phone = matchMedia("(max-width: 767px)");

  function labelCells(table) {
    const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll(":scope > tbody > tr > *")) {
      cell.dataset.label = headings[cell.cellIndex];
      cell.classList.toggle("blank", !cell.textContent.trim() && !cell.querySelector("input, img"));
    }
  }

  function arrange() {
    for (const table of document.querySelectorAll("#result_list, .scrolls > table:not(.movements)")) {
      table.classList.remove("cards");
      if (phone.matches && table.tHead && table.offsetWidth > table.parentElement.clientWidth) {
        labelCells(table);
        table.classList.add("cards");
      }
    }
  }

  let width = innerWidth;
  // A phone also resizes its window while it scrolls, but only in height.
  addEventListener("resize", () => innerWidth !== width && ((width = innerWidth), arrange()));
  addEventListener("DOMContentLoaded", arrange);
  addEventListener("load", arrange);
})();
