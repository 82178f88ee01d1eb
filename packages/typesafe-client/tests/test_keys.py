import json
import logging
import os
import stat
import subprocess
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
import responses

from typesafe_client import Client, SettingsError, StatusError, TypeSafeError
from typesafe_client.kit import keys
from typesafe_client.kit.command import typesafe_command
from typesafe_client.kit.consent import chosen_client
from typesafe_client.testing import FAULTS, Fault, MockServer

KEY = "sk-PLANTED/0123456789"


def everything_shown(error):
    report = traceback.TracebackException.from_exception(error, capture_locals=True)
    del report.stack[0]  # The test's own frame.
    return "".join(report.format()) + repr(vars(error))


def test_login_saves_a_private_file_and_shows_no_key(typesafe, home):
    result = typesafe("login", input=f"\ufeff{KEY}\r\n")
    assert Client().endpoint.key.reveal() == KEY
    assert (
        KEY not in result.output + typesafe("status").output + typesafe("status", "--json").output
    )
    if os.name == "posix":
        assert stat.S_IMODE((home / "keys.toml").stat().st_mode) == 0o600


def test_a_key_file_of_version_1_opens(home):
    home.mkdir()
    (home / "keys.toml").write_text(
        'version = 1\n[[keys]]\nbackend = "vercel"\n'
        'base_url = "https://ai-gateway.vercel.sh"\nkey = "saved"\n'
    )
    assert Client().endpoint.key.reveal() == "saved"


def test_a_saved_key_beats_the_variable_and_goes_only_where_it_was_saved_for(
    typesafe, monkeypatch, ask
):
    with MockServer(key=None) as own, MockServer(key=None) as other:
        typesafe("login", "--base-url", own.url + "/", input=KEY)
        Client(base_url=other.url).judge("state", ask)
        monkeypatch.setenv("TYPESAFE_API_KEY", "from-the-variable")
        Client(base_url=own.url).judge("state", ask)
    assert (own.requests[0].key, other.requests[0].key) == (KEY, "")


def test_logout_removes_one_backends_key_or_all(typesafe):
    def saved():
        return [
            key["backend"] for key in json.loads(typesafe("status", "--json").stdout)["saved_keys"]
        ]

    for backend in ("typesafe", "openrouter", "vercel"):
        typesafe("login", "--backend", backend, input=KEY)
    typesafe("logout", "--backend", "openrouter")
    assert saved() == ["typesafe", "vercel"]
    typesafe("logout")
    assert saved() == []


def test_status_asks_no_one_and_check_asks(typesafe, served):
    assert "TYPESAFE_API_KEY" in typesafe("status").stdout
    assert served.requests == []
    assert typesafe("check").exit_code == 0
    served.fail("401")
    assert "check the key from TYPESAFE_API_KEY" in typesafe("check").stderr


def test_a_key_that_ends_in_a_newline_works(server, ask):
    server.client(api_key=server.key + "\n").judge("state", ask)
    assert server.requests[0].key == server.key


@pytest.mark.parametrize("key", [f"{KEY}\nX-Evil: 1", f"{KEY} x", f"{KEY}é"])
def test_a_key_that_no_header_can_carry_is_refused_unquoted(server, ask, key):
    with pytest.raises(SettingsError, match="copy it again") as caught:
        server.client(api_key=key).judge("state", ask)
    assert "PLANTED" not in everything_shown(caught.value)


@pytest.mark.parametrize(
    "fault",
    [
        FAULTS["echo-key"],
        FAULTS["drop"],
        Fault(status=500, message="x" * 490 + "{key}"),
        Fault(status=400, body=f"<p>{KEY}</p>".encode(), headers={"x-typesafe-request-id": KEY}),
        Fault(status=400, body=json.dumps({"odd": KEY}).replace("/", "\\/").encode()),
        Fault(status=400, body=KEY.replace("/", "%2F").encode()),
        Fault(spoil=lambda answer: {"type": KEY}),
        Fault(headers={"Transfer-Encoding": "chunked"}, body=f"{KEY}\r\n".encode()),
    ],
)
def test_an_echoed_key_shows_in_no_error_log_or_repr(ask, caplog, fault):
    caplog.set_level(logging.DEBUG)
    with MockServer(key=KEY) as server:
        server.fail(fault)
        client = server.client(attempts=1)
        with pytest.raises(TypeSafeError) as caught:
            client.judge("state", ask)
    shown = everything_shown(caught.value) + caplog.text + repr(client) + repr(vars(client))
    assert "sk-PLA" not in shown


def test_a_key_echoed_as_the_model_is_not_stored(home, ask):
    reply = {"model": KEY, "answers": {"q": {"type": "noul", "noul": 1}}}
    with MockServer(key=KEY) as server:
        server.fail(Fault(body=json.dumps(reply).encode()))
        assert server.client(cache=True, ledger="test").judge("state", ask).model == "[key]"
    assert not any(b"PLANTED" in file.read_bytes() for file in home.rglob("*.*"))


def test_no_redirect_is_followed(server, ask):
    with MockServer(key=None) as other:
        server.fail(Fault(status=307, headers={"Location": f"{other.url}/v1/systemone"}))
        with pytest.raises(StatusError, match="redirects are not followed"):
            server.client().judge("state", ask)
    assert other.requests == []


@responses.activate
def test_plain_http_carries_a_key_off_the_machine_only_when_allowed(ask):
    url = "http://judge.example"
    responses.post(f"{url}/v1/systemone", json={"answers": {"q": {"type": "noul", "noul": 1}}})
    for lookalike in (url, "http://127.0.0.1.example", "http://localhost.example"):
        with pytest.raises(SettingsError, match="unencrypted"):
            Client(base_url=lookalike, api_key=KEY).judge("state", ask)
    assert not responses.calls
    Client(base_url=url, api_key=KEY, allow_http=True).judge("state", ask)
    Client(base_url=url).judge("state", ask)
    assert len(responses.calls) == 2


@pytest.mark.parametrize(
    "url", ["judge.example", "ftp://x", "http://me:PLANTED@x", "http://x:y", "http://x?k"]
)
def test_a_malformed_base_url_is_refused_unquoted(url):
    with pytest.raises(SettingsError, match="base URL") as caught:
        Client(base_url=url)
    assert "PLANTED" not in str(caught.value)


@pytest.mark.parametrize("key", [KEY, None])
def test_netrc_is_never_used(tmp_path, monkeypatch, ask, key):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with MockServer(key=None) as server:
        Client(base_url=server.url, api_key=key).judge("state", ask)
    assert server.requests[0].key == (key or "")


def test_a_loopback_server_is_not_reached_through_the_environments_proxy(server, monkeypatch, ask):
    with MockServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        server.client().judge("state", ask)
    assert (len(server.requests), proxy.requests) == (1, [])


def test_logins_at_the_same_time_lose_no_key():
    urls = [f"https://judge{n}.example" for n in range(12)]
    with ThreadPoolExecutor(len(urls)) as pool:
        list(pool.map(lambda url: keys.save_key("chat", url, keys.Key(url, "a test")), urls))
    assert {url for _, url in keys.saved_keys()} == set(urls)


def test_the_key_file_is_read_again_only_when_it_has_changed(typesafe):
    typesafe("login", input="first")
    assert keys.saved_keys() is keys.saved_keys()
    typesafe("login", input="other")
    assert [key.reveal() for key in keys.saved_keys().values()] == ["other"]


def test_login_says_when_another_backend_stays_in_use(typesafe):
    assert "To use it" not in typesafe("login", input=KEY).stderr
    assert 'backend = "openai"' in typesafe("login", "--backend", "openai", input=KEY).stderr


@pytest.mark.skipif(os.name != "posix", reason="it runs a POSIX shell")
def test_the_advised_command_works_where_typesafe_is_not_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TypeSafeError) as caught:
        chosen_client("test")
    subprocess.run(str(caught.value).split("`")[1], shell=True, input=KEY, text=True, check=True)
    assert chosen_client("test").endpoint.key.reveal() == KEY
    (tmp_path / "typesafe").touch()
    assert typesafe_command("login", "a b") == "typesafe login 'a b'"
