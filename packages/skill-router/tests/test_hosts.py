"""Each host's roster is what its model can load. tests-integration/hosts asks the real ones."""

import os
import sys
from pathlib import Path

import pytest

from skill_router import Reason, Router
from skill_router._hosts import HOSTS, claude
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
        ("copilot", "COPILOT_HOME", "", 'call the skill tool with "pdf-tools"'),
        ("opencode", "XDG_CONFIG_HOME", "opencode", 'skill tool with the name "pdf-tools"'),
        ("openclaw", "OPENCLAW_STATE_DIR", "", f'{os.sep}pdf-tools{os.sep}SKILL.md"'),
        ("pi", "PI_CODING_AGENT_DIR", "", f'{os.sep}pdf-tools{os.sep}SKILL.md"'),
        ("qwen", "QWEN_HOME", "", 'call the skill tool with "pdf-tools"'),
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


def test_an_agent_that_is_not_in_use_brings_back_no_disabled_skill(home, project, add_skill):
    add_skill(project / ".claude/skills/manual", front="disable-model-invocation: true")
    assert found(None) == {}
    (home / ".config/opencode").mkdir(parents=True)
    assert list(found(None)) == ["manual"]


def test_an_unknown_host_is_refused():
    with pytest.raises(SettingsError, match="there are: claude, codex"):
        Router(host="cursor")


# What each host was seen to do with a trailing comma or a comment in the file that disables `off`.
READS, IGNORES, STOPS = ["on"], ["off", "on"], []


@pytest.mark.parametrize(
    ("host", "file", "settings", "with_comma", "with_comment"),
    [
        ("claude", "settings.json", '"skillOverrides": {"off": "off"}', IGNORES, IGNORES),
        ("gemini", "settings.json", '"skills": {"disabled": ["off"]}', STOPS, READS),
        ("copilot", "settings.json", '"disabledSkills": ["off"]', READS, READS),
        ("opencode", "opencode.json", '"permission": {"skill": {"off": "deny"}}', READS, READS),
        ("pi", "settings.json", '"skills": ["!off"]', IGNORES, IGNORES),
        ("qwen", "settings.json", '"skills": {"disabled": ["off"]}', STOPS, READS),
        (
            "openclaw",
            "openclaw.json",
            '"skills": {"entries": {"off": {"enabled": false}}}',
            READS,
            READS,
        ),
    ],
)
def test_untidy_settings_are_taken_as_their_host_takes_them(
    host, file, settings, with_comma, with_comment, add_skill, write
):
    own = Path(HOSTS[host].home())
    add_skill(own / "skills/on")
    add_skill(own / "skills/off")
    for text, expected in {
        f"{{{settings}}}": READS,
        f"{{{settings},}}": with_comma,
        f"// why\n{{{settings}}}": with_comment,
    }.items():
        write(own / file, text)
        assert list(found(host)) == expected
        assert ("not valid JSON" in whys(host)) == (expected != READS)


@pytest.mark.parametrize(
    ("host", "file", "content", "why"),
    [
        ("codex", "config.toml", "{[ broken", "is not valid TOML"),
        ("claude", "settings.json", "{}".encode("utf-16"), "is not UTF-8"),
        ("claude", "settings.json", "{}".ljust(5 << 20), "larger than the limit"),
        ("hermes", "config.yaml", "a: " + "[" * 40 + "]" * 40, "nested too deeply"),
    ],
    ids=["stops the host", "encoding", "size", "depth"],
)
def test_settings_whose_effect_is_unknown_silence_that_host_alone_and_say_why(
    host, file, content, why, home, add_skill, write
):
    add_skill(home / f".{host}/skills/perhaps-off")
    add_skill(home / ".gemini/skills/others")
    path = write(home / f".{host}" / file, content)
    decision = Router(host=host).route(PROMPT)
    assert decision.reason is Reason.NO_SKILLS
    assert str(path) in decision.detail
    assert why in decision.detail
    assert list(found(None)) == ["others"]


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
        assert list(found("claude")) == ["here:folder", "on:folder"]

    def test_shared_settings_count_only_in_the_folder_that_it_started_in(
        self, home, project, add_skill, write, monkeypatch
    ):
        for name, file in {"a": "settings.json", "b": "settings.local.json"}.items():
            add_skill(home / ".claude/skills" / name)
            write(project / ".claude" / file, {"skillOverrides": {name: "off"}})
        assert list(found("claude", cwd=project / "sub")) == ["a"]
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
        assert found("claude", cwd=project / "sub") == {}

    def test_a_folder_with_a_skill_file_is_one_command(self, home, add_skill, write):
        add_skill(home / ".claude/commands/git/tidy", name="label")
        write(home / ".claude/commands/git/tidy/notes.md", "Not a command.")
        assert list(found("claude")) == ["git:tidy"]

    def test_a_plugin_may_lie_among_the_skills(self, home, add_skill, write):
        write(home / ".claude/skills/folder/.claude-plugin/plugin.json", {"name": "kit"})
        add_skill(home / ".claude/skills/folder/skills/a")
        assert list(found("claude")) == ["kit:a"]


class TestClaudePlugins:
    @pytest.fixture
    def plugin(self, home, write):
        """Install kit@shop, and return its folder."""

        def plugin(manifest=None, **install):
            folder = home / ".claude/plugins/cache/shop/kit/1"
            installs = {"kit@shop": [{"installPath": str(folder), **install}]}
            write(home / ".claude/plugins/installed_plugins.json", {"plugins": installs})
            write(home / ".claude/settings.json", {"enabledPlugins": {"kit@shop": True}})
            if manifest:
                write(folder / ".claude-plugin/plugin.json", manifest)
            return folder

        return plugin

    def test_the_manifest_adds_folders_and_gives_the_prefix(self, plugin, add_skill):
        folder = plugin({"name": "own", "skills": ["./skills/office/a", "./more/", "../outside"]})
        for place in ("skills/office/a", "skills/office/no", "more/b", "skills/c d", "../outside"):
            add_skill(folder / place)
        assert list(found("claude")) == ["own:a", "own:b", "own:c-d"]

    @pytest.mark.parametrize(
        ("source", "names"), [("./", ["kit:a"]), ("./kit", ["kit:a", "kit:b"])]
    )
    def test_plugins_that_share_a_root_have_only_what_they_name(
        self, plugin, add_skill, source, names
    ):
        folder = plugin(entryDeclarations={"skills": ["./skills/a"], "relativeSource": source})
        add_skill(folder / "skills/a")
        add_skill(folder / "skills/b")
        assert list(found("claude")) == names

    def test_a_skill_at_the_root_counts_when_there_are_no_others(self, plugin, add_skill):
        add_skill(plugin(), name="root")
        assert list(found("claude")) == ["kit:root"]
        add_skill(plugin() / "skills/a")
        assert list(found("claude")) == ["kit:a"]

    def test_a_command_is_listed_only_with_a_description(self, plugin, write):
        write(plugin() / "commands/bare.md", "Do it.")
        write(plugin() / "commands/described.md", "---\ndescription: Does it.\n---\n")
        assert list(found("claude")) == ["kit:described"]

    def test_a_local_marketplace_is_read_live(self, home, plugin, add_skill, write):
        add_skill(plugin() / "skills/cached")
        add_skill(home / "shop/kit/skills/live")
        entries = {"plugins": [{"name": "kit", "source": "./kit"}]}
        write(home / "shop/.claude-plugin/marketplace.json", entries)
        known = {"source": {"source": "directory"}, "installLocation": str(home / "shop")}
        write(home / ".claude/plugins/known_marketplaces.json", {"shop": known})
        assert list(found("claude")) == ["kit:live"]

    def test_a_broken_manifest_costs_its_plugin(self, plugin, add_skill):
        add_skill(plugin("{,") / "skills/a")
        assert (found("claude"), "plugin.json" in whys("claude")) == ({}, True)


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

    def test_a_plugins_manifest_names_its_folders_and_a_local_version_wins(
        self, home, add_skill, write
    ):
        plugin = home / ".codex/plugins/cache/market/kit"
        for place in ("9/skills/numbered", "local/skills/default", "local/more/chosen"):
            add_skill(plugin / place)
        write(plugin / "local/.codex-plugin/plugin.json", {"name": "kit", "skills": "./more/"})
        write(home / ".codex/config.toml", '[plugins."kit@market"]\nenabled = true\n')
        assert list(found("codex")) == ["kit:chosen"]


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

    def test_a_trusted_projects_skills_come_first(self, home, project, add_skill, write):
        ours = add_skill(project / ".hermes/skills/same")
        for place in (project / ".agents/skills/a", home / ".hermes/skills/same", home / "made/b"):
            add_skill(place)
        config = f"skills:\n  create_dir: ~/made\n  trusted_project_dirs: ['{project}']\n"
        write(home / ".hermes/config.yaml", config)
        assert list(found("hermes", cwd=project / "sub")) == ["a", "b", "same"]
        assert found("hermes")["same"] == str(ours)
        write(home / ".hermes/config.yaml", config + "  project_discovery: false\n")
        assert list(found("hermes")) == ["b", "same"]

    def test_the_active_profile_has_its_own_skills(self, home, add_skill, write):
        add_skill(home / ".hermes/skills/default")
        add_skill(home / ".hermes/profiles/work/skills/working")
        router = Router(host="hermes")
        assert [skill.name for skill in router.roster().skills] == ["default"]
        write(home / ".hermes/active_profile", "work\n")
        assert [skill.name for skill in router.roster().skills] == ["working"]

    def test_aliases_and_merges_bring_no_disabled_skill_back(self, home, add_skill, write):
        add_skill(home / ".hermes/skills/a")
        add_skill(home / ".hermes/skills/b")
        aliases = ", ".join(["*off"] * 500)
        config = f"off: &off {{disabled: [a]}}\nmore: [{aliases}]\nskills:\n  <<: *off\n"
        write(home / ".hermes/config.yaml", config)
        assert list(found("hermes")) == ["b"]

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
        assert b"planted" not in (home / "router/cache.sqlite3").read_bytes()


class TestCopilot:
    def test_its_folders(self, home, project, add_skill, write):
        for place in (".github/skills/x/a", ".claude/skills/b", "../.agents/skills/c", "../own/d"):
            add_skill(project / place)
        add_skill(home / ".claude/skills/not-at-home")
        add_skill(home / "kit/more/e", name="with space")
        write(home / "kit/plugin.json", {"skills": ["./more"]})
        plugins = [{"name": "kit", "cache_path": str(home / "kit"), "enabled": True}]
        write(home / ".copilot/config.json", {"installedPlugins": plugins})
        write(home / ".copilot/settings.json", {"skillDirectories": [str(home / "own")]})
        assert list(found("copilot", cwd=project / "sub")) == ["a", "b", "c", "d", "with-space"]

    def test_it_wants_valid_yaml(self, home, add_skill):
        add_skill(home / ".copilot/skills/x", "Use when: it rains")
        assert whys("copilot") == "its front matter is not valid YAML, so Copilot CLI skips it"


class TestOpenCode:
    def test_its_folders(self, home, project, add_skill, write, monkeypatch):
        add_skill(project / ".opencode/skill/a", "Use when: it rains")
        add_skill(project / ".opencode/skills/broken", front="hint: [a] [b]")
        add_skill(project / "more/b")
        add_skill(home / ".claude/skills/c")
        write(project / "opencode.jsonc", {"skills": {"paths": ["more"]}})
        assert list(found("opencode")) == ["a", "b", "c"]
        monkeypatch.setenv("OPENCODE_DISABLE_CLAUDE_CODE", "1")
        assert list(found("opencode")) == ["a", "b"]

    @pytest.mark.parametrize(
        ("config", "names"),
        [
            ({"permission": {"skill": {"*": "deny", "a*": "ask"}}}, ["a"]),
            ({"permission": {"*": "deny", "skill": "allow"}}, ["a", "b"]),
            ({"permission": "deny"}, []),
            ({"tools": {"skill": False}}, []),
        ],
    )
    def test_the_last_permission_that_matches_holds(self, project, add_skill, write, config, names):
        add_skill(project / ".opencode/skills/a")
        add_skill(project / ".opencode/skills/b")
        write(project / "opencode.json", config)
        assert list(found("opencode")) == names


class TestOpenClaw:
    @pytest.mark.parametrize(
        ("gate", "is_in"),
        [
            ("{os: [plan9]}", False),
            ("{requires: {bins: [skill-router, no-such]}}", False),
            ("{requires: {anyBins: [skill-router, no-such]}}", True),
            ("{requires: {bins: [no-such]}, always: true}", True),
            ("{requires: {env: [SET_KEY, GIVEN]}}", True),
            ("{requires: {env: [UNSET]}}", False),
            ("{requires: {env: [UNSET]}, primaryEnv: UNSET}", True),
            ("{requires: {config: [browser.enabled, channels.slack]}}", True),
            ("{requires: {config: [channels.discord]}}", False),
            ("{skillKey: other}", False),
        ],
    )
    def test_gates(self, home, add_skill, write, monkeypatch, gate, is_in):
        monkeypatch.setenv("SET_KEY", "planted")
        add_skill(home / ".openclaw/skills/x", front=f"metadata: {{openclaw: {gate}}}")
        entries = "x: {apiKey: 'planted', env: {GIVEN: 'http://a'}}, other: {enabled: false},"
        write(home / ".openclaw/skills.json5", f"{{entries: {{{entries}}}}}")
        config = "{channels: {slack: {}}, skills: {$include: './skills.json5'}}"
        write(home / ".openclaw/openclaw.json", config)
        assert bool(found("openclaw")) is is_in
        assert b"planted" not in (home / "router/cache.sqlite3").read_bytes()

    @pytest.mark.parametrize(
        "agents",
        [{"entries": {"docs": {"skills": ["c"]}}}, {"list": [{"id": "docs", "skills": ["c"]}]}],
    )
    def test_each_agent_has_its_workspace_and_its_allowlist(self, home, add_skill, write, agents):
        for place in (".openclaw/workspace/skills/a", "project/skills/b", "project/skills/c"):
            add_skill(home / place)
        write(home / ".openclaw/openclaw.json", {"agents": agents})
        assert list(found("openclaw")) == ["a"]
        assert list(found("openclaw", platform="docs")) == ["c"]

    def test_a_file_that_includes_itself_is_named(self, home, write):
        write(home / ".openclaw/openclaw.json", {"$include": "openclaw.json"})
        assert "included more than 10 deep" in whys("openclaw")


class TestPi:
    def test_its_folders_and_rules(self, home, project, add_skill, write):
        write(home / ".pi/agent/skills/loose.md", "---\nname: loose\ndescription: d\n---\n")
        for place in ("project/.pi/skills/a", "more/b", "more/b/inner", "more/x1", "more/x2"):
            add_skill(home / place)
        rules = ["~/more", "!x*", f"+{(home / 'more/x2').as_posix()}"]
        write(home / ".pi/agent/settings.json", {"skills": rules})
        assert list(found("pi")) == ["a", "b", "loose", "x2"]


class TestQwen:
    def test_its_folders_and_switches(self, home, project, add_skill, write):
        for place in ("skills/a", "skills/b", "skills/c", "extensions/folder/skills/d"):
            add_skill(home / ".qwen" / place)
        add_skill(project / ".agents/skills/e")
        write(home / ".qwen/extensions/folder/qwen-extension.json", {"name": "kit"})
        write(home / ".qwen/settings.json", {"skills": {"defaultDisabled": ["A", "b"]}})
        assert list(found("qwen")) == ["c", "e", "kit:d"]
        switches = {"enabled": ["a"], "disabled": ["d"], "disabledLevels": ["project"]}
        write(project / ".qwen/settings.json", {"skills": switches})
        assert list(found("qwen")) == ["a", "c"]

    def test_the_bundled_skills_are_found_from_its_command(
        self, home, add_skill, write, monkeypatch
    ):
        add_skill(home / "npm/node_modules/@qwen-code/qwen-code/bundled/review")
        write(home / "npm" / ("qwen.cmd" if os.name == "nt" else "qwen"), "").chmod(0o755)
        assert found("qwen") == {}
        monkeypatch.setenv("PATH", str(home / "npm"))
        assert list(found("qwen")) == ["review"]
