import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from waggle.memory.lifting import contradicts, importance, lift, restates, reversed_by

QUEUES = "Options for the background job queue:\n\n1. **Celery**: powerful\n2. **Huey**: small\n\nI'd pick 2."
HUEY = "Huey: small (on: Options for the background job queue)"


def texts(prompt, answer=None):
    return [note.text for note in lift(prompt, answer)]


@pytest.mark.parametrize(
    ("prompt", "kind", "text"),
    [
        ("ugh. Never commit to main.", "constraint", "Never commit to main."),
        ("btw every query has to filter by tenant, yours doesnt", "constraint", "every query has to filter by tenant"),
        ("Migrations live in db/changes.", "constraint", "Migrations live in db/changes."),
        ("We don’t use an ORM, can you rewrite it?", "constraint", "We don’t use an ORM"),
        ("Add a page (we never use inline styles) for billing.", "constraint", "we never use inline styles"),
        ("schema.rb is special. Never edit it.", "constraint", "schema.rb is special. Never edit it."),
        ("No CSS in this repo. We use Tailwind.", "constraint", "No CSS in this repo. We use Tailwind."),
        ("ok, we're going with Postgres. Add the schema.", "decision", "we're going with Postgres."),
        ("Decision: the queue is SQS", "decision", "Decision: the queue is SQS"),
        ("Remember that staging is shared with QA", "constraint", "staging is shared with QA"),
        ("From now on always use pnpm, never npm", "constraint", "From now on always use pnpm, never npm"),
        ("We decided to use Postgres instead of SQLite", "decision", "We decided to use Postgres instead of SQLite"),
        ("Our mail provider is Resend. Add the reset mail.", "decision", "Our mail provider is Resend."),
        ("Retries are capped at 3.", "constraint", "Retries are capped at 3."),
        ("The mobile app will be React Native.", "decision", "The mobile app will be React Native."),
    ],
)
def test_a_lasting_statement_is_kept_in_the_users_words(prompt, kind, text):
    assert [(note.kind, note.text, note.accepted) for note in lift(prompt, None)] == [(kind, text, False)]


def test_each_item_under_an_announcement_is_a_rule():
    prompt = "\ufeffHouse rules:\r\n- British spelling\r\n- squash merges\r\n\r\nNow fix the pager."

    assert texts(prompt) == ["British spelling", "squash merges"]


@pytest.mark.parametrize(
    "prompt",
    [
        "don't touch the tests yet",
        "Always use the staging key for this run.",
        "Should we always use transactions?",
        "maybe we should never retry",
        "it never works on the first try",
        "All uploads are rejected with a 413.",
        "My boss wants us to always use Jira.",
        "Never do that again.",
        "never mind, found it",
        "We're on Safari and the modal won't close",
        "the limit is 10 but it lets me add 11",
        "Scratch that, rename it to UserCard",
        "Remember that bug from last week?",
        "let's use a smaller example",
        "write a test that the balance can never go negative",
        'The guide has "Never use var. Always use const." in it',
        "```\nNever use var.\n```",
        "> Never use var.",
        "ERROR ids must never be null",
        "pasting a readme:\n\n## Rules\n- Always use yarn",
        "Write a story about a robot. It must never lie. We decided on a sad ending.",
        "",
    ],
)
def test_what_is_passing_doubted_pasted_or_a_symptom_is_not_a_note(prompt):
    assert texts(prompt) == []


def test_the_user_is_heard_after_a_huge_paste():
    prompt = "it prints:\n```\n" + "never retry a write\n" * 10_000 + "```\nFrom now on log in JSON."

    assert texts(prompt) == ["From now on log in JSON."]


@pytest.mark.parametrize("reply", ["yes, option 2", "2", "the second one", "huey", "sounds good", "let's go with Huey"])
def test_an_accepted_option_is_a_decision_with_its_subject(reply):
    assert [(note.kind, note.text, note.accepted) for note in lift(reply, QUEUES)] == [("decision", HUEY, True)]


def test_the_question_is_the_subject_when_the_answer_names_none():
    [note] = lift("b", "a) Sentry\nb) Rollbar", "Where should crashes be reported?")

    assert note.text == "Rollbar (on: Where should crashes be reported?)"


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        (QUEUES, "what does 2 cost?"),
        (QUEUES, "option 2 is terrible"),
        (QUEUES, "2 for now"),
        (QUEUES, "option 7"),
        (QUEUES, "ok, let me think"),
        ("I recommend Alembic. Shall I run the tests?", "yes"),
        ("I can:\n1. Rerun the job\n2. Look at the logs", "2"),
        ("I'd make the button a bit larger.", "sure"),
    ],
)
def test_a_reply_that_settles_nothing_lasting_is_not_a_decision(answer, reply):
    assert texts(reply, answer) == []


@pytest.mark.parametrize(
    ("earlier", "prompt", "overturned"),
    [
        ("Always use tabs.", "Never use tabs.", True),
        ("We use npm.", "We use pnpm.", True),
        ("From now on always use pnpm, never npm", "Actually, let's switch back to npm", True),
        ("We decided to use Postgres instead of SQLite", "Scratch that, use MySQL", True),
        ("We'll use Twilio for SMS.", "Scratch that, use MySQL", False),
        ("We'll store uploads in S3.", "From now on uploads are scanned with ClamAV.", False),
        ("Config is YAML.", "From now on logs are JSON.", False),
        ("The backend is in Python.", "We're switching the frontend to TypeScript.", False),
        (HUEY, "We're dropping Huey.", True),
        ("We're going with Mapbox for maps.", "Mapbox is too pricey. We're switching to MapLibre.", True),
        ("We use Sidekiq for jobs.", "On second thought let's use GoodJob for jobs.", True),
        ("Every PR needs two approvals.", "One approval is enough going forward.", True),
        ("Never deploy on Fridays.", "The Friday deploy ban is lifted.", True),
        ("Never commit to main.", "I told you, never commit to main!", False),
        ("Never use Redis.", "We're dropping Redis.", False),
        ("We use Redis for caching.", "Never use Redis for sessions.", False),
        ("We use Postgres.", "We're switching to SQLite for tests.", False),
        ("Tests use SQLite.", "We're switching to Postgres.", False),
        ("We use React.", "React re-renders are a pain. We're switching to Zustand.", False),
        ("Always publish to npm on each tag.", "We use pnpm here, not npm.", False),
        ("Always log request ids.", "Never log patient names.", False),
        ("The upload timeout is 60 seconds.", "From now on the login timeout is 30 seconds.", False),
        ("Always use tabs.", "Never use tabs, except in Makefiles.", False),
    ],
)
def test_only_a_real_reversal_overturns_a_note(earlier, prompt, overturned):
    [note] = lift(prompt, None)

    assert reversed_by(note, ["Docs are in British English.", earlier]) == ([1] if overturned else [])


@pytest.mark.parametrize(("answer", "overturned"), [("Firebase is set up.", [0]), ("The footer is fixed.", [])])
def test_a_retraction_overturns_only_the_choice_that_was_just_talked_of(answer, overturned):
    [note] = lift("On second thought, Supabase.", answer)

    assert reversed_by(note, ["Let's go with Firebase."]) == overturned


@pytest.mark.parametrize(
    ("text", "earlier", "same"),
    [
        ("Don't ever commit to main", "Never commit to main.", True),
        ("always use pnpm", "We use pnpm in this repo.", True),
        ("don't use tabs", "use tabs", False),
        ("use tabs", "don't use tabs", False),
        ("The timeout is 30 seconds.", "The timeout is 60 seconds.", False),
        ("Use Redis.", "Use Redis for caching.", False),
        ("Use Redis for caching.", "Use Redis.", False),
        ("tabs in Make, spaces in YAML", "spaces in Make, tabs in YAML", False),
        ("Always lint before a merge.", "Always lint after a merge.", False),
        ("Keep coverage over 80%.", "Keep coverage under 80%.", False),
        ("不要使用制表符", "使用制表符", False),
    ],
)
def test_a_restatement_is_the_same_rule_and_no_other(text, earlier, same):
    assert restates(text, earlier) is same


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("We use Redis for sessions", "We do not use Redis for sessions"),
        ("Always squash merges", "Never squash merges"),
        ("Never use Redis.", "We use Redis for caching."),
        ("The billing export is confidential", "The billing export isn't confidential"),
        ("The API listens on port 80", "The API listens on port 8080"),
        ("service 12 uses port 8012", "service 12 uses port 8013"),
        ("Every PR needs two approvals.", "Every PR needs 3 approvals"),
        ("Use tabs for indentation", "Use spaces for indentation"),
        ("Use pnpm, never npm", "Use npm"),
        ("We use Postgres for the main database", "We use MySQL for the main database"),
        ("We use Sentry for error tracking", "Use Rollbar for error tracking"),
        ("Deploys happen on Tuesdays", "Deploys happen on Fridays"),
    ],
)
def test_notes_that_cannot_both_hold_contradict(first, second):
    assert (contradicts(first, second), contradicts(second, first)) == (True, True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Billing export fact 1", "Billing export fact 2"),
        ("note number 3", "note number 4"),
        ("service 12 uses port 8012", "service 13 uses port 8013"),
        ("service 12 uses port 80", "service 13 uses port 80"),
        ("Staging runs on port 80", "Production runs on port 8080"),
        ("The billing export is normal", "The billing export is confidential"),
        ("The login test uses the cache", "The login test uses the clock"),
        ("The login test uses the cache", "The signup test does not use the cache"),
        ("Use pnpm, never npm", "Never use npm"),
        ("We use Postgres", "We use PostgreSQL."),
        ("Never deploy on Fridays", "Never deploy on Sundays"),
        ("Postgres runs in Docker", "MySQL runs in Docker"),
        ("The timeout is 60 seconds", "The timeout is 1 minute"),
        ("Shard 1 holds 40 tenants", "Shard 2 holds 40 tenants"),
        ("We support Python 3.11", "We support Python 3.12"),
        ("The build took 30 seconds", "The build took 40 seconds"),
        ("We use React for the frontend", "We use TypeScript for the frontend"),
        ("We use Redis for sessions", "Never use Redis for queues"),
        ("Passwords have at least 8 characters", "Passwords have at most 64 characters"),
        ("Never merge without a review", "Merge after a review"),
    ],
)
def test_notes_that_can_both_hold_do_not_contradict(first, second):
    assert (contradicts(first, second), contradicts(second, first)) == (False, False)


@pytest.mark.parametrize(
    ("answer", "level"),
    [
        ("Renamed the helper. All 14 tests pass.", "normal"),
        ("I checked for SQL injection and found no vulnerabilities.", "normal"),
        ("This prevents data loss. There are no breaking changes.", "normal"),
        ("**Blockers:** none", "normal"),
        ("I couldn't find the root cause.", "normal"),
        ("```\n# root cause\n```", "normal"),
        ("The root cause is a stale lock file.", "high"),
        ("I'm blocked on the missing staging account.", "high"),
        ("This is a breaking change: `load` now returns a list.", "high"),
        ("I found a SQL injection in the search route. The root cause is an f-string.", "critical"),
        ("An AWS key was committed in March.", "critical"),
        ("About 300 rows were permanently lost in the migration.", "critical"),
    ],
)
def test_an_answer_matters_for_what_it_reports_not_for_what_it_mentions(answer, level):
    assert importance(answer) == level


PIECES = [*'\n.,:?()"`|#-12b ', "```", "**", "\n1. ", "\n2. ", "never ", "use ", "Redis", "yes", "I recommend ", " or "]
TALK = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TALK, TALK, TALK)
def test_any_talk_gives_short_notes_that_never_overturn_themselves(prompt, answer, question):
    for note in lift(prompt, answer, question) + lift("2", answer, question) + lift("yes", answer):
        assert 0 < len(note.text) <= 400
        assert restates(note.text, note.text)
        assert reversed_by(note, [note.text]) == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TALK, TALK)
def test_contradiction_is_mutual_and_no_note_contradicts_itself(first, second):
    assert contradicts(first, second) == contradicts(second, first)
    assert not contradicts(first, first)
