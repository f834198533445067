"""Times signal posts against a bare Fastify route, and their delivery to 100 readers: `signals.py NODE_MODULES`.

Needs wrk and node on PATH, and a `node_modules` folder that has fastify.
"""

import argparse
import json
import re
import selectors
import shutil
import socket
import statistics
import subprocess
from pathlib import Path

from harness import scratch_user, sentences, side_by_side, summary, target

ONE, MANY = "/api/waggle-dance/signal", "/api/waggle-dance/signals"
ROUNDS, SECONDS, CONNECTIONS, BATCH, READERS = 3, 4, 64, 1000, 100

SCRIPT = """
local bodies, requests, turn = {%s}, {}, 0
function init()
  local headers = {["Content-Type"] = "application/json", ["Authorization"] = "%s"}
  for index, body in ipairs(bodies) do requests[index] = wrk.format("POST", nil, headers, body) end
end
function request() turn = turn %% #requests + 1; return requests[turn] end
"""


def discoveries():
    for text in sentences(seed=3):
        content = {"topic": text, "tool": "codex", "importance": "high"}
        yield {"type": "broadcast", "subtype": "discovery", "senderId": "codex-hook", "content": content}


def requests_per_second(user, url, bodies, connections):
    script = user.root / "post.lua"
    listed = ",".join(f"[==[{json.dumps(body)}]==]" for body in bodies)
    script.write_text(SCRIPT % (listed, user.api.headers["Authorization"]))
    command = ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}", "-s", script, url]
    report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])


def time_posts(user, node_modules):
    source = discoveries()
    singles = [next(source) for _ in range(BATCH)]
    route = [shutil.which("node"), Path(__file__).with_name("fastify_route.cjs")]
    with subprocess.Popen(route, env={"NODE_PATH": str(node_modules)}, stdout=subprocess.PIPE, text=True) as fastify:
        try:
            ours = str(user.api.base_url).rstrip("/")
            loads = {
                "Fastify, in memory": (fastify.stdout.readline().strip() + ONE, singles, CONNECTIONS, 1),
                "Waggle, stored": (ours + ONE, singles, CONNECTIONS, 1),
                f"Waggle, in batches of {BATCH:,}": (ours + MANY, [{"signals": singles}], 4, BATCH),
            }
            rates = {name: [] for name in loads}
            for _ in range(ROUNDS):
                for name, (url, bodies, connections, signals_each) in loads.items():
                    rates[name].append(signals_each * requests_per_second(user, url, bodies, connections))
        finally:
            fastify.terminate()
    baseline = statistics.median(rates["Fastify, in memory"])
    for name, samples in rates.items():
        print(f"{name:32}{statistics.median(samples):9,.0f} signals/s   {statistics.median(samples) / baseline:.2f}x")
    _, single, batched = (statistics.median(samples) / baseline for samples in rates.values())
    target("single posts, against Fastify", single, at_least=0.8)
    target("batched posts, against Fastify", batched, at_least=5)


def time_delivery(user):
    head = f"GET /api/waggle/stream HTTP/1.1\r\nHost: localhost\r\nAuthorization: {user.api.headers['Authorization']}"
    readers, source = selectors.DefaultSelector(), discoveries()
    for _ in range(READERS):
        reader = socket.create_connection(("127.0.0.1", user.api.base_url.port))
        reader.sendall(f"{head}\r\n\r\n".encode())
        while b"event: connected" not in reader.recv(4096):
            pass
        readers.register(reader, selectors.EVENT_READ)

    def post_and_await_every_reader():
        user.post(ONE, 201, **next(source))
        waiting = READERS
        while waiting:
            waiting -= sum(b"event: signal" in key.fileobj.recv(65536) for key, _ in readers.select())

    samples = side_by_side(300, delivery=post_and_await_every_reader)["delivery"]
    print(f"{f'post to the last of {READERS} readers':32}{summary(samples)}")
    target(f"ms to {READERS} readers at p95", statistics.quantiles(samples, n=20)[-1], at_most=10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("node_modules", type=Path)
    options = parser.parse_args()
    with scratch_user() as user:
        time_delivery(user)
    with scratch_user() as user:
        time_posts(user, options.node_modules.resolve())


if __name__ == "__main__":
    main()
