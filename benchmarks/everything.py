"""Runs every timing benchmark in turn, each in a loopback-only namespace, and lists which targets hold."""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deja", type=Path, help="the binary of deja-vu, the peer for import, search and hooks")
    parser.add_argument("--fastify", type=Path, help="a node_modules folder with fastify, the baseline for signals")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="such as: interfaces soak")
    options = parser.parse_args()
    scripts = {
        **dict.fromkeys(("interfaces", "main_job", "hooks", "mcp", "search"), ()),
        "peer": (options.deja, "--no-idle"),
        "signals": (options.fastify,),
        **dict.fromkeys(("workflows", "page", "long_past", "team", "supervision", "soak"), ()),
    }
    verdicts = []
    for name in options.only or scripts:
        if None in scripts[name]:
            verdicts.append(f"NOT RUN {name}: its peer was not given; see --help\n")
            continue
        print(f"\n=== {name}", flush=True)
        command = [sys.executable, HERE.parent / "tests/support/isolate.py", sys.executable, HERE / f"{name}.py"]
        with subprocess.Popen([*command, *scripts[name]], stdout=subprocess.PIPE, text=True) as script:
            for line in script.stdout:
                print(line, end="", flush=True)
                verdicts += [line] if line.startswith(("HOLDS", "MISSED")) else []
        verdicts += [f"FAILED  {name}: exit {script.returncode}\n"] if script.returncode else []
    print("\n=== Targets\n" + "".join(sorted(verdicts, key=lambda line: line[0])), end="")
    sys.exit(any(line.startswith(("MISSED", "FAILED")) for line in verdicts))


if __name__ == "__main__":
    main()
