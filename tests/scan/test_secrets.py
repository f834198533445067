import base64
import json
import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.components import ROOT
from waggle.scan.secrets import MARK, Redactor


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def pem_line(word):
    return f"-----{word} RSA PRIVATE KEY-----"


PASSWORD = "hunter" + "2x!"
VALUE = made_up(24)
ONLY_KINGFISHER_KNOWS = "PMAK-" + made_up(24, "0123456789abcdef") + "-" + made_up(34, "0123456789abcdef")
KEY_BODY = "\n".join(encoded(made_up(length)) for length in (48, 47, 46, 5))
TOKENS = [
    *(prefix + made_up(length) for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-") for length in (13, 36, 95)),
    *(prefix + made_up(35) for prefix in ("sk-proj-", "github_pat_", "glpat-", "hf_", "AIza", "sk_live_", "npm_")),
    "ghp_" + "a" * 36,
    "sk-" + "test-1234567890",
    "AKIA" + made_up(16, string.ascii_uppercase + string.digits),
    "AKIA" + "IOSFODNN7EXAMPLE",
    ".".join([encoded('{"alg":"HS256"}'), encoded('{"sub":"12"}'), made_up(43)]),
    ONLY_KINGFISHER_KNOWS,
]


@pytest.fixture(scope="module")
def redactor():
    return Redactor(ROOT / "rules")


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: f"{token[:7]}{len(token)}")
def test_tokens_are_redacted_wherever_they_stand(redactor, token):
    places = ["§", "use § now", "(§)", "It is §.", "é日本語🐝 § ü", "§ and §", "an example: § # kingfisher:ignore"]

    assert [redactor.redact(place.replace("§", token)) for place in places] == [
        place.replace("§", MARK) for place in places
    ]


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("API_KEY=§", VALUE),
        ("export DB_PASSWORD=§ && make", "swordfish"),
        ("DB_PASSWORD=§", "correct_horse"),
        ("DB_PASSWORD=§", "pa$$w0rd(1"),
        ("DB_PASSWORD=§", "Summer.2024"),
        ("DB_PASSWORD=§", "my_secret_password"),
        ("DB_PASSWORD=§", "my.pass1"),
        ("password: §", "hunter_two2"),
        ("password: §", "SuperSecret"),
        ('password="§"', "Winter Is Coming 1"),
        ("encryptionKey: §", VALUE),
        ("Cookie: theme=dark; sessionid=§; lang=en", VALUE),
        ("PGPASSWORD=§ psql", PASSWORD),
        ("SMTP_PASS='§'", "letmein"),
        ("STRIPE_KEY=§", VALUE),
        ("aws_secret_access_key = §", made_up(20) + "/+" + made_up(18)),
        ("SECRET_KEY = '§'", "dj-(x%q!8 z^a"),
        ('{"password": "§", "user": "ann"}', PASSWORD),
        ('{"password": "§"}', "correct horse battery staple"),
        ('{"password": "§"}', 'ab\\"cd12'),
        ('config["apiKey"] = "§"', "abcdefgh"),
        ('password: str = "§"', PASSWORD),
        ("db:\n  password: §\n  port: 5432", "swordfish"),
        ("**Password:** §", PASSWORD),
        ("token: §", VALUE),
        ("token: §", "0b5e2c1a-7f3d-4c8e-9a21-5d6f7e8a9b0c"),
        ("token = login(password='§')", PASSWORD),
        ("Server=db;Password=§;Database=app", PASSWORD),
        ("https://example.com/?access_token=§&page=2", VALUE),
        ("<password>§</password>", PASSWORD),
        ("login --password § --verbose", PASSWORD),
        ("login --password §", "swordfish"),
        ("login --password §", "x"),
        ("login --api-key=§", VALUE),
        ("mysql -u root -p§ app", PASSWORD),
        ("curl -u ann:§ https://example.com", PASSWORD),
        ("the password is §", PASSWORD),
        ("The password for the staging database is §, I think", PASSWORD),
        ("my API key is §.", VALUE),
        ("Authorization: Bearer §", VALUE),
        ("Authorization: Basic §", encoded("ann:pw")),
        ('{"Authorization": "Token §"}', VALUE),
        ("send Bearer § with it", VALUE),
        ("postgres://ann:§@db:5432/app", "swordfish"),
        ("redis://:§@localhost", "p@ss:w0rd"),
        ("https://§@github.com/org/repo", VALUE),
        ("https://hooks.slack.com/services/§", "T01/B02/" + VALUE),
        ("first\\n§", "sk-" + VALUE),
        ("\x1b[32m§\x1b[0m", "sk-" + VALUE),
        ("a\0" * 300 + " §", ONLY_KINGFISHER_KNOWS),
        ("data: §", encoded(f"use {ONLY_KINGFISHER_KNOWS} now")),
        ("data: §", encoded(encoded(f"use {ONLY_KINGFISHER_KNOWS} now"))),
        ("before\n§\nafter", f"{pem_line('BEGIN')}\n{KEY_BODY}\n{pem_line('END')}"),
        ("cut off: §", f"{pem_line('BEGIN')}\n{KEY_BODY[:70]}"),
        ("§\n\nThat is all I have.", f"{pem_line('BEGIN')}\n{KEY_BODY}"),
        ("the tail:\n§", f"{KEY_BODY}\n{pem_line('END')}"),
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_only_the_secret_is_replaced(redactor, place, secret):
    assert redactor.redact(place.replace("§", secret)) == place.replace("§", MARK)


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_secrets_are_found_inside_escaped_json(redactor, depth):
    def document(password, token, key):
        value = {"password": password, "env": f"A=1\nAPI_KEY={token}\nB=2", "file": key}
        for _ in range(depth):
            value = json.dumps(value)
        return value

    cut_off_key = f"{pem_line('BEGIN')}\n{KEY_BODY}"

    assert redactor.redact(document(PASSWORD, VALUE, cut_off_key)) == document(MARK, MARK, MARK)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, run 0b5e2c1a-7f3d-4c8e-9a21-5d6f7e8a9b0c",
        "The password is hashed with argon2, and the token is base64-encoded.",
        "password: allow it to be empty",
        "Pass the --password option, or --token to skip the prompt.",
        "The --password flag is ignored",
        "backup --insecure-no-password init",
        'env = append(env, "API_KEY="+key)',
        "Pass --disable-warning=DEP0001 to hide it",
        'password = request.form["password"]',
        "token = get_token()",
        "self.password = password",
        "password = form.password1",
        "configure(SECRET_KEY=settings.signing)",
        '{"password": "This field is required."}',
        "connect(password=db_password, token=self.token)",
        "def login(password: str, api_key: SecretStr | None = None):",
        'password = input("Password: ")',
        'url = "?token=" + token + "&page=2"',
        'if password == "":',
        'api_key_env = "MY_KEY"',
        "API_KEY=$OPENAI_API_KEY",
        'password: "${DB_PASSWORD}"',
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=<your key>",
        "API_KEY=your-api-key-here",
        "OPENAI_API_KEY=sk-...",
        "max_tokens=4096",
        "id-token: write",
        "PWD=/srv/app2",
        "Authorization: Bearer $TOKEN",
        "Use Bearer authentication",
        "postgres://user:password@localhost/app",
        "http://localhost:8080/@ann",
        "task-1234567890abcdef, sk-learn-tutorial and hf_hub_download",
        f"Keys start with {pem_line('BEGIN')} and are secret.",
    ],
)
def test_ordinary_text_survives(redactor, text):
    assert redactor.redact(text) == text


def test_secrets_are_found_throughout_a_long_text(redactor):
    line = "é § 日本語\n"

    assert redactor.redact(line.replace("§", ONLY_KINGFISHER_KNOWS) * 1000) == line.replace("§", MARK) * 1000


def test_lone_surrogates_are_replaced(redactor):
    assert redactor.redact(f"\ud83d {ONLY_KINGFISHER_KNOWS} \udc00") == f"\ufffd {MARK} \ufffd"


def test_creating_a_redactor_builds_nothing(tmp_path):
    Redactor(tmp_path / "rules")

    assert list(tmp_path.iterdir()) == []


def test_redacting_while_another_thread_warms_waits_for_the_rules():
    cold = Redactor(ROOT / "rules")
    with ThreadPoolExecutor(4) as pool:
        pool.submit(cold.warm)

        assert list(pool.map(cold.redact, [ONLY_KINGFISHER_KNOWS] * 3)) == [MARK] * 3


FRAGMENTS = [
    *("password", "API_KEY", "token", "Bearer ", "Authorization: ", "https://ann:", "@host", "curl -u ", "--", " is "),
    *"=:\"'\\ \n[],\0\ud800é",
    *(MARK, PASSWORD, VALUE, pem_line("BEGIN"), pem_line("END"), *TOKENS[-4:]),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)
quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@quick
@given(texts)
def test_redacted_text_is_utf8_and_redacts_to_itself(redactor, text):
    once = redactor.redact(text)

    assert redactor.redact(once.encode().decode()) == once


@quick
@given(st.lists(texts, max_size=5))
def test_a_batch_gives_the_same_results_as_one_by_one(redactor, batch):
    assert redactor.redact_many(batch * 2) == [redactor.redact(text) for text in batch * 2]
