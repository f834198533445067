// The tab's one stream. Each event means "look again", so a screen is whole after any gap.

import { isSettled, show } from "./router.js";
import { request } from "./session.js";

const RETRY_MS = 1000;
const HIDDEN_MS = 15000;
const POLL_MS = 400;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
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

export async function follow() {
  setInterval(() => document.querySelector("[data-poll]") && refresh(), POLL_MS);
  for (;;) {
    const turn = new AbortController();
    document.addEventListener("visibilitychange", () => turn.abort(), { signal: turn.signal });
    // A browser has six connections to a host. A hidden tab gives its own up, and only keeps its title's count fresh.
    await (document.hidden ? refresh() : listen(turn.signal).catch(() => {}));
    if (!turn.signal.aborted) {
      const aborted = new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
      await Promise.race([aborted, sleep(document.hidden ? HIDDEN_MS : RETRY_MS)]);
    }
    turn.abort();
  }
}

async function listen(signal) {
  const reader = (await request("/page/stream", { signal })).body.getReader();
  while (!(await reader.read()).done) refresh();
}
