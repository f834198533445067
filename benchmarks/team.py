"""Loads two hubs and one PostgreSQL with simulated members, while two real sidecars share notes among them."""

import argparse
import asyncio
import contextlib
import json
import random
import re
import resource
import secrets
import statistics
import time
from collections import defaultdict

import psutil
import uvloop
from harness import scratch_user, sentences, summary, target

from support.postgres import Postgres
from support.teams import REPOSITORY, Crowd, Hub
from waggle.wire import now

SECONDS = 15
MIX = {"note": 2, "signal": 2, "receipt": 5, "run": 1}
STAMP = re.compile(rb"at@([\d.]+)@")


class Machine:
    """Speaks just enough HTTP, so that the load costs the shared cores little."""

    def __init__(self, port, repository, token=""):
        self.port, self.repository, self.token, self.connection = port, repository, token, None

    async def send(self, path, body):
        self.connection = self.connection or await asyncio.open_connection("127.0.0.1", self.port)
        payload = json.dumps(body).encode()
        head = f"POST /v1{path} HTTP/1.1\r\nHost: hub\r\nAuthorization: Bearer {self.token}\r\n"
        self.connection[1].write(f"{head}Content-Length: {len(payload)}\r\n\r\n".encode() + payload)
        answer = await self.connection[0].readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 2"), answer
        return answer

    async def post(self, path, **body):
        length = int(re.search(rb"content-length: (\d+)", await self.send(path, body))[1])
        answer = json.loads(await self.connection[0].readexactly(length))
        assert not answer.get("refused"), answer
        return answer

    def hang_up(self):
        if self.connection:
            self.connection[1].close()
        self.connection = None

    async def follow(self, arrivals):
        while data := await self.connection[0].read(2**20):
            arrivals += [(time.perf_counter() - float(stamp)) * 1000 for stamp in STAMP.findall(data)]

    async def act(self, kind, text):
        item = {"type": kind, "id": secrets.token_hex(8), "repository": self.repository, "sensitivity": "normal"}
        match kind:
            case "note":
                item |= {"kind": "fact", "content": f"{text} at@{time.perf_counter()}@", "createdAt": now().isoformat()}
            case "signal":
                item |= {"subtype": "discovery", "content": {"topic": text}, "senderId": "local"}
            case "receipt":
                hashes = {"hash": secrets.token_hex(32), "link": secrets.token_hex(32), "frameIds": [item["id"]] * 4}
                item |= {
                    "number": 1,
                    "destination": "anthropic",
                    "path": "hook",
                    "at": now().isoformat(),
                    "runId": None,
                }
                item |= hashes
            case "run":
                await self.post("/reservations", id=item["id"], usd=None)
                item |= {"type": "charge", "usd": 0.1}
        await self.post("/changes", changes=[item])


async def enrol(hubs, admin, members, repositories, arrivals):
    machines, followers = [], []
    for number in range(members):
        machine = Machine(hubs[number % 2].port, repositories[number % len(repositories)])
        code = (await admin.post("/invitations", member=f"member{number}"))["code"]
        machine.token = (await machine.post("/join", code=code, machine="simulated"))["token"]
        machine.hang_up()
        machines.append(machine)
    for machine in machines:
        stream = Machine(machine.port, machine.repository, machine.token)
        await stream.send("/stream", {"repositories": [machine.repository], "after": 0})
        followers.append(asyncio.create_task(stream.follow(arrivals)))
    return machines, followers


async def load(machines, per_second):
    """With no rate, 200 members each act again as soon as they are answered."""
    times, chance, text = defaultdict(list), random.Random(8), sentences(seed=8)
    ends_s = time.perf_counter() + SECONDS

    async def work(machine):
        while (wait_s := chance.expovariate(per_second / len(machines)) if per_second else 0) < (
            ends_s - time.perf_counter()
        ):
            await asyncio.sleep(wait_s)
            (kind,), started_s = chance.choices(list(MIX), list(MIX.values())), time.perf_counter()
            await machine.act(kind, next(text))
            times[kind].append((time.perf_counter() - started_s) * 1000)
        machine.hang_up()

    await asyncio.gather(*map(work, machines if per_second else machines[:200]))
    await asyncio.sleep(ends_s - time.perf_counter())
    return times


def share_for_real(author, reader):
    """From the call that shares a note until another machine's search finds it."""
    samples, ends_s = [], time.perf_counter() + SECONDS
    while time.perf_counter() < ends_s or len(samples) < 2:
        word = f"walrus{secrets.token_hex(4)}"
        body = {"workspaceId": author.workspace_id, "frames": [{"content": word}]}
        frame, started_s = author.post("/api/memory/frames", 201, **body)["frames"][0], time.perf_counter()
        author.api.put(f"/api/team/notes/{frame['id']}").raise_for_status()
        while not reader.found(word, content=word):
            time.sleep(0.02)
        samples.append((time.perf_counter() - started_s) * 1000)
        time.sleep(0.3)
    return samples


def cpu_s(process):
    total = 0
    for each in (process, *process.children()):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:2])
    return total


async def measure(options, postgres, hubs, ana, ben):
    repositories = [REPOSITORY, *(f"{REPOSITORY}{number}" for number in range(1, options.repositories))]
    admin = Machine(hubs[0].port, "", (ana.waggle_home / "team-token").read_text())
    for name in repositories:
        await admin.post("/repositories", name=name)
    ana("team", "budget", "set", "--usd", "1000000")
    servers = {
        "hubs": [psutil.Process(hub.process.pid) for hub in hubs],
        "PostgreSQL": [psutil.Process(postgres.process.pid)],
    }
    arrivals = []
    print(f"A hub with no members: {servers['hubs'][0].memory_info().rss >> 20} MB")
    machines, followers = await enrol(hubs, admin, options.members, repositories, arrivals)
    print(f"With {options.members // 2:,} streams: {servers['hubs'][0].memory_info().rss >> 20} MB")
    for per_second in (options.rate, 0):
        arrivals.clear()
        before = {name: sum(map(cpu_s, processes)) for name, processes in servers.items()}
        times, shared = await asyncio.gather(load(machines, per_second), asyncio.to_thread(share_for_real, ana, ben))
        cores = [f"{name} {(sum(map(cpu_s, each)) - before[name]) / SECONDS:.2f}" for name, each in servers.items()]
        await asyncio.sleep(2)
        done = sum(map(len, times.values())) / SECONDS
        print(f"\n{'Paced' if per_second else 'Flat out'}: {done:,.0f} acts/s; cores: {', '.join(cores)}")
        for kind, samples in sorted(times.items()):
            print(f"  {kind:34}{summary(samples)}")
        print(f"  {f'{len(arrivals):,} arrivals of notes':34}{summary(arrivals)}   max {max(arrivals):.0f} ms")
        print(f"  {'sidecar to sidecar':34}median {statistics.median(shared):7.1f} ms   max {max(shared):.0f} ms")
        target(f"ms for the slowest shared note, at {done:,.0f} acts a second", max(*arrivals, *shared), at_most=1000)
    assert not any(follower.done() for follower in followers), "a stream ended"
    for table in ("entries", "audit", "charges"):
        ((size,),) = postgres.rows(f"SELECT pg_total_relation_size('{table}') / count(*) FROM {table}")
        print(f"{table}: {size} bytes a row")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=200)
    parser.add_argument("--repositories", type=int, default=1)
    parser.add_argument("--rate", type=float, default=50, help="acts a second, of all members together")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with scratch_user() as user, contextlib.ExitStack() as stack:
        postgres = Postgres(user.root)
        stack.callback(postgres.stop)
        hubs, crowd = [Hub(postgres, user.root) for _ in range(2)], Crowd(user.root)
        for hub in hubs:
            stack.callback(hub.kill)
        stack.callback(crowd.stop)
        uvloop.run(measure(options, postgres, hubs, *crowd.team([hub.ready() for hub in hubs], "ana", "ben")))


if __name__ == "__main__":
    main()
