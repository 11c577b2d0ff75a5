// Recognises a barcode scanner's keys wherever the focus is, and answers by sight and sound.
//
// A scanner is a keyboard that types faster than a person and ends with Enter or Tab. Keys are
// never held back, so typing is unaffected. When they turn out to be a scan, the field that they
// went into is put back as it was.
"use strict";
window.scanner = (() => {
  // Most keys of a scan are this close, and none are further apart than MAX_GAP_MS.
  const USUAL_GAP_MS = 50;
  const MAX_GAP_MS = 100;
  // Once a code is well under way, a wireless scanner may stall for longer.
  const MAX_STALL_MS = 250;
  const KEYS_BEFORE_A_STALL = 4;
  const MIN_LENGTH = 2;
  const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "CapsLock"];
  const TEXT_BOX = "textarea, input:not([type=checkbox], [type=radio], [type=submit], [type=button], [type=file])";
  // A doubtful scan was taken, but needs a look.
  const SIGNALS = {
    taken: { frequency: 1760, seconds: 0.08, vibration: 30 },
    doubtful: { frequency: 587, type: "triangle", seconds: 0.3, vibration: 150 },
    refused: { frequency: 196, type: "square", seconds: 0.45, vibration: [150, 60, 150] },
  };

  let run = null; // The fast keys so far: their text, their gaps, and the field as it was before them.
  let lastKeyAt = -Infinity;
  let lastScanAt = -Infinity;
  let handler = null;
  const waiting = [];
  let audio;
  let pause = null; // Settles when the keys that are arriving have ended.

  function characterOf(event) {
    if (event.ctrlKey && !event.altKey) return event.key === "]" ? "\x1d" : null; // The GS1 separator.
    if (event.key !== "Process") return event.key.length === 1 && !event.metaKey ? event.key : null;
    // A Japanese input method hides the character, so it is read from the key's position.
    const key = /^(?:Key|Digit|Numpad)(\w)$/.exec(event.code)?.[1];
    if (key) return event.shiftKey ? key : key.toLowerCase();
    return { Minus: "-", Period: ".", Slash: "/", Space: " " }[event.code] ?? null;
  }

  function remember(field) {
    const { value, checked, selectionStart, selectionEnd } = field;
    return () => {
      if (!field.matches?.("input:not([type=file]), textarea, select")) return;
      Object.assign(field, { value }, checked === undefined ? {} : { checked });
      if (typeof selectionStart === "number") field.setSelectionRange(selectionStart, selectionEnd);
    };
  }

  const isFast = ({ gaps }) => 2 * gaps.filter((gap) => gap <= USUAL_GAP_MS).length > gaps.length;

  function swallow(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function onKey(event) {
    if (!event.key || event.target.type === "password") return;
    const gap = event.timeStamp - lastKeyAt;
    lastKeyAt = event.timeStamp;
    const limit = run?.text.length >= KEYS_BEFORE_A_STALL && isFast(run) ? MAX_STALL_MS : MAX_GAP_MS;
    if (gap > limit || event.repeat) run = null;
    run?.gaps.push(gap);
    if (MODIFIERS.includes(event.key)) return;

    const ends = ["Enter", "Tab"].includes(event.key) || /Enter$/.test(event.code) || (event.ctrlKey && event.key === "j");
    // Some scanners end with two of these, and the second would press a button.
    if (ends && event.timeStamp - lastScanAt <= MAX_GAP_MS) return swallow(event);
    if (ends) return finish(event);
    lastScanAt = -Infinity;
    const character = characterOf(event);
    if (character === null) return void (run = null);
    // Outside a text box, a key could press a button or open a list.
    if (run && (character === "\x1d" || (isFast(run) && !event.target.matches(TEXT_BOX)))) swallow(event);
    run ??= { text: "", gaps: [], field: event.target, restore: remember(event.target) };
    run.text += character;
    extendPause();
  }

  function extendPause() {
    if (!pause) {
      pause = {};
      pause.over = new Promise((resolve) => (pause.resolve = resolve));
    }
    clearTimeout(pause.timer);
    pause.timer = setTimeout(endPause, 2 * MAX_STALL_MS);
  }

  function endPause() {
    clearTimeout(pause?.timer);
    pause?.resolve();
    pause = null;
  }

  // Await this before reading or setting fields, since one may hold the first half of a scan.
  const keysEnded = () => pause?.over;

  function finish(event) {
    const scan = run;
    run = null;
    endPause();
    if (!scan || scan.text.trim().length < MIN_LENGTH || !isFast(scan)) return;
    const { field, text } = scan;
    if (field.matches(TEXT_BOX) && field.form?.method === "get" && !document.querySelector("[data-takes-scans]")) {
      field.value = text; // A search box or a filter, which Enter then sends.
      return;
    }
    swallow(event);
    lastScanAt = event.timeStamp;
    if (event.isComposing) {
      field.blur(); // Ends the input method's composition.
      field.focus();
    }
    scan.restore();
    unlockAudio();
    const deliver = () => (handler ?? scanOutsideStockForms)(text.trim(), field);
    if (!handler && (document.readyState !== "complete" || document.querySelector("[data-takes-scans]"))) waiting.push(deliver);
    else deliver();
  }

  function scanOutsideStockForms(code, field) {
    const { findUrl, unsaved } = banner().dataset;
    const picker = window.pickers?.opened();
    if (picker) {
      pickers.close();
      pickers.choose(picker, { id: code, text: code }); // Saving the form checks the code.
      answer(code, "taken");
    } else if (field.matches("[data-scan-into]")) {
      field.value = field.matches("textarea") ? `${field.value.trim()}\n${code}`.trim() : code;
      answer(code, "taken");
    } else if (hasUnsavedEdits()) {
      answer(`${code}: ${unsaved}`, "refused");
    } else {
      answer(code, "taken");
      location.assign(`${findUrl}?${new URLSearchParams({ term: code })}`);
    }
  }

  function hasUnsavedEdits() {
    const edited = (field) => {
      if (field.options) return [...field.options].some((option) => option.value && option.selected !== option.defaultSelected);
      return ["checkbox", "radio"].includes(field.type) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
    };
    const fields = document.querySelectorAll("#content form[method=post] :is(input, select, textarea)");
    return Boolean(document.querySelector(".errornote")) || [...fields].some(edited);
  }

  const banner = () => document.getElementById("scan-status");

  function beep({ seconds, vibration, ...sound }) {
    navigator.vibrate?.(vibration);
    const tone = new OscillatorNode(unlockAudio(), sound);
    tone.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
    tone.start();
    tone.stop(audio.currentTime + seconds);
  }

  // A browser plays sound only if this was first called during a tap or a key press.
  function unlockAudio() {
    audio ??= new AudioContext();
    audio.resume();
    return audio;
  }

  // `outcome` is one of SIGNALS.
  function answer(text, outcome) {
    Object.assign(banner(), { textContent: text, className: outcome });
    banner().getAnimations().forEach((animation) => animation.cancel());
    banner().animate({ filter: ["brightness(1.8)", "none"] }, 250);
    beep(SIGNALS[outcome]);
  }

  const clearAnswer = () => Object.assign(banner(), { textContent: "", className: "" });
  const deliverWaiting = () => waiting.splice(0).forEach((deliver) => deliver());

  // The page takes its own scans. `take` gets the code, and the element that had the focus.
  function onScan(take) {
    handler = take;
    deliverWaiting();
  }

  addEventListener("keydown", onKey, true);
  addEventListener("pointerdown", () => (run = null), true);
  addEventListener("load", deliverWaiting);
  return { answer, clearAnswer, keysEnded, onScan, unlockAudio };
})();
