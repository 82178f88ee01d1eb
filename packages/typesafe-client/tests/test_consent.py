import pytest

import typesafe_client as ts
from typesafe_client.kit.consent import chosen_client, unused_keys


@pytest.mark.parametrize("variable", ["OPENROUTER_API_KEY", "AI_GATEWAY_API_KEY"])
@pytest.mark.parametrize("settings", [None, "cache = true"])
def test_a_key_that_merely_sits_in_the_environment_chooses_nothing(
    monkeypatch, configure, variable, settings
):
    monkeypatch.setenv(variable, "a-key")
    if settings:
        configure(settings)
    with pytest.raises(ts.NotChosenError):
        chosen_client("test")
    assert [variable in sentence for sentence in unused_keys(None)] == [True]
    client = chosen_client("test", backend="auto")
    assert (client.endpoint.key.source, unused_keys(client)) == (variable, [])


def test_a_saved_key_chooses_its_own_route_and_no_other(monkeypatch, typesafe):
    monkeypatch.setenv("OPENROUTER_API_KEY", "a-key")
    typesafe("login", "--backend", "vercel", input="saved")
    assert chosen_client("test").endpoint.backend.name == "vercel"
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-key")
    assert chosen_client("test").endpoint.backend.name == "typesafe"


def test_a_keyless_server_counts_once_a_backend_is_set(monkeypatch, configure):
    monkeypatch.setenv("TYPESAFE_BASE_URL", "http://127.0.0.1:11434")
    with pytest.raises(ts.NotChosenError):
        chosen_client("test")
    configure('backend = "auto"')
    assert chosen_client("test").endpoint.base_url == "http://127.0.0.1:11434"


def test_a_choice_that_cannot_be_used_says_why(configure, monkeypatch):
    with pytest.raises(ts.MissingKeyError, match="AI_GATEWAY_API_KEY"):
        chosen_client("test", backend="vercel")
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-key")
    configure("enabled = false")
    with pytest.raises(ts.DisabledError):
        chosen_client("test", backend="typesafe")
