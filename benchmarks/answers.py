"""How often the `memory` executor answers and declines rightly: `answers.py CLONE...`.

Each clone is matched by its folder name to a file in `questions/`, and must have the commit that the file names.
An answer is right if one of its quotes overlaps a labelled range of lines, or is a labelled commit.
"""

import argparse
import json
import re
import statistics
import time
from pathlib import Path

from harness import scratch_user

QUESTIONS = Path(__file__).with_name("questions")
SOURCE = re.compile(r"^(?:commit (\w+)|([^>\n].*?):(\d+)(?:-(\d+))?)[, ].*:$", re.M)


def is_labelled(quote, labels):
    commit, path, first, last = quote
    for label in labels:
        where, _, what = label.rpartition(":")
        if where == "commit":
            if commit == what:
                return True
        elif where == path:
            start, _, end = what.partition("-")
            if int(start) <= int(last or first) and int(first) <= int(end or start):
                return True
    return False


def measure(user, clone, verbose, cold):
    labelled = json.loads((QUESTIONS / f"{clone.name}.json").read_text())
    checkout = user.root / clone.name
    user.git("clone", "-q", "--shared", "--no-checkout", clone.resolve(), checkout)
    user.git("update-ref", "--no-deref", "HEAD", labelled["commit"], cwd=checkout)
    workspace_id = user.open_workspace(checkout)
    if not cold:
        user.wait_until_indexed()
    seconds = []

    def quotes(question):
        started_s = time.perf_counter()
        response = user.api.post(
            "/api/tools/run", json={"toolId": "memory", "workspaceId": workspace_id, "prompt": question}
        )
        if response.status_code == 409:  # The router took it for work, not for a question.
            return []
        run = user.wait_for(response.json()["run"])
        seconds.append(time.perf_counter() - started_s)
        assert run["status"] == "completed", run
        return SOURCE.findall(run["result"])

    right = first = wrong = declined = 0
    for each in labelled["answerable"]:
        verdicts = [is_labelled(quote, each["answers"]) for quote in quotes(each["question"])]
        right, first, wrong = (
            right + any(verdicts),
            first + any(verdicts[:1]),
            wrong + (bool(verdicts) and not any(verdicts)),
        )
        if verbose and not any(verdicts):
            print("  wrong:" if verdicts else "  declined:", each["question"])
    for question in labelled["unanswerable"]:
        found = quotes(question)
        declined += not found
        if verbose and found:
            print("  should have declined:", question)
    answerable, unanswerable = len(labelled["answerable"]), len(labelled["unanswerable"])
    print(
        f"{clone.name:10} answered {right}/{answerable} (by the first quote {first}, wrongly {wrong})"
        f"  declined {declined}/{unanswerable}  median {statistics.median(seconds) * 1000:.0f} ms"
        f"  first {seconds[0]:.1f} s  taken for work {answerable + unanswerable - len(seconds)}"
    )
    return right, answerable, declined, unanswerable


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    parser.add_argument("--keyword-only", action="store_true", help="as when no model can be downloaded")
    parser.add_argument("--cold", action="store_true", help="start asking while the first index is being built")
    options = parser.parse_args()
    with scratch_user() as user:
        if not options.keyword_only:
            user.use_embedding_model()
        results = [measure(user, clone, options.verbose, options.cold) for clone in options.clones]
    right, answerable, declined, unanswerable = map(sum, zip(*results, strict=True))
    print(f"{'all':10} answered {right / answerable:.0%}  declined {declined / unanswerable:.0%}")


if __name__ == "__main__":
    main()
