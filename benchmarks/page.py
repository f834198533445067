"""The web page over 100,000 frames, 100,000 signals and 1,000 runs, one with 10,000 events and a 5,000-line diff."""

import shutil
import sqlite3
import statistics
import time
from contextlib import closing
from itertools import islice

from harness import scratch_user, sentences, side_by_side, summary, target
from playwright.sync_api import sync_playwright

from support.scene import signal, start
from support.stand_in import StandIn
from support.tab import Tab

LONG_RUN = """
open("big.py", "w").write("".join(f"value_{n} = compute({n}, 'name')  # line {n}\\n" for n in range(5000)))
for n in range(5000):
    say(f"Step **{n}** is `done`.")
    emit(type="assistant", message=dict(content=[dict(type="tool_use", name="Read", input=dict(file_path=str(n)))]))
finish()
"""
COPY_RUNS = """
WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 998)
INSERT INTO runs (id, workspace_id, status, run)
SELECT printf('%016x', n), workspace_id, status, json_set(run, '$.id', printf('%016x', n))
FROM copies, runs WHERE id = ?
"""
WHEN_SHOWN = """text => { window.shown = new Promise(resolve => new MutationObserver((_, observer) => {
    if (document.querySelector("#entries").textContent.includes(text)) { observer.disconnect(); resolve(Date.now()); }
}).observe(document.body, {subtree: true, childList: true})) }"""
SCROLL = """async () => {
    const frames = [];
    for (let last = performance.now(), n = 0; n < 100; n++) {
        scrollBy(0, 120);
        await new Promise(requestAnimationFrame);
        frames.push(-last + (last = performance.now()));
    }
    return frames;
}"""


def fill(user):
    claude, texts = StandIn(user), sentences(1)
    user.commit("Start")
    short = user.wait_for(start(user, "a short task"))
    with closing(sqlite3.connect(user.waggle_home / "waggle.db", timeout=60)) as db, db:
        db.execute(COPY_RUNS, [short["id"]])
    claude.behave(LONG_RUN)
    long = user.wait_for(start(user, "a long task", access="workspace-write"))
    for _ in range(100):
        batch = list(islice(texts, 1000))
        frames = [{"content": text, "kind": "excerpt" if n % 50 else "result"} for n, text in enumerate(batch)]
        user.post("/api/memory/frames", 201, workspaceId=user.workspace_id, frames=frames)
        posts = [{"type": "broadcast", "subtype": "discovery", "content": {"topic": text}} for text in batch]
        user.post(f"/api/waggle-dance/signals?workspaceId={user.workspace_id}", 201, signals=posts)
    return long["id"]


def measure_screens(user, run_id):
    screens = ["home", "ask", f"run?id={run_id}", "room", "activity", "activity?category=alert", "activity?q=zebra"]
    screens += ["tools", "memory", "memory?q=class+attribute", "stats", "privacy", f"_diff?id={run_id}"]
    medians = []
    for screen in screens:
        url = f"/page/w/{user.workspace_id}/{screen}"
        samples = side_by_side(4 if "_diff" in url else 20, get=lambda url=url: user.api.get(url).raise_for_status())
        print(f"{screen.removesuffix(f'?id={run_id}'):32}{summary(samples['get'])}", flush=True)
        medians.append(statistics.median(samples["get"]))
    target("ms for the slowest screen", max(medians[:-1]), at_most=100)


def measure_browser(user, run_id):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), env={"HOME": str(user.home)})
        tab, delays = Tab(browser.new_context(), user), []
        page = tab.open("activity")
        for number in range(20):
            page.wait_for_timeout(200)
            page.evaluate(WHEN_SHOWN, f"live {number}!")
            posted_ms = time.time() * 1000
            signal(user, "broadcast", "discovery", topic=f"live {number}!")
            delays.append(page.evaluate("shown") - posted_ms)
        print(f"{'posted to in the document':32}{summary(delays)}")
        target("ms until a live event shows", statistics.median(delays), at_most=100)
        for name, query in {"transcript": {}, "diff": {"tab": "changes"}}.items():
            print(f"{f'a frame, scrolling {name}':32}{summary(tab.open('run', id=run_id, **query).evaluate(SCROLL))}")


if __name__ == "__main__":
    with scratch_user() as user:
        run_id = fill(user)
        measure_screens(user, run_id)
        measure_browser(user, run_id)
