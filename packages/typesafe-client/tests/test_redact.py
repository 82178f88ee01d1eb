import random
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from typesafe_client.kit.redact import is_secret_file, redact

samples = SimpleNamespace(**runpy.run_path(str(Path(__file__).parent / "secrets/samples.py")))

PEM = "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} now", "sk-" + "proj-abcdefghijklmnop1234"),
        ("use {} now", "sk-" + "abcdefghijklmnopqrstuvwx"),
        ("({})", "ghp_" + "abcdefghijklmnopqrstuvwxyz"),
        ("id {},", "AKIA" + "ABCDEFGHIJKLMNOP"),
        ("{} ok", "xoxb-" + "1234567890-abcdefghijkl"),
        ("密钥是{}。", "AIza" + "a" * 35),
        ("{} ok", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln"),
        ("{} ok", "q7Zr2LmX9vB4nK8sT1wY6cD3fH5jP0aG"),
        ("curl -H 'Authorization: Basic {}' x", "dXNlcjpwYXNzd29yZA=="),
        ("send Bearer {} along", "abc123def456"),
        ("Cookie: {}\nnext", "session=abcdef; other=1"),
        ("postgres://me:{}@db/x", "p@ss:word"),
        ("postgres://me:{}@db/x", "Ab3/xY9zQ"),
        ("postgres://me:{}@db/x", "Hun@ter2/xyz"),
        ("user: me\n  db_password: {}\nport: 1", "correct horse battery staple"),
        ("https://x.example/a?b=1&key={}&c=2", "abcdefgh"),
        ("curl -u me:{} x", "hunter"),
        ("mysql -u root -p{} db", "hunter"),
        ("tool --db-password {} -v", "hunter"),
        ("export DB_PASSWORD={} && go", "hunter"),
        ("PGPASSWORD={} psql", "hunter"),
        ("aws_secret_access_key = {}\n", "abc/def+ghi"),
        ("TYPESAFE_KEY={}\n", "plain"),
        ('{{"apiKey": "{}", "b": 1}}', "two words"),
        ("token: {}\nname: x", "abcdef"),
        ("**Password:** {} next", "hunter"),
        ("<password>{}</password>", "two words"),
        ("my password is {} ok", "swordfish"),
        ("the password for the staging db is {} ok", "Tr0ub4dor&3"),
        ("log in with password {} please", "hunter2"),
        ("my api key is {} ok", "abc123def"),
        ("https://api.telegram.org/bot{} ok", "123456789:AA" + "hunter2" * 5),
        ('password: str = "{}"', "hunter"),
        ("DB_PASSWORD={}\nDB_USER=me", "ab(3x"),
        ("id,password,role\n1,{},admin\nthe end", "hunter"),
        ("- name: DB_PASSWORD\n  value: {}\n", "hunter"),
        ('{{"name": "API_TOKEN", "value": "{}"}}', "hunter"),
        ("password:\n  {}\nport: 1", "hunter"),
        ("| password | {} |", "hunter2"),
        ("a\n{}", PEM[:32] + "MIIEabcdefghijklmnopqrstuvwxyz\n" * 3),
        ("a\n{}\nb", PEM.format("MIIE\nabcd")),
        ("a\n{}", PEM.format("MIIE\nabcd")[:40]),
        ("{}\nb", PEM.format("MIIE\nabcd")[34:]),
    ],
)
def test_a_secret_is_masked_and_the_rest_is_kept(template, secret):
    assert redact(template.format(secret)) == template.format(re.sub(".+", "[redacted]", secret))


@pytest.mark.parametrize(
    "text",
    [
        "grab the staging db password from 1password",
        "my password is expired, how do I reset it?",
        "train a tokenizer, with max_tokens=500 and the primary key id",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b broke it",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "see src/main/java/com/example/UserAccountServiceImpl2Test.java",
        "use sk-learn or task-management-for-big-teams",
        "the bearer of bad news; docker run -u 1000:1000 at http://localhost:3000/@me",
        "| token | description |\nsecret:\n  name: db",
        f"it starts with {PEM[:32]}deploy: approved\n",
        "12 tests passed: all good",
        "def login(user: str, password: str, token: Token | None = None) -> None:",
        'password = os.environ["DB_PASSWORD"]; self.token = token',
        "connect(user=user, password=password)",
        "password: ${DB_PASSWORD}\ntoken: ${{ secrets.TOKEN }}\npassword_file: /run/secrets/db",
        'fields = ("user", "password", "role")',
        "GET /api/items 200 request_id=9f86d081884c7d659a2feaa0c55ad015",
        "from keys import Ed25519PublicKey, hf_hub_download",
        "--- PASS: TestRefreshToken_Expired (0.02s)",
        "sudo: me : TTY=pts/0 ; PWD=/home/me ; USER=root",
        "Failed password for root from 192.0.2.7 port 22 ssh2",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize("secret", ["Tiger4285!x", "9f86d081884c7d659a2feaa0c55ad015", "Summer24"])
def test_a_secret_is_masked_wherever_people_put_one(secret):
    masked = (redact(samples.in_place(place, secret)) for place in samples.PLACES)
    assert [text for text in masked if secret[:4] in text or secret[-4:] in text] == []


def test_each_issuers_token_is_masked_with_nothing_to_announce_it():
    rng = random.Random(0)
    for form in samples.FORMATS:
        token, parts = samples.token(form, rng)
        masked = redact(f"try {token} now")
        assert masked.startswith("try "), form
        assert [part for part in parts if len(part) > 5 and part[:6] in masked] == [], form


def test_a_diff_keeps_the_names_in_a_secret_file_and_all_of_the_next_file():
    diff = (
        "diff --git a/.env b/.env\nindex 1..2 100644\n--- a/.env\n+++ b/.env\n"
        "@@ -2,2 +2,2 @@ FIRST={0}\n HOST={0}\n-DB={0}\n+export DB={0}\n+{0}\n"
        "diff --git a/app.py b/app.py\nindex 1..2 100644\n--- a/app.py\n+++ b/app.py\n"
        "@@ -1 +1 @@\n-DEBUG=plain\n"
    )
    assert redact(diff.format("plain")) == diff.format("[redacted]")


@pytest.mark.parametrize(
    ("path", "is_secret"),
    [("a/.env.local", True), (r"C:\me\.SSH\config", True), ("environment.py", False)],
)
def test_a_secret_file_is_known_by_its_path(path, is_secret):
    assert is_secret_file(path) == is_secret


@given(
    st.lists(st.sampled_from([*samples.PLACES, PEM, "", '"', "password"])),
    st.text("\n ", max_size=2),
)
def test_masking_keeps_the_lines(places, separator):
    text = samples.in_place(separator.join(places), "Tiger4285!x")
    assert redact(text).count("\n") == text.count("\n")


def test_a_secret_that_the_process_holds_is_masked_whatever_its_shape(monkeypatch, typesafe):
    monkeypatch.setenv("MY_SERVICE_TOKEN", "correct horse")
    typesafe("login", input="batterystaple")
    assert redact("correct horse, batterystaple") == "[redacted], [redacted]"
