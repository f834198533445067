// Buttons and forms call the JSON API, as their attributes say:
//   data-call="POST /api/…"   data-body='{…}', to which a form's fields are added
//   data-confirm, data-detail, data-yes: a question to ask first
//   data-then: where to go next   data-done: what to say. In both, {a.b} stands for that part of the answer.

import { confirmed, toast } from "./dialogs.js";
import { go, isSettled, loadParts, show } from "./router.js";
import { request } from "./session.js";

function fill(text, answer, encode = String) {
  const lookUp = (path) => path.split(".").reduce((value, key) => value?.[key], answer);
  return text.replace(/\{([\w.]+)\}/g, (written, path) => encode(lookUp(path) ?? written));
}

function bodyOf(element, submitter) {
  const body = JSON.parse(element.dataset.body ?? "{}");
  for (const field of element.elements ?? []) {
    const isFlag = field.type === "checkbox" && !field.hasAttribute("value");
    const isUnchosen = field.type === "checkbox" ? !field.checked : field.type === "submit" && field !== submitter;
    if (!field.name || (!isFlag && (isUnchosen || !field.value))) continue;
    const path = field.name.split(".");
    const holder = path.slice(0, -1).reduce((value, key) => (value[key] ??= {}), body);
    holder[path.at(-1)] = isFlag ? field.checked : field.value;
  }
  return body;
}

async function call(line, body) {
  const [method, path] = line.split(" ");
  const response = await request(path, { method, body: method === "GET" ? null : JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok || answer.ok === false) throw new Error(answer.error ?? answer.problem);
  return answer;
}

async function act(element, submitter) {
  // Until the card has caught up with the URL, its buttons would still send a memory that was just removed.
  if (element.ariaBusy || (element.closest(".proposal") && !isSettled())) return;
  // Read before the question, since the screen may change behind it.
  const asked = { ...element.dataset };
  const body = bodyOf(element, submitter);
  const isInPart = element.closest("[data-part]");
  if (asked.confirm && !(await confirmed(asked))) return;
  element.ariaBusy = "true";
  try {
    const answer = await call(asked.call, body);
    if (answer.mode === "detached" && answer.command) {
      toast(`No terminal window could be opened. Run this in one:\n${answer.command}`, { tone: "waiting", stays: true });
    } else if (answer.echoes?.length) {
      toast(`Forgotten. Other memories still hold its words: ${answer.echoes.length}.`, { tone: "waiting", stays: true });
    } else if (asked.done) toast(fill(asked.done, answer));
    await (asked.then ? go(fill(asked.then, answer, encodeURIComponent)) : show());
    element.reset?.();
  } catch (error) {
    toast(error.message, { tone: "bad", stays: true });
    await show();
    if ("instant" in asked) element.reset();
  } finally {
    element.ariaBusy = null;
    if (isInPart) loadParts({ again: true });
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-call]");
  if (button && event.isTrusted) act(button); // No script can start a run on a person's subscription.
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.call) act(event.target, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.hasAttribute("data-instant")) act(target.form);
});
