"""How well search finds labelled frames, through the HTTP API: `recall.py FOLDER`.

FOLDER holds NAME-frames.jsonl (the frames of `POST /api/memory/frames`, each with its `workspace`) and
NAME-queries.jsonl (`workspace`, `query`, `asOf` if any, and the `externalId`s that are `gold`).
Every other workspace, or every other query if there is only one, is reported apart: tune on the first half alone.
"""

import argparse
import json
import statistics
import time
from itertools import batched, groupby
from pathlib import Path

from harness import scratch_user, summary


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def store(user, name, frames):
    workspace_ids = {}
    for workspace, rows in groupby(frames, key=lambda frame: frame.pop("workspace")):
        if workspace not in workspace_ids:
            workspace_ids[workspace] = user.open_workspace(user.repository(f"{name}-{workspace}"))
        rows = list(rows)
        for frames in batched(rows, 1000):
            user.post("/api/memory/frames", 201, workspaceId=workspace_ids[workspace], frames=frames)
    return workspace_ids


def measure(user, name, workspace_ids, queries):
    halves, milliseconds = ([], []), []
    for number, query in enumerate(queries):
        started_s = time.perf_counter()
        asked = {"workspaceId": workspace_ids[query["workspace"]], "query": query["query"], "asOf": query.get("asOf")}
        found = [frame["externalId"] for frame in user.post("/api/memory/search", limit=10, **asked)["results"]]
        milliseconds.append((time.perf_counter() - started_s) * 1000)
        gold = set(query["gold"])
        place = list(workspace_ids).index(query["workspace"]) if len(workspace_ids) > 1 else number
        halves[place % 2].append((len(gold.intersection(found)) / len(gold), not gold.isdisjoint(found[:5])))
    for part, scores in {"first half": halves[0], "second half": halves[1], "all": halves[0] + halves[1]}.items():
        recall, hit = map(statistics.mean, zip(*scores, strict=True))
        print(f"{name:8}{part:12}{len(scores):5} queries   recall@10 {recall:.3f}   hit@5 {hit:.3f}")
    print(f"{name:8}{summary(milliseconds)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--keyword-only", action="store_true", help="as when no model can be downloaded")
    options = parser.parse_args()
    with scratch_user() as user:
        if not options.keyword_only:
            user.use_embedding_model()
        for path in sorted(options.folder.glob("*-frames.jsonl")):
            name = path.name.removesuffix("-frames.jsonl")
            workspace_ids = store(user, name, read(path))
            user.wait_until_indexed()
            measure(user, name, workspace_ids, read(path.with_name(f"{name}-queries.jsonl")))


if __name__ == "__main__":
    main()
