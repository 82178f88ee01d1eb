"""Each host's roster is what its model can load. Claude Code's rules are its documented ones."""

import os
import sys

import pytest

from skill_router import Router
from skill_router._hosts import claude
from typesafe_client import SettingsError

pytestmark = pytest.mark.usefixtures("project")
PROMPT = "merge these PDF files"


def found(host, **options):
    return {skill.name: skill.path for skill in Router(host=host, **options).roster().skills}


def whys(host):
    return " ".join(file.why for file in Router(host=host).roster().left_out)


@pytest.mark.parametrize(
    ("host", "variable", "within", "loads"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "", 'call the Skill tool with "pdf-tools"'),
        ("codex", "CODEX_HOME", "", f'{os.sep}pdf-tools{os.sep}SKILL.md"'),
        ("gemini", "GEMINI_CLI_HOME", ".gemini", 'call activate_skill with the name "pdf-tools"'),
        ("hermes", "HERMES_HOME", "", 'call skill_view(name="pdf-tools")'),
    ],
)
def test_a_hosts_home_moves_with_its_variable_and_the_hint_says_how_to_load(
    host, variable, within, loads, skills, tmp_path, monkeypatch
):
    (tmp_path / within).mkdir(exist_ok=True)
    skills.rename(tmp_path / within / "skills")
    assert found(host) == {}
    monkeypatch.setenv(variable, str(tmp_path))
    hint = Router(host=host).route(PROMPT).hint
    assert loads in hint
    assert "Ignore this line if it does not fit" in hint
    assert "\n" not in hint


def test_an_extra_folders_skill_is_loaded_by_its_path(skills):
    hint = Router(host="gemini", folders=[str(skills)]).route(PROMPT).hint
    assert f'read the file "{skills / "pdf-tools" / "SKILL.md"}"' in hint


def test_with_no_host_the_roster_is_every_hosts(home, add_skill):
    add_skill(home / ".claude/skills/both", front="disable-model-invocation: true")
    add_skill(home / ".hermes/skills/both")
    add_skill(home / ".agents/skills/shared")
    assert list(found(None)) == ["both", "shared"]


def test_an_unknown_host_is_refused():
    with pytest.raises(SettingsError, match="there are: claude, codex"):
        Router(host="cursor")


@pytest.mark.parametrize(
    ("host", "file"),
    [("claude", "settings.json"), ("codex", "config.toml"), ("hermes", "config.yaml")],
)
def test_a_hosts_broken_settings_cost_no_skill(host, file, home, add_skill, write):
    add_skill(home / f".{host}/skills/kept")
    write(home / f".{host}" / file, "{[ broken")
    assert list(found(host)) == ["kept"]


class TestClaude:
    def test_the_name_is_the_folders(self, home, add_skill):
        add_skill(home / ".claude/skills/folder", name="Label")
        assert list(found("claude")) == ["folder"]

    def test_enterprise_beats_personal_beats_project(self, home, project, add_skill, monkeypatch):
        monkeypatch.setattr(claude, "MANAGED", str(home / "managed"))
        for place in (project, home, home / "managed"):
            strongest = add_skill(place / ".claude/skills/same")
            assert found("claude") == {"same": str(strongest)}

    def test_projects_are_searched_up_to_the_repositorys_root(self, home, add_skill):
        (home / "above/repo/.git").mkdir(parents=True)
        for place in ("above", "above/repo", "above/repo/sub", "above/repo/other"):
            add_skill(home / place / ".claude/skills" / os.path.basename(place))
        assert list(found("claude", cwd=home / "above/repo/sub")) == ["repo", "sub"]

    def test_commands_count_and_lose_to_skills(self, home, project, add_skill, write):
        write(project / ".claude/commands/git/tidy.md", "Tidy the branches.")
        write(home / ".claude/commands/same.md", "A command.")
        skill = add_skill(project / ".claude/skills/same")
        assert list(found("claude")) == ["git:tidy", "same"]
        assert found("claude")["same"] == str(skill)

    @pytest.mark.parametrize(
        ("front", "settings", "why"),
        [
            ("disable-model-invocation: true", {}, "disable-model-invocation"),
            ("disable-model-invocation: Yes", {}, "disable-model-invocation"),
            ("disable-model-invocation: on\nhint: [a] [b]", {}, "disable-model-invocation"),
            ("paths: ['*.py']", {}, "paths"),
            ("", {"skillOverrides": {"x": "off"}}, "skillOverrides"),
            ("", {"skillOverrides": {"x": "user-invocable-only"}}, "skillOverrides"),
            ("", {"permissions": {"deny": ["Skill(x)"]}}, "Skill(x)"),
            ("", {"permissions": {"deny": ["Skill(x *)"]}}, "Skill(x *)"),
            ("", {"permissions": {"deny": ["Skill"]}}, "deny"),
        ],
    )
    def test_what_the_model_cannot_invoke_is_left_out_and_still_hides_a_weaker_skill(
        self, home, project, add_skill, write, front, settings, why
    ):
        add_skill(home / ".claude/skills/x", front=front)
        add_skill(project / ".claude/skills/x")
        write(project / ".claude/settings.local.json", settings)
        assert found("claude") == {}
        assert why in whys("claude")

    def test_other_switches_leave_a_skill_in(self, home, project, add_skill, write):
        front = "user-invocable: false\ndisable-model-invocation: false"
        add_skill(home / ".claude/skills/x", front=front)
        denied = {"deny": ["Skill(xy)", "Bash"]}
        write(home / ".claude/settings.json", {"skillOverrides": {"x": "off"}})
        assert found("claude") == {}
        settings = {"skillOverrides": {"x": "on"}, "permissions": denied}
        write(project / ".claude/settings.json", settings)
        assert list(found("claude")) == ["x"]

    def test_a_skill_in_a_category_is_not_loaded(self, home, add_skill):
        add_skill(home / ".claude/skills/category/x")
        assert found("claude") == {}
        assert "not directly in the skills folder" in whys("claude")

    def test_only_enabled_plugins_of_this_project_count(self, home, project, add_skill, write):
        scopes = {"on": None, "off": None, "here": str(project), "elsewhere": str(home / "other")}
        installs = {}
        for plugin, path in scopes.items():
            folder = home / ".claude/plugins/cache/market" / plugin / "2"
            add_skill(folder / "skills/folder", name="named")
            add_skill(folder.with_name("1") / "skills/old")
            installs[f"{plugin}@market"] = [{"installPath": str(folder), "projectPath": path}]
        write(home / ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": installs})
        enabled = {key: key != "off@market" for key in installs}
        write(home / ".claude/settings.json", {"enabledPlugins": enabled})
        assert list(found("claude")) == ["here:named", "on:named"]


class TestCodex:
    def test_its_folders(self, home, project, add_skill):
        add_skill(project / ".agents/skills/a")
        add_skill(project / ".codex/skills/category/b")
        add_skill(home / ".agents/skills/c")
        add_skill(home / ".codex/skills/.system/d")
        add_skill(home / ".codex/skills/.trash/e")
        add_skill(home / ".codex/skills/1/2/3/4/5/6/too-deep")
        add_skill(home / ".codex/skills/long", name="x" * 65)
        assert list(found("codex", cwd=project / "sub")) == ["a", "b", "c", "d"]

    def test_a_skill_is_switched_off_by_name_path_or_policy(self, home, add_skill, write):
        add_skill(home / ".codex/skills/named")
        off, on = add_skill(home / ".agents/skills/twin"), add_skill(home / ".codex/skills/twin")
        add_skill(home / ".codex/skills/explicit")
        assert len(found("codex")) == 3
        rules = [
            f"[[skills.config]]\n{k}\nenabled = false\n" for k in ("name='named'", f"path='{off}'")
        ]
        write(home / ".codex/config.toml", "".join(rules))
        assert list(found("codex")) == ["explicit", "twin"]
        policy = "policy:\n  allow_implicit_invocation: false\n"
        write(home / ".codex/skills/explicit/agents/openai.yaml", policy)
        assert found("codex") == {"twin": str(on)}

    def test_a_byte_order_mark_is_named_as_the_cause(self, home, write):
        write(home / ".codex/skills/x/SKILL.md", "\ufeff---\nname: x\ndescription: d\n---\n")
        assert whys("codex") == "it starts with a byte order mark, so Codex skips it"

    def test_an_enabled_plugins_newest_version_counts(self, home, add_skill, write):
        for place in ("on/1.9.0/skills/old", "on/1.10.0/skills/new", "off/1/skills/x"):
            add_skill(home / ".codex/plugins/cache/market" / place)
        config = '[plugins."on@market"]\nenabled = true\n[plugins."off@market"]\nenabled = false\n'
        write(home / ".codex/config.toml", config)
        assert list(found("codex")) == ["on:new"]


class TestGemini:
    def test_precedence(self, home, project, add_skill, write):
        extension = home / ".gemini/extensions/kit"
        write(extension / "gemini-extension.json", {"name": "kit"})
        user, workspace = ([at / ".gemini", at / ".agents"] for at in (home, project))
        for place in (extension, *user, *workspace):
            strongest = add_skill(place / "skills/same")
            assert found("gemini") == {"same": str(strongest)}

    def test_parent_folders_are_not_searched(self, project, add_skill):
        add_skill(project / ".gemini/skills/x")
        assert found("gemini", cwd=project / "sub") == {}

    def test_disabled_lists_add_up_whatever_the_case(self, home, project, add_skill, write):
        for name in "abc":
            add_skill(home / ".gemini/skills" / name)
        write(home / ".gemini/settings.json", '\ufeff{"skills": /* x */ {"disabled": ["A"]}} // y')
        write(project / ".gemini/settings.json", {"skills": {"disabled": ["b"]}})
        assert list(found("gemini")) == ["c"]

    def test_a_distrusted_workspace_adds_nothing(self, home, project, add_skill, write):
        add_skill(project / ".gemini/skills/x")
        levels = {str(home): "TRUST_FOLDER", str(project): "DO_NOT_TRUST"}
        write(home / ".gemini/trustedFolders.json", levels)
        assert found("gemini") == {}

    def test_a_linked_extension_is_off_where_it_is_disabled(self, home, project, add_skill, write):
        add_skill(home / "source/skills/x")
        write(home / "source/gemini-extension.json", {"name": "kit"})
        link = {"type": "link", "source": str(home / "source")}
        write(home / ".gemini/extensions/kit/.gemini-extension-install.json", link)
        switches = {"kit": {"overrides": [f"!/{project.as_posix().lstrip('/')}/*"]}}
        write(home / ".gemini/extensions/extension-enablement.json", switches)
        assert (list(found("gemini", cwd=home)), found("gemini")) == (["x"], {})

    def test_a_skill_needs_a_name(self, home, write):
        write(home / ".gemini/skills/x/SKILL.md", "---\ndescription: d\n---\n")
        assert whys("gemini") == "it has no name, so Gemini CLI skips it"


class TestHermes:
    def test_its_folders(self, home, project, add_skill, write, monkeypatch):
        monkeypatch.setenv("TEAM", str(home / "team"))
        write(home / ".hermes/config.yaml", "skills:\n  external_dirs: ['${TEAM}', ~/mine]\n")
        for place in (".hermes/skills/x/y/a", "team/b", "mine/c", ".hermes/skills/.archive/no"):
            add_skill(home / place)
        add_skill(project / ".agents/skills/no")
        assert list(found("hermes")) == ["a", "b", "c"]

    def test_disabled_everywhere_or_on_one_platform(self, home, add_skill, write):
        for name in "abc":
            add_skill(home / ".hermes/skills" / name)
        config = "skills:\n  disabled: a\n  platform_disabled:\n    telegram: [b]\n"
        write(home / ".hermes/config.yaml", config)
        assert list(found("hermes")) == ["b", "c"]
        assert list(found("hermes", platform="telegram")) == ["c"]

    @pytest.mark.parametrize(
        ("front", "is_in"),
        [
            ("platforms: [Linux, macos, windows]", True),
            (f"platforms: {'linux' if sys.platform == 'darwin' else 'macos'}", False),
            ("environments: [kanban]", False),
            ("metadata: {hermes: {requires_toolsets: [terminal]}}", True),
            ("metadata: {hermes: {requires_toolsets: [memory]}}", False),
            ("metadata: {hermes: {requires_tools: [ha_call_service]}}", False),
            ("metadata: {hermes: {fallback_for_toolsets: [web]}}", False),
        ],
    )
    def test_conditions(self, home, add_skill, write, front, is_in):
        write(home / ".hermes/config.yaml", "agent:\n  disabled_toolsets: [memory]\n")
        add_skill(home / ".hermes/skills/x", front=front)
        assert bool(found("hermes")) is is_in

    def test_a_shared_name_goes_by_its_category(self, home, add_skill):
        add_skill(home / ".hermes/skills/home/notes")
        add_skill(home / ".hermes/skills/work/notes")
        assert list(found("hermes")) == ["home/notes", "work/notes"]

    def test_it_alone_skips_a_skill_named_venv(self, home, add_skill):
        for host in ("hermes", "codex"):
            add_skill(home / f".{host}/skills/venv")
            add_skill(home / f".{host}/skills/tools/venv/lib/vendored")
        assert (list(found("hermes")), list(found("codex"))) == ([], ["venv"])
        assert "named venv" in whys("hermes")

    def test_a_key_in_its_settings_is_not_cached(self, home, add_skill, write):
        add_skill(home / ".hermes/skills/x")
        write(home / ".hermes/config.yaml", "model: {api_key: planted}\n")
        assert found("hermes")
        assert not any(b"planted" in f.read_bytes() for f in (home / "router/rosters").iterdir())
