"""Shows a proposal and lets the person change it until they confirm it."""

import click

from waggle.cli.card import describe_proposal, sent_items
from waggle.cli.terminal import bold, dim, has_terminal, need_answer, need_consent, printable, say, show, styled
from waggle.cli.watching import watch
from waggle.client import Client, Json
from waggle.errors import WaggleError

detach_option = click.option("--detach", is_flag=True, help="Return once the run has started.")


def carry_out(client: Client, proposal: Json, as_json: bool, yes: bool, detach: bool) -> None:
    """Have the proposal confirmed, unless a rule has started it, and watch the run unless it is detached."""
    ruling = proposal.get("auto", {})
    if client.is_agent:
        _tell_agent(proposal, ruling, as_json)
        return
    say(*describe_proposal(proposal), "")
    if run_id := ruling.get("runId"):
        started = client.get(f"/api/runs/{run_id}")["run"]
    else:
        say_why_it_waits(ruling)
        if ruling.get("reason") and not (yes or has_terminal()):
            raise WaggleError(f"There is no terminal to ask, so the task is waiting for `{_command(proposal)}`.")
        started = _confirm(client, proposal, yes, detach)
    if not detach:
        raise SystemExit(watch(client, started, as_json))
    say(f"Started; `waggle runs logs --follow {started['id'][:8]}` shows it working.")
    show(started, as_json, lambda _: [started["id"]])


def say_why_it_waits(ruling: Json) -> None:
    if reason := ruling.get("reason"):
        say(styled(f"Auto mode does not take it. {reason}", fg="yellow"))


def _tell_agent(proposal: Json, ruling: Json, as_json: bool) -> None:
    """It may not watch a run, whose output was not cleared for it."""
    if not ruling.get("runId"):
        say_why_it_waits(ruling)
        raise WaggleError(
            f"An agent cannot start a run; the task is waiting for the user to run `{_command(proposal)}`."
        )
    say(f"Started under the user's rule {ruling['ruleId'][:8]}. Its result goes to the user and into memory.")
    started = {"id": ruling["runId"], "executorId": proposal["selected"]["id"], "ruleId": ruling["ruleId"]}
    show(started, as_json, lambda _: [started["id"]])


def _command(proposal: Json) -> str:
    return f"waggle proposals confirm {proposal['routeDecisionId'][:8]}"


def _confirm(client: Client, proposal: Json, yes: bool, detach: bool) -> Json:
    if proposal["selected"] is None:
        others = " or ".join(f"--executor {each['id']}" for each in proposal["alternatives"])
        remedy = f"mend what is listed above, or pass {others}" if others else "mend one of the reasons above"
        raise WaggleError(f"{'That executor cannot' if others else 'No executor can'} take this task; {remedy}.")
    choice = {} if yes else _negotiate(client, proposal)
    if site := proposal["site"]:
        in_place = site["path"] == site["checkout"]
        need_consent(
            "Let it change your files, with no way back?" if in_place else "Let it write in its worktree?", yes
        )
    return client.confirm(proposal["routeDecisionId"], allowWrite=bool(site), detached=detach, **choice)


def _negotiate(client: Client, proposal: Json) -> Json:
    path = f"/api/route-proposals/{proposal['routeDecisionId']}"
    choice: Json = {"executorId": None, "removeFrameIds": []}
    answer = "e" if proposal["needsChoice"] else _ask_to_run(proposal)
    while answer not in ("y", "yes"):
        if answer in ("n", "no", ""):
            client.post(f"{path}/reject")
            say("Nothing was sent.")
            raise click.exceptions.Exit(1)
        if answer == "v":
            say("", printable(client.post(f"{path}/preview", choice)["message"]), "")
        elif changes := _changes(answer, proposal, choice):
            choice |= changes
            proposal = client.post(f"{path}/preview", choice)["proposal"]
            say("", *describe_proposal(proposal), "")
        answer = _ask_to_run(proposal)
    return choice


def _ask_to_run(proposal: Json) -> str:
    keys = {"y": "run", "n": "cancel"}
    if memories := len(sent_items(proposal)):
        keys |= {"1" if memories == 1 else f"1-{memories}": "remove a memory", "m": "remove all"}
    if proposal["brief"]:
        keys["v"] = "view the exact text"
    if proposal["alternatives"]:
        keys["e"] = "another executor"
    legend = "  ".join(f"{bold(key)} {dim(meaning)}" for key, meaning in keys.items())
    return need_answer(f"{legend}\nRun on {bold(proposal['selected']['name'])}, {proposal['access']}? [y/N]")


def _changes(answer: str, proposal: Json, choice: Json) -> Json:
    if answer == "e":
        picked = _pick_executor(proposal)
        return {"executorId": picked} if picked != proposal["selected"]["id"] else {}
    numbered = {str(number): item["frameId"] for number, item in enumerate(sent_items(proposal), start=1)}
    if answer == "m":  # of every executor, so that choosing another brings none back
        offers = [proposal, *proposal["alternatives"]]
        removed = [item["frameId"] for offer in offers for item in offer["egress"]["items"]]
    else:
        removed = [numbered[number] for number in answer.replace(",", " ").split() if number in numbered]
    return {"removeFrameIds": [*choice["removeFrameIds"], *removed]} if removed else {}


def _pick_executor(proposal: Json) -> str:
    options = {str(number): each for number, each in enumerate([proposal["selected"], *proposal["alternatives"]], 1)}
    legend = "  ".join(f"{bold(number)} {each['name']}" for number, each in options.items())
    while (answer := need_answer(f"{legend}\nWhich executor? [1]") or "1") not in options:
        pass
    return str(options[answer]["id"])
