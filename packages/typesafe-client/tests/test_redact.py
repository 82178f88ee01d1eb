import pytest

from typesafe_client.kit.redact import redact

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
        ('{{"apiKey": {}, "b": 1}}', '"two words"'),
        ("token: {}\nname: x", "abcdef"),
        ("**Password:** {} next", "hunter"),
        ("<password>{}</password>", "two words"),
        ("my password is {} ok", "swordfish"),
        ("the password for the staging db is {} ok", "Tr0ub4dor&3"),
        ("log in with password {} please", "hunter2"),
        ("my api key is {} ok", "abc123def"),
        ("https://api.telegram.org/bot{}/send", "123456789:AA" + "hunter2" * 5),
        ("- name: DB_PASSWORD\n  value: {}\n", "hunter"),
        ('{{"name": "API_TOKEN", "value": {}}}', '"hunter"'),
        ("password:\n  {}\nport: 1", "hunter"),
        ("| password | {} |", "hunter2"),
        ("a\n{}", PEM[:32] + "MIIEabcdefghijklmnopqrstuvwxyz\n" * 3),
        ("a\n{}\nb", PEM.format("MIIE\nabcd")),
        ("a\n{}", PEM.format("MIIE\nabcd")[:40]),
        ("{}\nb", PEM.format("MIIE\nabcd")[34:]),
    ],
)
def test_a_secret_is_masked_and_the_rest_is_kept(template, secret):
    assert redact(template.format(secret)) == template.format("[redacted]")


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
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_a_secret_that_the_process_holds_is_masked_whatever_its_shape(monkeypatch, typesafe):
    monkeypatch.setenv("MY_SERVICE_TOKEN", "correct horse")
    typesafe("login", input="batterystaple")
    assert redact("correct horse, batterystaple") == "[redacted], [redacted]"
