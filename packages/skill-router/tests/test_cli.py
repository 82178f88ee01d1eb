"""The commands that report, and the settings."""

import re
from pathlib import Path

import pytest

from skill_router import Reason, Router, _log
from skill_router._cli import main
from skill_router._settings import SPEC
from typesafe_client.testing import Fault

PROMPT = "merge these PDF files"
DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("command", ["", *main.list_commands(None)])
def test_every_command_has_an_example_and_a_version(cli, command):
    assert "Example:" in cli(*command.split(), "--help")
    assert cli(*command.split(), "--version").startswith("skill-router 0.")


def test_suggest_gives_the_documented_json(cli, skills):
    answer = cli("suggest", "-", "--skills", skills, "--host", "claude", "--json", stdin=PROMPT)
    assert (answer["skill"], answer["reason"], answer["source"]) == ("pdf-tools", "fits", "local")
    assert list(answer["candidates"][0]) == ["name", "score"]
    assert "Skill tool" in answer["hint"]


def test_suggest_shows_an_outage_with_the_scores(cli, skills, judge):
    judge.fail("402")
    shown = cli("suggest", "tell me a joke")
    assert "reason  judge_failed" in shown
    assert "add credit" in shown
    assert re.search(r"scores  0\.\d\d", shown)


def test_a_flag_beats_a_setting(cli, skills, configure):
    configure('mode = "off"')
    assert cli("suggest", PROMPT, "--json")["reason"] == "off"
    assert cli("suggest", PROMPT, "--mode", "local", "--json")["skill"] == "pdf-tools"


def test_a_mistyped_folder_is_named(cli):
    assert "nowhere is not a folder" in cli("suggest", PROMPT, "--skills", "nowhere", status=2)


def test_skills_says_why_a_file_was_left_out(cli, skills, write, add_skill):
    write(skills / "broken/SKILL.md", "---\nname: x")
    add_skill(skills / "loud", '"\\e[31mRed [bold]"')
    shown = cli("skills", "--skills", skills)
    assert re.search(r"broken.SKILL.md +its front matter has no closing", shown)
    assert "\x1b" not in shown
    assert len(cli("skills", "--skills", skills, "--json")["skills"]) == 6


def test_status_names_an_unused_key_and_how_to_use_it(cli, skills, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "planted-key")
    for shown in (cli("status"), cli("check", status=1)):
        assert 'OPENROUTER_API_KEY is set but unused: set backend = "openrouter"' in shown
        assert "TYPESAFE_API_KEY" in shown
        assert "planted-key" not in shown
    assert "auto: nothing is sent" in cli("status")


def test_status_shows_the_judge_and_the_breaker_asking_no_one(cli, skills, judge):
    judge.fail("401", times=3)
    for _ in range(3):
        cli("suggest", PROMPT)
    report = cli("status", "--json")
    assert (report["backend"], report["key_source"]) == ("typesafe", "TYPESAFE_API_KEY")
    assert (report["sends"], report["skills"], report["gate"], report["fits"]) == (
        True,
        5,
        0.3,
        0.4,
    )
    assert re.search(r"breaker +open for 1\d\d s", cli("status"))
    assert len(judge.requests) == 3


def test_check_tries_the_key(cli, judge):
    assert "takes the key from TYPESAFE_API_KEY" in cli("check")
    judge.key = "another"
    assert "check the key from TYPESAFE_API_KEY" in cli("check", status=1)


def test_check_names_the_chosen_backends_missing_key(cli, configure):
    configure('backend = "vercel"')
    assert "set AI_GATEWAY_API_KEY" in cli("check", status=1)


def test_the_log_has_no_prompt_even_when_the_server_echoes_it(cli, skills, judge, home):
    judge.fail(Fault(status=400, message="can't read: zebra"))
    cli("suggest", f"{PROMPT} about a zebra")
    assert not any(b"zebra" in f.read_bytes() for f in home.rglob("*") if f.is_file())
    row = r"suggest +pdf-tools +fits +local +\d+ +judge_failed 400; pdf-t"
    assert re.search(row, cli("log"))


def test_the_log_is_bounded(cli, skills, home, monkeypatch):
    monkeypatch.setattr(_log, "MAX_BYTES", 2000)
    for _ in range(30):
        cli("suggest", PROMPT)
    assert sum(file.stat().st_size for file in (home / "router").glob("log*")) < 5000
    assert len(cli("log", "--json", "-n", 3)) == 3


@pytest.mark.parametrize(
    ("written", "share"),
    [("0.3", 0.3), ("30", 0.3), ('"30%"', 0.3), ('"0.3"', 0.3), ("1", 1), ("0", 0)],
)
def test_a_threshold_is_a_share_or_a_percentage(configure, written, share):
    configure(f"\ufeffgate = {written}\r\n")
    assert Router().settings.gate == share


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("fits = 101", "fits must be a share"),
        ("confidence = 1.5", "confidence must be a share"),
        ("max_skills = 4", "max_skills must be"),
        ("fits = nan", "fits must be a share"),
        ("gate = true", "gate must be a share"),
        ("treshold = 1", "treshold is not a setting"),
        ("[chat]\nkey = 'x'", "chat.key is not a setting"),
        ("exclude = [1]", "exclude must be a list"),
        ("mode = local", "not valid TOML"),
        ("version = 2", "upgrade"),
    ],
)
def test_a_bad_setting_is_named(cli, configure, text, why):
    configure(text)
    assert why in cli("suggest", PROMPT, status=1)


def test_a_relative_folder_starts_at_the_settings_file(cli, configure, home, project, add_skill):
    add_skill(home / "router/more/mine")
    add_skill(project / "more/theirs")
    configure('folders = "more"')
    assert [skill["name"] for skill in cli("skills", "--json")["skills"]] == ["mine"]


def test_config_changes_one_setting_and_keeps_the_comments(cli, configure, project):
    path = configure("# mine\ntypo = 1\n[chat]\nbase_url = 'http://localhost:1'  # local\n")
    cli("config", "typo", "--unset")
    for words in ("mode on", "fits 55", "context true", "exclude a b", "folders x", "chat.model 3"):
        cli("config", *words.split())
    cli("config", "mode", "--unset")
    shown = cli("config", "--json")
    assert (shown["mode"], shown["fits"], shown["context"]) == ("auto", 0.55, True)
    assert (shown["exclude"], shown["folders"]) == (["a", "b"], [str(project / "x")])
    assert cli("config", "chat.model") == 'chat.model = "3"\n'
    assert re.findall(r"# \w+", path.read_text()) == ["# mine", "# local"]


@pytest.mark.parametrize("words", ["mode loud", "nope 1", "nope", "nope --unset", "mode.x 1"])
def test_config_refuses_a_mistake(cli, home, words):
    assert re.search("must be|not a setting", cli("config", *words.split(), status=1))
    assert not (home / "router").exists()


@pytest.mark.parametrize(("page", "names"), [("settings.md", SPEC), ("reasons.md", Reason)])
def test_the_docs_cover_every_name(page, names):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert [name for name in names if not re.search(rf"`\[?{name}\]?`", text)] == []


def test_install_warns_of_a_hook_that_cannot_run(cli, home, write):
    write(home / ".claude/settings.json", {"disableAllHooks": True})
    assert "Warning: the hook is installed, but disableAllHooks" in cli("install", "claude")


def test_status_shows_the_hook_of_the_host_that_was_asked_about(cli):
    assert re.search("codex hook +not installed", cli("status", "--host", "codex"))


def test_every_reason_has_a_meaning_of_its_own():
    assert len({reason.meaning for reason in Reason}) == len(Reason)
