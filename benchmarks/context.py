"""How often a prompt hook adds the note that bears on a prompt, and how often it adds any to an unrelated one.

The notes and prompts are in `prompts/context.json`. Even entries were used for tuning, and odd ones are held out.
"""

import argparse
import json
from itertools import batched
from pathlib import Path
from statistics import mean

from harness import scratch_user

from support.hooked import HookedSession

LABELLED = json.loads((Path(__file__).with_name("prompts") / "context.json").read_text())
SIZES = (20, 300, 5000)


def column(path, name):
    return [json.loads(line)[name] for line in path.read_text().splitlines()] if path else []


def workspaces(bulk):
    """The size of each workspace, and its labelled notes. Bulk notes make up the rest."""
    notes = LABELLED["notes"]
    yield from ((SIZES[0], notes[start : start + SIZES[0]]) for start in range(0, len(notes) - 19, SIZES[0]))
    yield from ((size, notes) for size in SIZES[1:] if size <= len(notes) + len(bulk))


def prompts(notes, tasks):
    """The group of each prompt, its half, its text, and the note that it should get."""
    for number, each in enumerate(notes):
        yield from (("related", number % 2, prompt, each["note"]) for prompt in each["prompts"])
    for group, texts in {
        "everyday": LABELLED["everyday"],
        "other work": LABELLED["other work"],
        "tasks": tasks,
    }.items():
        yield from ((group, number % 2, text, None) for number, text in enumerate(texts))


def fill(user, name, contents):
    folder = user.repository(name)
    workspace_id = user.open_workspace(folder)
    user.api.patch(f"/api/workspaces/{workspace_id}/policy", json={"capture": False}).raise_for_status()
    for some in batched(contents, 1000):
        frames = [{"content": content} for content in some]
        user.post("/api/memory/frames", 201, workspaceId=workspace_id, frames=frames)
    user.wait_until_indexed()
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bulk", type=Path, help="JSON Lines with a `content`: notes from another project")
    parser.add_argument("--tasks", type=Path, help="JSON Lines with a `prompt`: more unrelated prompts")
    parser.add_argument("--keyword-only", action="store_true", help="as when no model can be downloaded")
    options = parser.parse_args()
    bulk, tasks, told = column(options.bulk, "content"), column(options.tasks, "prompt")[::3], {}
    with scratch_user() as user:
        if not options.keyword_only:
            user.use_embedding_model()
        for number, (size, notes) in enumerate(workspaces(bulk)):
            folder = fill(user, f"project{number}", [each["note"] for each in notes] + bulk[: size - len(notes)])
            HookedSession(user, cwd=folder).start()
            for group, half, prompt, note in prompts(notes, tasks):
                context = HookedSession(user, cwd=folder).prompt(prompt)
                groups = told.setdefault((size, half), {})
                groups.setdefault(group, []).append(note in context if note else bool(context))
    for (size, half), groups in sorted(told.items()):
        unrelated = [got for group, each in groups.items() if group != "related" for got in each]
        counts = "".join(f"   {group} {sum(each)}/{len(each)}" for group, each in groups.items())
        shares = f"related {mean(groups['related']):4.0%}   unrelated {mean(unrelated):5.1%}"
        print(f"{size:5} notes, {('tuning', 'held out')[half]:8}   {shares}  |{counts}")


if __name__ == "__main__":
    main()
