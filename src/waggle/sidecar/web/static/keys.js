// Shortcuts. None of them confirms, approves or deletes anything.

import { openPalette } from "./palette.js";

let previous = "";

function step(by) {
  const rows = [...document.querySelectorAll("main a.row, main .row > a.grow")];
  rows[Math.max(rows.indexOf(document.activeElement) + by, 0)]?.focus();
}

function dismiss() {
  const menu = document.querySelector(".switcher[open]");
  const toast = document.querySelector(".toast");
  if (menu) menu.open = false;
  else if (toast) toast.remove();
  else if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
  else document.querySelector("[data-close]")?.click();
}

function shortcut({ key, target, ctrlKey, metaKey, altKey }) {
  if ((ctrlKey || metaKey) && key === "k") return openPalette;
  if (document.querySelector("dialog[open]")) return null;
  if ((ctrlKey || metaKey) && key === "Enter" && target.matches("textarea")) return () => target.form.requestSubmit();
  if (key === "Escape") return dismiss;
  if (ctrlKey || metaKey || altKey || target.matches("input, textarea, select")) return null;
  const link = previous === "g" && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  previous = key;
  if (link) return () => link.click();
  const focusField = () => document.querySelector("main [data-filter], main textarea")?.focus();
  return { j: () => step(1), k: () => step(-1), "/": focusField }[key];
}

document.addEventListener("keydown", (event) => {
  const action = shortcut(event);
  if (!action) return;
  event.preventDefault();
  action();
});
