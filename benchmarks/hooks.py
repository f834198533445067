"""Times hooks as whole processes, side by side with a Python that does nothing."""

import statistics
import sys
import uuid

from harness import add_notes, scratch_user, sentences, side_by_side, spawn, summary, target

from support.hooked import HookedSession

NOTES = 5000


def main():
    text = sentences(seed=4)
    with scratch_user() as user:
        user.use_embedding_model()
        user.commit("Start")
        add_notes(user, text, NOTES)
        user.wait_until_indexed()
        session = HookedSession(user)

        def fire(event, **fields):
            step = str(uuid.uuid4())
            spawn(session.argv, user.env, session.payload(event, prompt_id=step, tool_use_id=step, **fields))

        contenders = {
            "python -I -S -c pass": lambda: spawn([sys.executable, "-I", "-S", "-c", "pass"], user.env, b""),
            "tool call": lambda: fire("PreToolUse", tool_name="Bash", tool_input={"command": next(text)}),
            "answer": lambda: fire("Stop", last_assistant_message=" ".join(next(text) for _ in range(8))),
            f"prompt, with recall from {NOTES:,} notes": lambda: fire("UserPromptSubmit", prompt=next(text)),
        }
        samples = side_by_side(200, **contenders)
        assert not (user.waggle_home / "spool").exists(), "some hooks got no answer"
        assert user.feed("turn:ended"), "nothing was captured"
    baseline = statistics.median(samples["python -I -S -c pass"])
    for name in samples:
        print(f"{name:40}{summary(samples[name])}   {statistics.median(samples[name]) / baseline:.2f}x")
    for name in ("tool call", "answer"):
        target(f"{name} hook, in bare Pythons", statistics.median(samples[name]) / baseline, at_most=1.7)


if __name__ == "__main__":
    main()
