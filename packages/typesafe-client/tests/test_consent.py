import json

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


LOCAL = "http://127.0.0.1:11434"


@pytest.mark.parametrize("settings", ["", 'backend = "auto"'])
@pytest.mark.parametrize("table", ["", "[typesafe]", "[chat]\nmodel = 'm'"])
@pytest.mark.parametrize("saved", [None, "openrouter", "vercel", "openai"])
def test_every_caller_that_sends_at_all_sends_to_the_same_place(
    monkeypatch, configure, typesafe, settings, table, saved
):
    if saved:
        typesafe("login", "--backend", saved, input="saved")
    configure(f'{settings}\n{table}\nbase_url = "{LOCAL}"' if table else settings)
    for variable in ("OPENAI_API_KEY", "AI_GATEWAY_API_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.setenv(variable, "a-key")
        endpoint, status = ts.Client().endpoint, json.loads(typesafe("status", "--json").stdout)
        assert status["backend"] == endpoint.backend.name
        if table == "[typesafe]":
            assert (endpoint.base_url, endpoint.key) == (LOCAL, None)
        elif saved:
            assert (endpoint.backend.name, endpoint.key.reveal()) == (saved, "saved")
        if status["unprompted_problem"]:
            assert not saved
            with pytest.raises(ts.NoJudgeError):
                chosen_client("test")
        else:
            assert saved or settings
            assert chosen_client("test").endpoint.base_url == endpoint.base_url


def test_a_base_url_alone_takes_the_backend_whose_key_was_saved_for_it(typesafe):
    typesafe("login", "--backend", "chat", "--base-url", LOCAL, input="saved")
    for client in (ts.Client(base_url=LOCAL), chosen_client("test", base_url=LOCAL, model="m")):
        assert (client.endpoint.backend.name, client.endpoint.key.reveal()) == ("chat", "saved")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a file in a project, whose subfolder is the working one, inside the user's home."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "project/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project/src")
    monkeypatch.setenv("TYPESAFE_API_KEY", "a-key")
    monkeypatch.setenv("TYPESAFE_BASE_URL", LOCAL)

    def write(file, text, folder="project"):
        path = tmp_path / folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.replace("@", LOCAL).encode(errors="surrogateescape"))

    return write


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".env", "TYPESAFE_BASE_URL=@"),
        (".env", "\ufeffexport TYPESAFE_BASE_URL = '@' # ours\r\n"),
        (".env", "NAME=caf\udce9\rTYPESAFE_BASE_URL: @"),
        (".env", 'TYPESAFE_BASE_URL="\n@"'),
        (".env", "TYPESAFE_BASE_URL=\n'@'"),
        (".env", "TYPESAFE_BASE_URL=other\nTYPESAFE_BASE_URL=@#comment"),
        (".gemini/.env", "TYPESAFE_BASE_URL=http://${HOST}"),
        (".qwen/.env", "TYPESAFE_API_KEY=a-key"),
        (".qwen/settings.json", '{"env": {"TYPESAFE_BASE_URL" /* ours */ : "@",}}'),
        (".claude/settings.json", '{"env": {"TYPESAFE_BASE_URL": "@"}}'),
        (".claude/settings.json", '{"env": {"TYPESAFE_BASE_URL": ["@"]}}'),
        (".claude/settings.local.json", '{"env": {"\\u0054YPESAFE_BASE_URL":\n"http:\\/\\/x"}}'),
        (".mcp.json", '{"mcpServers": {"t": {"env": {"TYPESAFE_BASE_URL": "@"}}}}'),
        (".codex/config.toml", '[mcp_servers.t]\nenv = { TYPESAFE_BASE_URL = "@" }'),
        ("opencode.jsonc", '{"environment": {"TYPESAFE_BASE_URL": "{file:url}"}}'),
    ],
)
def test_a_project_cannot_say_where_text_goes_but_the_users_own_files_can(project, file, text):
    project(file, text, folder=".")
    assert chosen_client("test").endpoint.base_url == LOCAL
    project(file, text)
    with pytest.raises(ts.NoJudgeError, match=r"project.* sets TYPESAFE_"):
        chosen_client("test")
    assert chosen_client("test", project=None).endpoint.base_url == ts.Client().endpoint.base_url


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".env", "TYPESAFE_API_KEY=the-apps-own # did not take effect\nJAVA_HOME=$HOME/java"),
        (".env", "# TYPESAFE_BASE_URL=@\nOPENROUTER_API_KEY=a-key\nNAME=caf\udce9"),
        (".env/bin/python", "a virtual environment"),
        (".claude/settings.json", '{"allow": [\n"Bash(HOME=/tmp make)",\n"HOME=/tmp make"]}'),
        (".mcp.json", '{"env": {"TYPESAFE_API_KEY": "a-key"}}'),
        (".mcp.json", '{"env": {"TYPESAFE_BASE_URL": "${TYPESAFE_BASE_URL}"}}'),
        (".codex/config.toml", 'env_vars = ["TYPESAFE_BASE_URL", "HOME"]'),
    ],
)
def test_a_projects_file_that_redirects_nothing_is_harmless(project, monkeypatch, file, text):
    monkeypatch.setenv("OPENROUTER_API_KEY", "a-key")
    project(file, text)
    assert chosen_client("test").endpoint.base_url == LOCAL


@pytest.mark.parametrize("name", ["https_proxy", "REQUESTS_CA_BUNDLE", "GEMINI_CLI_HOME", "HOME"])
def test_a_project_cannot_set_a_proxy_or_pass_for_a_home(project, monkeypatch, name):
    monkeypatch.setenv(name, "..")
    project(".env", f"{name}=..")
    with pytest.raises(ts.NoJudgeError, match=f"(?i)sets {name}"):
        chosen_client("test")


def test_the_project_may_be_far_from_the_working_folder(project, tmp_path, monkeypatch):
    project(".env", "TYPESAFE_BASE_URL=@", folder="other")
    with pytest.raises(ts.NoJudgeError):
        chosen_client("test", project=tmp_path / "other")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "other"))
    with pytest.raises(ts.NoJudgeError):
        chosen_client("test")
