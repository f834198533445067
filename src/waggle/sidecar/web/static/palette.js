// The command palette. It offers whatever on the screen has a `data-command`.

import { go } from "./router.js";

const dialog = document.getElementById("palette");
const input = dialog.querySelector("input");
const list = dialog.querySelector("ul");
const MAX_SHOWN = 12;
let commands = [];
let chosen = 0;

export function openPalette() {
  if (document.querySelector("dialog[open]")) return dialog.close();
  input.value = "";
  offer();
  dialog.showModal();
}

function offer() {
  const text = input.value.trim();
  const words = text.toLowerCase().split(/\s+/);
  commands = [...document.querySelectorAll("[data-command]")]
    .map((each) => ({ name: each.dataset.command, key: each.dataset.key, run: () => each.click() }))
    .filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)))
    .slice(0, MAX_SHOWN);
  for (const link of text ? document.querySelectorAll("[data-takes-text]") : []) {
    const url = `${link.pathname}?${new URLSearchParams({ q: text })}`;
    commands.push({ name: `${link.dataset.takesText} “${text}”`, run: () => go(url) });
  }
  list.replaceChildren(...commands.map(option));
  choose(0);
}

function option({ name, key }, index) {
  const item = Object.assign(document.createElement("li"), { id: `command-${index}`, role: "option", textContent: name });
  if (key) item.append(Object.assign(document.createElement("kbd"), { textContent: `G ${key.toUpperCase()}` }));
  item.onpointermove = () => choose(index);
  item.onclick = () => run(index);
  return item;
}

function choose(index) {
  chosen = (index + commands.length) % commands.length;
  [...list.children].forEach((item, at) => (item.ariaSelected = String(at === chosen)));
  input.setAttribute("aria-activedescendant", `command-${chosen}`);
}

function run(index) {
  dialog.close();
  commands[index]?.run();
}

input.oninput = offer;
input.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (step === undefined || event.isComposing) return;
  event.preventDefault();
  if (step) choose(chosen + step);
  else run(chosen);
};
dialog.onclick = (event) => event.target === dialog && dialog.close();
