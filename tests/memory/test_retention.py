"""What goes with age, and what stays."""

from support.user import eventually

A_MOMENT = 1e-6


def test_logs_receipts_text_and_conversations_go_and_what_they_led_to_stays(waggle, claude, session):
    session.prompt("We decided to keep the walrus cache in Postgres.")
    run = waggle.json("run", "Explain the walrus cache", "--yes", stdin="marker-attachment")
    assert waggle.json("runs", "logs")["events"] and waggle.found("walrus", kind="excerpt")
    assert waggle.feed("prompt:submitted")
    waggle.kill_sidecar()

    waggle.configure(f"[retention]\nrun_log_days = {A_MOMENT}\nreceipt_text_days = {A_MOMENT}")
    eventually(lambda: all(each["text"] is None for each in waggle.json("receipts")["receipts"]))

    assert waggle.json("runs", "logs")["events"] == []
    assert waggle.json("runs", "show")["result"] == run["result"]
    assert waggle.json("receipts", "verify")["count"] == 1
    waggle("runs", "why")
    waggle("handoff", run["id"], "--to", "claude-code", "--yes")
    assert "marker-attachment" not in claude.starts[-1]["message"]
    assert "excerpt" in {each["kind"] for each in waggle.json("recall", "walrus")["results"]}

    waggle.configure(f"retention.conversation_days = {A_MOMENT}")
    eventually(lambda: {each["kind"] for each in waggle.json("recall", "walrus")["results"]} == {"decision", "result"})
    assert waggle.feed("memory:saved") and not waggle.feed("prompt:submitted")


def test_a_scripts_own_signals_do_not_go_with_the_conversations(waggle, session):
    session.prompt("We decided to keep the walrus cache in Postgres.")
    session.answer("The walrus cache is in Postgres now.")
    waggle.post("/api/waggle/signals", 201, type="deploy:done", content="Out.", metadata={"event": "push"})
    content = {"topic": "Mine", "tool": "cron", "frameIds": []}
    waggle.post("/api/waggle-dance/signal", 201, type="broadcast", subtype="discovery", content=content)

    def discoveries():
        return [each["content"]["topic"] for each in waggle.api.get("/api/waggle-dance/signals").json()["signals"]]

    assert len(discoveries()) == 2
    waggle.kill_sidecar()
    waggle.configure(f"retention.conversation_days = {A_MOMENT}")

    eventually(lambda: not waggle.found("walrus", kind="excerpt"))
    assert (discoveries(), len(waggle.feed("deploy:done")), waggle.feed("turn:ended")) == (["Mine"], 1, [])
