"""How to run one turn of each real agent against the fake model. A new host is a class here."""

import html
import json
import os
import re
import subprocess


def write(path, content):
    """Write text or JSON, making the folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


class Agent:
    """An agent with a home and a project of its own."""

    name = ""
    command = ()  # runs one turn, with the prompt after it
    own_folder = ".{name}"  # in the home
    settings_file = "settings.json"  # in its own folder
    resuming = ("--continue",)  # the options that go on with the last conversation
    built_in = frozenset()  # the skills that it lists and that have no folder
    # Where its list of skills starts and ends, and how each name stands in it.
    listing = r"<available_skills>\n(.*?)</available_skills>"
    entry = r"<name>\s*(.*?)\s*</name>"

    def __init__(self, folder, hosts_bin, model):
        self.model = model
        self.home, self.project = folder / "home", folder / "home/project"
        self.own = self.home / self.own_folder.format(name=self.name)
        self.own.mkdir(parents=True)
        self.project.mkdir()
        path = f"{hosts_bin}{os.pathsep}{os.environ['PATH']}"
        self.env = {"HOME": str(self.home), "LANG": "C.UTF-8", "PATH": path}
        # Shared by the tests, so that Node compiles each agent once.
        self.env["NODE_COMPILE_CACHE"] = os.path.expanduser("~/node-cache")
        self.run("git", "init", "--quiet")
        self.set_up()

    def run(self, *command):
        """What a command that must succeed prints."""
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, prompt, *options):
        """Run one turn, and return what the agent printed."""
        self.model.requests.clear()
        return self.run(*self.command, prompt, *options)

    def ask_again(self, prompt):
        """Run the next turn of the last conversation."""
        return self.ask(prompt, *self.resuming)

    def listed(self):
        """The names of the skills that the agent showed its model in the last turn."""
        listing = "\n".join(re.findall(self.listing, self.model.text, re.DOTALL))
        return set(map(html.unescape, re.findall(self.entry, listing, re.MULTILINE)))

    def roster(self):
        """The names of the skills that skill-router finds for it."""
        roster = json.loads(self.run("skill-router", "skills", "--host", self.name, "--json"))
        return {skill["name"] for skill in roster["skills"]}

    def loading(self, skill_file):
        """The tool call by which its model loads a skill."""
        return {"name": "skill", "arguments": {"skill": skill_file.parent.name}}

    def configure(self, **settings):
        """Add to the agent's settings, where they are JSON."""
        path = self.own / self.settings_file
        write(path, (json.loads(path.read_text()) if path.exists() else {}) | settings)


class Claude(Agent):
    name = "claude"
    command = ("claude", "--allowedTools", "Skill", "-p")
    built_in = frozenset(
        {"claude-api", "code-review", "dataviz", "fewer-permission-prompts", "init"}
        | {"keybindings-help", "loop", "plugin-authoring", "run", "security-review", "simplify"}
        | {"update-config", "workflow-authoring"}
    )
    listing = r"available for use with the Skill tool:(.*?- security-review)"
    entry = r"^- (\S+?)(?: \(.*?\))?(?:: |$)"

    def set_up(self):
        self.env |= {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def loading(self, skill_file):
        return {"name": "Skill", "arguments": {"skill": skill_file.parent.name}}

    def disable(self, skill):
        self.configure(skillOverrides={skill: "off"})


class Codex(Agent):
    name = "codex"
    # The flag stands in for the user's approval, which needs a terminal.
    command = ("codex", "exec", "--dangerously-bypass-hook-trust")
    listing = r"### Available skills(.*?)</skills_instructions>"
    entry = r"^- (.*?): "

    def set_up(self):
        self.env["FAKE_KEY"] = "x"
        (self.own / "config.toml").write_text(
            'model = "fake"\nmodel_provider = "f"\n[model_providers.f]\nname = "f"\n'
            f'base_url = "{self.model.url}/v1"\nwire_api = "responses"\nenv_key = "FAKE_KEY"\n'
        )

    def ask_again(self, prompt):
        return self.ask("resume", "--last", prompt)

    def loading(self, skill_file):
        return {"name": "exec_command", "arguments": {"cmd": f"cat {skill_file}"}}

    def disable(self, skill):
        with (self.own / "config.toml").open("a") as config:
            config.write(f'[[skills.config]]\nname = "{skill}"\nenabled = false\n')


class Gemini(Agent):
    name = "gemini"
    command = ("gemini", "-m", "gemini-2.5-flash", "--allowed-tools", "activate_skill", "-p")
    resuming = ("--resume", "latest")

    def set_up(self):
        self.env |= {
            "GEMINI_API_KEY": "x",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        self.configure(security={"auth": {"selectedType": "gemini-api-key"}})

    def loading(self, skill_file):
        return {"name": "activate_skill", "arguments": {"name": skill_file.parent.name}}

    def disable(self, skill):
        self.configure(skills={"disabled": [skill]})


class Hermes(Agent):
    name = "hermes"
    command = ("hermes", "chat", "--accept-hooks", "-Q", "-q")
    entry = r"^    - (.*?)(?:: |$)"

    def set_up(self):
        self.env["HERMES_DISABLE_LAZY_INSTALLS"] = "1"  # Or each turn waits 15 s for a network.
        (self.own / "config.yaml").write_text(
            "model:\n  provider: custom\n  default: fake\n  api_key: x\n"
            f"  base_url: {self.model.url}/v1\n  context_length: 128000\n"
        )

    def loading(self, skill_file):
        return {"name": "skill_view", "arguments": {"name": skill_file.parent.name}}

    def disable(self, skill):
        with (self.own / "config.yaml").open("a") as config:
            config.write(f"skills:\n  disabled: [{skill}]\n")


class Copilot(Agent):
    name = "copilot"
    command = ("copilot", "-p")
    built_in = frozenset({"customize-cloud-agent", "github-pr-media"})

    def set_up(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "fake",
        }

    def disable(self, skill):
        self.configure(disabledSkills=[skill])


class OpenCode(Agent):
    name = "opencode"
    command = ("opencode", "run")
    built_in = frozenset({"customize-opencode"})
    own_folder = ".config/opencode"
    settings_file = "opencode.json"

    def set_up(self):
        for switch in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS"):
            self.env[f"OPENCODE_DISABLE_{switch}"] = "1"
        self.env["npm_config_offline"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "x"},
            "models": {"fake": {}},
        }
        self.configure(model="f/fake", provider={"f": provider})

    def loading(self, skill_file):
        return {"name": "skill", "arguments": {"name": skill_file.parent.name}}

    def disable(self, skill):
        self.configure(permission={"skill": {skill: "deny"}})


class OpenClaw(Agent):
    name = "openclaw"
    command = ("openclaw", "agent", "--local", "--session-id", "s1", "-m")
    settings_file = "openclaw.json"
    resuming = ()

    def set_up(self):
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "apiKey": "x",
            "api": "openai-completions",
            "models": [{"id": "fake", "name": "fake", "contextWindow": 200_000}],
        }
        defaults = {"model": {"primary": "f/fake"}, "workspace": str(self.project)}
        self.configure(models={"providers": {"f": provider}}, agents={"defaults": defaults})

    def loading(self, skill_file):
        return {"name": "read", "arguments": {"path": str(skill_file)}}

    def disable(self, skill):
        self.configure(skills={"entries": {skill: {"enabled": False}}})


class Pi(Agent):
    name = "pi"
    command = ("pi", "--provider", "f", "--model", "fake", "-p")
    own_folder = ".pi/agent"

    def set_up(self):
        self.env["PI_OFFLINE"] = "1"
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "apiKey": "x",
            "api": "openai-completions",
            "models": [{"id": "fake"}],
        }
        write(self.own / "models.json", {"providers": {"f": provider}})

    def loading(self, skill_file):
        return {"name": "read", "arguments": {"path": str(skill_file)}}

    def disable(self, skill):
        self.configure(skills=[f"!{skill}"])


class Qwen(Agent):
    name = "qwen"
    command = ("qwen", "--allowed-tools", "skill", "-p")

    def set_up(self):
        self.env |= {
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_API_KEY": "x",
            "OPENAI_MODEL": "fake",
        }
        self.configure(security={"auth": {"selectedType": "openai"}})

    def disable(self, skill):
        self.configure(skills={"disabled": [skill]})


AGENTS = {agent.name: agent for agent in Agent.__subclasses__()}
