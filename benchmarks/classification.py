"""Measures the task classifier on a JSON Lines file whose rows have a `label` and a `prompt`."""

import argparse
import json
import statistics
import time
from collections import Counter, defaultdict
from pathlib import Path

from waggle.routing.classify import classify


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, help="the path of tasks.jsonl")
    with parser.parse_args().tasks.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]

    guesses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    right_when_confident, times_ms = [], []
    for row in rows:
        started = time.perf_counter()
        result = classify(row["prompt"])
        times_ms.append((time.perf_counter() - started) * 1000)
        guesses[row["label"]][result.category] += 1
        if result.confident:
            right_when_confident.append(result.category == row["label"])

    right = sum(counts[label] for label, counts in guesses.items())
    print(f"accuracy   {right / len(rows):.1%} ({right} of {len(rows)})")
    print(f"confident  {len(right_when_confident)} tasks, {sum(right_when_confident)} of them right")
    print(f"time       median {statistics.median(times_ms):.2f} ms\n")
    print(f"{'label':<10}{'tasks':>6}{'right':>8}  mistaken for")
    for label, counts in sorted(guesses.items()):
        mistakes = ", ".join(f"{guess} {count}" for guess, count in counts.most_common() if guess != label)
        print(f"{label:<10}{counts.total():>6}{counts[label] / counts.total():>8.1%}  {mistakes}")


if __name__ == "__main__":
    main()
