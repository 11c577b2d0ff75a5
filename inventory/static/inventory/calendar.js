// The calendar button of a day's text box is a narrow date input, whose choice is copied over.
"use strict";
document.addEventListener("change", ({ target }) => {
  if (!target.matches(".day [type=date]") || !target.value) return;
  const box = target.previousElementSibling;
  box.value = target.value;
  target.value = "";
  box.dispatchEvent(new Event("change", { bubbles: true }));
  box.focus();
});
document.addEventListener("click", ({ target }) => {
  if (target.matches(".day [type=date]")) target.showPicker?.();
});
