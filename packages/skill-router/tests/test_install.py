"""`install` and `uninstall` change nothing but our own entry."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import json5
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skill_router._documents import blank_comments
from skill_router._examples import Row, save_examples
from skill_router._hosts import HOSTS
from skill_router._hosts import install as _install

posix = pytest.mark.skipif(os.name == "nt", reason="POSIX shells and files")
THEIRS = {"hooks": [{"type": "command", "command": "lint"}]}


def path_of(host):
    return _install.hook_path(HOSTS[host])


def entries(host):
    text = path_of(host).read_text(encoding="utf-8-sig")
    content = yaml.safe_load(text) if host == "hermes" else json.loads(blank_comments(text))
    return content["hooks"][HOSTS[host].event]


def our_hook(host):
    entry = entries(host)[-1]
    return entry if host == "hermes" else entry["hooks"][0]


@pytest.mark.parametrize(
    ("host", "file", "timeout"),
    [
        ("claude", ".claude/settings.json", 10),
        ("codex", ".codex/hooks.json", 10),
        ("gemini", ".gemini/settings.json", 10_000),
        ("hermes", ".hermes/config.yaml", 10),
        ("qwen", ".qwen/settings.json", 10),
    ],
)
def test_install_and_uninstall_can_be_repeated(cli, home, host, file, timeout):
    assert "is not in" in cli("uninstall", host)
    assert "skill-router-hook" in cli("install", host, "--dry-run")
    assert not (home / file).parent.exists()

    assert HOSTS[host].approval in cli("install", host)
    written = (home / file).read_bytes()
    assert our_hook(host)["timeout"] == timeout
    assert cli("status", "--json")["hooks"][host] == "installed"
    assert "already" in cli("install", host)
    cli("uninstall", host, "--dry-run")
    assert (home / file).read_bytes() == written

    assert "Removed" in cli("uninstall", host)
    assert (home / file).read_text().strip() in ("", "{}")
    assert "is not in" in cli("uninstall", host)


@posix
@pytest.mark.parametrize("host", [name for name, host in HOSTS.items() if host.event])
def test_the_command_runs_from_any_path_and_exits_0_once_it_is_gone(
    cli, tmp_path, write, monkeypatch, host
):
    program = write(tmp_path / "it's $HOME `é` #1" / "skill-router-hook", '#!/bin/sh\necho "$1"')
    program.chmod(0o755)
    monkeypatch.setattr(_install, "hook_program", lambda: str(program))
    cli("install", host)
    command = our_hook(host)["command"]
    words = shlex.split(command) if host == "hermes" else ["/bin/sh", "-c", command]
    assert subprocess.run(words, capture_output=True, text=True).stdout.split() == [host]
    program.unlink()
    done = subprocess.run(words, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "Removed" in cli("uninstall", host)


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("claude", "{}"),
        ("claude", '{"a":1.10,"url":"http://x/*y*/"}'),
        ("claude", '\ufeff{\r\n    "name": "é \\ud83d\\ude00 \u2028"\r\n}\r\n'),
        ("claude", json.dumps({"hooks": {"Stop": [THEIRS]}, "z": []}, indent="\t")),
        ("codex", json.dumps({"hooks": {"UserPromptSubmit": [THEIRS]}}, indent=2)),
        ("gemini", '// top\n{\n  /* why */\n  "a": [1, 2] // about a\n}\n// end'),
        ("hermes", "# top\nmodel:\n  default: x  # why\n\n# the end\n"),
        ("hermes", "\ufeff---\r\nsoul: |\r\n  é text\r\non: 007\r\n"),
        ("hermes", "a: &a [1]\nb: *a\n"),
        ("hermes", "hooks:\n    other:\n    -   command: x\n\n# about z\nz: 1\n"),
        ("hermes", "hooks:\n  pre_llm_call:\n    - command: x  # mine\n# about z\nz: 1\n"),
        ("hermes", "hooks:\n  pre_llm_call:\n  - command: |\n      x\nz: 1\n"),
        ("hermes", "hooks: {pre_llm_call: [{command: x}]}  # flow\n"),
        ("hermes", "soul: |+\n  text\n\n"),
    ],
)
def test_uninstall_gives_back_the_very_file(cli, write, host, text):
    path = write(path_of(host), text)
    cli("install", host)
    assert "skill-router-hook" in our_hook(host)["command"]
    remaining = iter(path.read_bytes().decode())
    assert all(character in remaining for character in text)
    assert path.read_bytes().count(b"\r") == path.read_bytes().count(b"\n") * ("\r" in text)
    cli("uninstall", host)
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("claude", ""),
        ("qwen", '{"hooks": null} // kept'),
        ("gemini", '{"hooks": {"BeforeAgent": [ // kept\n]}}'),
        ("gemini", "// kept"),
        ("hermes", "# kept"),
        ("hermes", "model: x  # kept"),
        ("hermes", "hooks: {}  # kept\nz: 1\n"),
        ("hermes", "hooks:  # kept\nz: 1\n"),
        ("hermes", "hooks:\n  pre_llm_call: []  # kept\n"),
        ("hermes", "{} # kept"),
    ],
)
def test_an_empty_place_is_filled(cli, write, host, text):
    path = write(path_of(host), text)
    cli("install", host)
    assert len(entries(host)) == 1
    assert ("kept" in path.read_text()) == ("kept" in text)
    assert "Removed" in cli("uninstall", host)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(VALUES, VALUES, st.sampled_from([None, 2, 4]), st.booleans())
@pytest.mark.parametrize("name", ["claude", "hermes"])
def test_any_other_content_is_kept(write, name, before, within, indent, plain):
    content = {"a": before, "hooks": {"other": within}, "z": before}
    if name == "hermes":
        text = yaml.safe_dump(content, indent=indent, default_flow_style=plain)
    else:
        text = json.dumps(content, indent=indent, ensure_ascii=plain)
    path = write(path_of(name), text)
    [edit] = _install.plan_install(HOSTS[name], 4)
    edit.apply()
    assert len(entries(name)) == 1
    [edit] = _install.plan_uninstall(HOSTS[name])
    edit.apply()
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("lead", ["tee -a log | ", "SKILL_ROUTER_HOME=/srv /opt/"])
def test_a_command_of_the_users_own_is_left_alone(cli, write, lead):
    hook = {"type": "command", "command": f"{lead}skill-router-hook claude"}
    path = write(path_of("claude"), {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    assert "already in" in cli("install", "claude")
    assert "your own" in cli("uninstall", "claude", status=1)
    assert (our_hook("claude"), path.exists()) == (hook, True)


def test_status_says_what_keeps_an_installed_hook_from_working(cli, write):
    write(path_of("claude"), {"disableAllHooks": True})
    for host in ("claude", "codex", "gemini"):
        cli("install", host)
    write(
        path_of("codex"),
        path_of("codex").read_text().replace("/skill-router-h", "/x/skill-router-h"),
    )
    assert cli("status", "--json")["hooks"] == {
        "claude": "installed, but disableAllHooks is true",
        "codex": "installed with another path or timeout: run `skill-router install codex`",
        "gemini": "installed",
        **dict.fromkeys(list(HOSTS)[3:], "not installed"),
    }


def test_an_older_install_is_replaced_and_its_neighbours_kept(cli, write):
    old = {"type": "command", "command": "/old/bin/skill-router-hook claude"}
    groups = [{"matcher": "", "hooks": [old]}, {"hooks": [old, *THEIRS["hooks"]]}]
    write(path_of("claude"), json.dumps({"hooks": {"UserPromptSubmit": groups}}, indent=2))
    cli("install", "claude")
    assert entries("claude")[:-1] == [THEIRS]
    assert _install.hook_program() in our_hook("claude")["command"].replace("/", os.sep)


@posix
def test_geminis_command_from_version_0_1_is_replaced(cli, write):
    old = {"type": "command", "command": "/old/skill-router-hook gemini 2>/dev/null || true"}
    write(path_of("gemini"), {"hooks": {"BeforeAgent": [{"hooks": [old]}]}})
    assert "skill-router install gemini" in cli("status", "--json")["hooks"]["gemini"]
    cli("install", "gemini")
    assert (len(entries("gemini")), "reply=$(" in our_hook("gemini")["command"]) == (1, True)


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("host", "text", "why"),
    [
        ("claude", '{"a": 1,}', "not valid JSON"),
        ("claude", "{} // Claude Code would ignore the file", "not valid JSON"),
        ("openclaw", "{a: 'planted' b}", "not valid JSON"),
        ("claude", "[]", "does not hold a table"),
        ("codex", "{}".encode("utf-16"), "not UTF-8"),
        ("hermes", "api_key: planted: x\n", "not valid YAML"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_refused(cli, write, command, host, text, why):
    path = write(Path(HOSTS[host].settings_path()), text)
    before = path.read_bytes()
    message = cli(command, host, status=1)
    assert why in message
    assert str(path) in message
    assert "planted" not in message
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("claude", '{"hooks": ["x"]}'),
        ("claude", '{"hooks": {"UserPromptSubmit": {"a": 1}}}'),
        ("hermes", "shared: &s\n  - command: x\nhooks:\n  pre_llm_call: *s\n"),
    ],
)
def test_an_edit_that_would_change_something_else_is_refused(cli, write, host, text):
    path = write(path_of(host), text)
    assert "Nothing was changed" in cli("install", host, status=1)
    assert path.read_text() == text


@posix
def test_a_linked_file_stays_linked_and_keeps_its_mode(cli, home, write):
    real = write(home / "dotfiles/settings.json", "{}")
    real.chmod(0o664)
    path_of("claude").parent.mkdir()
    path_of("claude").symlink_to(real)
    cli("install", "claude")
    assert "skill-router-hook" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("host", ["copilot", "opencode", "openclaw", "pi"])
def test_files_of_our_own_come_and_go(cli, home, configure, host):
    def files():
        return {path.name for path in Path(HOSTS[host].home()).rglob("*") if path.is_file()}

    assert "is not in" in cli("uninstall", host)
    assert "skill-router-hook" in cli("install", host, "--dry-run")
    assert not files()
    cli("install", host)
    assert "already" in cli("install", host)
    assert cli("status", "--json")["hooks"][host] == "installed"
    configure("timeout = 9")
    assert "another path or timeout" in cli("status", "--json")["hooks"][host]
    assert "Would remove" in cli("uninstall", host, "--dry-run")
    assert path_of(host).exists()
    cli("uninstall", host)
    assert files() <= {"openclaw.json"}
    assert cli("status", "--json")["hooks"][host] == "not installed"


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "// mine\n{\n  url: 'http://a/*b', // why\n  it: 'it\\'s',\n}\n",
        "{\n  plugins: {\n    allow: ['voice',],\n    entries: {voice: {enabled:true}},\n  },\n}",
        json.dumps({"plugins": {"allow": ["voice"], "entries": {"voice": {}}}}, indent=2),
    ],
)
def test_openclaw_is_told_to_let_the_plugin_run_and_loses_no_other(cli, home, write, text):
    path = write(home / ".openclaw/openclaw.json", text)
    cli("install", "openclaw")
    plugins = json5.loads(path.read_text())["plugins"]
    assert plugins["entries"]["skill-router"]["hooks"] == {"allowConversationAccess": True}
    assert plugins.get("allow") == (["voice", "skill-router"] if "allow" in text else None)
    cli("uninstall", "openclaw")
    assert path.read_text() == text


def test_hermes_gets_the_hook_in_its_active_profile(cli, home, write):
    write(home / ".hermes/active_profile", "work")
    cli("install", "hermes")
    assert "skill-router-hook" in (home / ".hermes/profiles/work/config.yaml").read_text()
    assert not (home / ".hermes/config.yaml").exists()


def test_with_no_host_each_agent_that_is_found_is_offered(cli, home, write):
    def installed():
        hooks = cli("status", "--json")["hooks"]
        return [host for host, state in hooks.items() if state == "installed"]

    assert "no agent was found" in cli("install", status=1)
    for folder in (".claude", ".codex", ".pi/agent"):
        (home / folder).mkdir(parents=True)
    said = cli("install", stdin="")
    assert "Claude Code (claude), Codex (codex), pi (pi)" in said
    assert ("--yes" in said, installed()) == (True, [])
    cli("install", stdin="n\ny\nn\n")
    assert installed() == ["codex"]
    write(home / ".claude/settings.json", "{,")
    assert "not valid JSON" in cli("install", "--yes", status=1)
    assert installed() == ["codex", "pi"]


def test_install_and_status_suggest_teaching(cli):
    assert "skill-router teach --with codex" in cli("install", "codex")
    assert "skill-router teach --with codex" in cli("status")
    save_examples([Row("pdf-tools", "join these scans")])
    assert "teach" not in cli("install", "codex")
    assert re.search("examples +1 taught", cli("status"))


@pytest.mark.parametrize(
    ("host", "program", "command"),
    [
        ("codex", r"C:\Tools\skill-router-hook.exe", "C:/Tools/skill-router-hook.exe codex"),
        (
            "claude",
            r"C:\Users\Jo O'Neil\skill-router-hook.exe",
            r"try { & 'C:\Users\Jo O''Neil\skill-router-hook.exe' claude } catch {}; exit 0",
        ),
        (
            "gemini",
            r"C:\skill-router-hook.exe",
            r"try { & 'C:\skill-router-hook.exe' gemini } catch {}; exit 0",
        ),
        ("hermes", r"C:\a b\skill-router-hook.exe", "'C:/a b/skill-router-hook.exe' hermes"),
    ],
)
def test_on_windows_the_command_suits_the_hosts_shell(
    cli, write, monkeypatch, host, program, command
):
    for module in ("base", "gemini", "hermes"):
        monkeypatch.setattr(f"skill_router._hosts.{module}.WINDOWS", True)
    monkeypatch.setattr(_install, "hook_program", lambda: program)
    released = {"command": f'"C:/old/skill-router-hook.exe" {host}'}
    write(path_of(host), {"hooks": {HOSTS[host].event: [released]}})
    cli("install", host)
    assert (len(entries(host)), our_hook(host)["command"]) == (1, command)
    assert our_hook(host).get("shell") == ("powershell" if host == "claude" else None)
    assert "Removed" in cli("uninstall", host)
