// The one stream. Each event means "look again", so a screen is whole after any gap.

import { isSettled, show } from "./router.js";
import { request } from "./session.js";

const RETRY_MS = 1000;
const HIDDEN_MS = 15000;
const POLL_MS = 400;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const tabs = new BroadcastChannel("stream");
let isStale = false;
let isRefreshing = false;

/** One refresh at a time, with a rest as long as the last took, however fast events come. */
async function refresh() {
  if (isSettled() && document.querySelector("[data-still]")) return; // Search results stay as they were found.
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const startedAt = performance.now();
    await show().catch(reportError);
    await sleep(Math.min(performance.now() - startedAt, RETRY_MS));
  }
  isRefreshing = false;
}

/** A browser has only six connections to a host, so one visible tab holds the stream and tells the others. */
export function follow() {
  let turn;
  const takeTurn = () => {
    turn?.abort();
    if (document.hidden) return;
    const { signal } = (turn = new AbortController());
    navigator.locks.request("stream", { signal }, () => relay(signal)).catch(() => {});
    refresh();
  };
  document.addEventListener("visibilitychange", takeTurn);
  takeTurn();
  tabs.onmessage = () => document.hidden || refresh();
  setInterval(() => document.hidden && refresh(), HIDDEN_MS); // for the count in its title
  setInterval(() => document.querySelector("[data-poll]") && refresh(), POLL_MS);
}

async function relay(signal) {
  while (!signal.aborted) {
    try {
      const reader = (await request("/page/stream", { signal })).body.getReader();
      while (!(await reader.read()).done) announce();
    } catch {
      if (signal.aborted) return;
    }
    announce(); // Each tab finds out for itself what is wrong, and says so.
    await sleep(RETRY_MS);
  }
}

function announce() {
  tabs.postMessage("changed");
  refresh();
}
