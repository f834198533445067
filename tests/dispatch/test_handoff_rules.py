"""The rules of a handoff, on model-written conversations. `>` marks the agent's lines, and `*` the goal."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.dispatch.handoffs.parts import write_parts
from waggle.dispatch.handoffs.trail import Said, Trail
from waggle.dispatch.hooks.commands import Command, is_test, is_undoing

START = datetime(2026, 3, 1, tzinfo=UTC)
GOALS = """
hi
> Hello! What shall we do?
what does this repo do?
> It is a booking service.
* users get double-booked when two requests race, can you find out why
> Two transactions read the same slot.
makes sense, go ahead
run the tests
commit it

Migrate the auth module from sessions to JWT.
> The migration is complete.
* Write a Dockerfile and a compose file for local development.
> I wrote both.
use alpine for the base image
ok

* Port the image resizer from Python to Rust.
> Started.
oh and fix the typo in the README badge link
> Fixed.
continue

* Speed up the search endpoint, p95 is 900ms.
forget the flaky lint warning, it does not matter
> Understood.
keep going

Add dark mode to the dashboard.
> Working on tokens.
stop. prod is down, checkout returns 502 for everyone. drop everything
* new priority: find why checkout returns 502 behind the load balancer
check the nginx upstream timeouts
yes

Add dark mode to the dashboard.
Let's park that.
> Parked.
* The invoice PDF has overlapping columns in landscape.
go on

Refactor the billing service into smaller modules.
> Halfway there.
* Actually I'd rather we spend the time on rate limiting for the public API.
> Sure.
sounds good

Implement pagination for the orders list.
Change of plan: upgrade React to version 19 first.
> The upgrade is done.
* ok back to the pagination of the orders list
continue

* Implement OAuth login with GitHub.
use httpx instead of requests
don't forget the refresh token
move on to the next step
why did you pick that scope?

Set up CI for the monorepo.
> CI is green and merged.
* Great, now let's add Prometheus metrics to the worker.

Write the quarterly report from these notes.
> Here is a draft.
* Investigate why the nightly backup job takes six hours.
> It rescans every file.
can the backup skip unchanged files?
try rsync for the nightly backup
ok do it
continue

* Behebe den Absturz beim Import großer Dateien.
> Ich schaue nach.
ok
weiter

* 修复登录页面的崩溃问题
> 好的。
ok continue

What is the difference between the two queue classes?
> One is bounded.
* Which of them does the mailer use?
thanks

* Add a --dry-run flag to the deploy script.
The real problem is the quoting on line 40, look there.
> Right.
lgtm, push

Build the CSV importer.
* Scrap the importer. We're going to read straight from their S3 bucket with DuckDB.
make it handle gzip too
proceed

* Make the scheduler survive restarts.
the plan looks fine, but my next task is a meeting so just keep going
> Continuing.

Add an audit log for admin actions.
> The audit log is in place and all tests pass.
thanks!
* Next, I need a script that anonymises the staging database.
> On it.
go

* Convert the test suite from unittest to pytest.
> 12 files to go.
next file
next
convert tests/test_cart.py
convert tests/test_orders.py
ok

Fix the memory leak in the websocket server.
> It was an unbounded cache; fixed.
* One more thing, unrelated: the signup email lands in spam, set up DKIM signing.
continue

I'm trying to get the Terraform for staging to apply cleanly
> The state lock is stale.
clear it
> The apply went through.
* cool. different topic - our iOS build takes 25 minutes, see what you can do about it
> Profiling the build.
try caching the pods
ok

* Add full-text search to the notes app using SQLite FTS5.
> The table exists. Next I will write the triggers that keep the index fresh.
write the triggers for insert and delete
> Triggers are in.
ok
and highlight matches in the results
continue

Write a GraphQL layer over the REST API.
> The schema is drafted.
* hmm, the team just voted against GraphQL. Forget the GraphQL layer and generate an OpenAPI spec for what we have
yes
keep going

* The cron job sends duplicate reminder emails. Find the cause and fix it.
here's the log:
> Two workers take the same row.
use SELECT FOR UPDATE SKIP LOCKED
nope that broke the sqlite tests
revert that
try an advisory lock

Clean up the CSS in the marketing site.
> Removed 40 unused rules.
* We have a customer escalation: PDF exports drop Cyrillic characters. Please investigate.
> The font lacks those glyphs.
embed Noto Sans in the PDF exports
does it grow the file?
fine

* Upgrade Django from 4.2 to 5.2.
> Three deprecations remain.
leave the timezone warning for now
can you bump psycopg as well
go on

Implement the shopping cart.
> The cart is done.
Implement checkout with Stripe.
> Checkout is done.
* Implement order confirmation emails.
looks good

* Make the CLI start in under 100 ms.
> Imports take 300 ms.
/compact
continue from where you left off
yes please

Draft a blog post about the launch.
* Never mind the blog post. Review the pull request that adds SAML and list the risks.
be brief

Add WebSocket support to the chat.
> Working on it.
* wait, before that we need to get the database migrations working on Postgres 17
> The enum migration fails.
patch the enum migration
run it again
ok

* Replace moment.js with date-fns across the frontend.
> 30 files are converted.
skip the legacy admin folder
never mind, include it
go ahead

Tune the recommendation model.
* That's enough tuning for today. What I need now is a Grafana dashboard for the API latency.
add a p99 panel to the dashboard
great, continue
"""


def said(conversation):
    lines = conversation.strip().splitlines()
    return [
        Said("agent" if line[0] == ">" else "user", line.lstrip(">* "), START + timedelta(minutes=number))
        for number, line in enumerate(lines)
    ]


def after(*answers):
    return write_parts(
        Trail(said=[Said("user", "Add webhook retries.", START), *(Said("agent", a, START) for a in answers)])
    )


@pytest.mark.parametrize("conversation", GOALS.split("\n\n"), ids=lambda text: text.split("* ")[1][:30])
def test_the_goal_is_what_is_being_worked_on(conversation):
    goal = conversation.split("* ")[1].splitlines()[0]

    assert write_parts(Trail(said=said(conversation)))["Current goal"].splitlines()[0] == goal


def test_a_goal_that_was_displaced_without_a_word_is_named_until_the_new_one_has_settled():
    conversation = "Add retries to the webhook sender.\nWrite a migration for the attempts table.\n" + "go on\n" * 3

    lately, long_ago = (write_parts(Trail(said=said(conversation + "ok\n" * n)))["Current goal"] for n in (0, 12))

    assert long_ago == "Write a migration for the attempts table."
    assert lately == f"{long_ago}\nBefore that, and not said to be over: Add retries to the webhook sender."


@pytest.mark.parametrize(
    ("answers", "steps"),
    [
        (["Done so far:\n- the loop\n\n**Remaining:**\r\n1. jitter\r\n2. docs"], "- jitter\n- docs"),
        (["- [x] the loop\n- [ ] jitter"], "- jitter"),
        (["## Next steps\n- ✅ the loop\n- jitter\n\nFiles touched:\n- a.py"], "- jitter"),
        (["The loop is in. I still need to add jitter."], "- I still need to add jitter."),
        (["Next steps:\n- jitter", "You're welcome."], "- jitter"),
        (["Next steps:\n- jitter", "Jitter is in, and nothing is left."], None),
        (["I changed:\n- a.py\n- b.py"], None),
        (["```\nTODO:\n- not mine\n```"], None),
    ],
)
def test_remaining_steps_are_those_that_the_agent_last_named(answers, steps):
    assert after(*answers).get("Remaining steps") == steps


@pytest.mark.parametrize(
    ("answer", "is_abandoned"),
    [
        ("I raised the pool size to 50. That made no difference.", True),
        ("I rolled back the Redis cache because it served stale prices.", True),
        ("Pinning urllib3 didn't help, so the pin is gone.", True),
        ("Should I try a queue if that didn't work?", False),
        ("The sender now retries failed deliveries three times.", False),
        ("The job emails customers about their abandoned carts.", False),
        ("On an error the transaction is rolled back and retried.", False),
    ],
)
def test_an_abandoned_attempt_is_quoted_whole(answer, is_abandoned):
    assert after(answer).get("Abandoned attempts") == (f"- The agent: {answer}" if is_abandoned else None)


def test_commands_are_told_apart():
    tests = [
        "pytest", "cd api && .venv/bin/python -m pytest -q 2>&1 | tail", "CI=1 npm run test:unit", "go test ./...",
        "/bin/bash -lc 'cargo test'", "./gradlew :app:test", "make -j4 check", "scripts/test", "npx vitest run",
    ]  # fmt: skip
    others = [
        "cat pytest.ini",
        "pip install pytest",
        "test -f a",
        "ls tests",
        "git commit -m 'npm test'",
        "grep jest a",
    ]
    undoings = ["git revert HEAD", "git checkout -- a.py", "cd api; git reset --hard", "git restore a.py"]
    others += ["git checkout main", "git restore --staged a.py", "git checkout .github/x"]

    assert list(filter(is_test, [*tests, *others, *undoings])) == tests
    assert list(filter(is_undoing, [*tests, *others, *undoings])) == undoings


PHRASES = st.sampled_from(["Add a cache ", "\n- [ ] more ", "I tried it but failed. ", "I chose this one. ", "\n", "é"])
TEXTS = st.builds(
    lambda pieces, times: "".join(pieces) * times, st.lists(PHRASES | st.text(), max_size=5), st.integers(1, 60)
)


@given(st.lists(st.builds(Said, st.sampled_from(["user", "agent"]), TEXTS, st.just(START)), max_size=8), TEXTS)
def test_a_handoff_is_short_and_has_no_empty_part(conversation, text):
    trail = Trail(said=conversation, test=Command(text, START, text), edits=[text], ending=text, acceptance=text)

    parts = write_parts(trail).values()

    assert sum(map(len, parts)) <= 6000
    assert all(part.strip() for part in parts)
