// Shows the screen that the URL names. The URL is all the state that the page has.

import { absence } from "./absence.js";
import { merge } from "./merge.js";
import { request } from "./session.js";

const app = document.getElementById("app");
const here = () => location.pathname + location.search;
const loadedParts = new WeakMap();
let shown = null;
let latest = 0;

/** False while the URL is ahead of the document, whose buttons then stand for older choices. */
export const isSettled = () => shown === here();

export async function go(url, { replace = false, quietly = false } = {}) {
  history[replace || url === here() ? "replaceState" : "pushState"](null, "", url);
  await (quietly ? show() : arrive());
}

/** Show the URL as the result of a person's step, which may move focus. */
export async function arrive() {
  const before = new Set(app.querySelectorAll("main, [data-focus]"));
  await show();
  const arrived = [...app.querySelectorAll("main, [data-focus]")].filter((each) => !before.has(each));
  app.querySelector(".switcher")?.removeAttribute("open");
  if (arrived[0]?.matches("main")) scrollTo(0, app.querySelector("[data-follow]") ? document.body.scrollHeight : 0);
  const target = arrived.at(-1);
  if (!target || (target.matches("main") && !before.size)) return;
  const { top } = target.getBoundingClientRect();
  target.focus({ preventScroll: target.matches("main") || (top >= 0 && top < innerHeight / 2) });
}

export async function show() {
  const url = here();
  const turn = ++latest;
  const source = new URL(`/page${url}`, location.origin);
  const after = isSettled() && app.querySelector("[data-after]")?.dataset.after;
  if (after) source.searchParams.set("after", after);
  for (const [name, time] of Object.entries(absence())) source.searchParams.set(name, time);
  const html = await load(source);
  if (html === null || url !== here() || (turn !== latest && isSettled())) return;
  const wasFollowing = isSettled() && scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 8;
  merge(app, html);
  shown = url;
  const { title = "Waggle", home } = app.querySelector("main")?.dataset ?? {};
  document.title = title;
  if (home) localStorage.setItem("home", home);
  if (wasFollowing && app.querySelector("[data-follow]")) scrollTo(0, document.body.scrollHeight);
  loadParts();
}

/** Fill in the slow parts of a screen: each once for its address, or all of them `again`. */
export function loadParts({ again = false } = {}) {
  for (const part of app.querySelectorAll("[data-part]")) {
    if (!again && loadedParts.get(part)?.url === part.dataset.part) continue;
    const loading = { url: part.dataset.part };
    loadedParts.set(part, loading);
    load(`/page${loading.url}`).then((html) => {
      if (loadedParts.get(part) !== loading) return;
      if (html === null) loadedParts.delete(part);
      else merge(part, html);
    });
  }
}

async function load(url) {
  try {
    const response = await request(url);
    if (response.headers.get("Content-Type").startsWith("text/html")) return await response.text();
    const { error } = await response.json();
    return Object.assign(document.createElement("p"), { className: "note bad", textContent: error }).outerHTML;
  } catch {
    return null; // The banner says why, and the stream tries again.
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href"), { replace: link.hasAttribute("data-replace") });
});

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.filter) return;
  const url = new URL(target.dataset.filter, location.origin);
  if (target.value) url.searchParams.set(target.name, target.value);
  go(url.pathname + url.search, { replace: true, quietly: true });
});

addEventListener("popstate", async () => {
  await arrive();
  for (const filter of app.querySelectorAll("[data-filter]")) filter.value = filter.defaultValue;
});
