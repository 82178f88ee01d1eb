"""How to run one turn of each real host against the fake model. A new host is a class here."""

import json
import os
import subprocess


class Agent:
    """A host with a home and a project of its own."""

    def __init__(self, folder, hosts_bin, model):
        self.model = model
        self.home, self.project = folder / "home", folder / "home/project"
        self.own = self.home / f".{self.name}"
        self.own.mkdir(parents=True)
        self.project.mkdir()
        path = f"{hosts_bin}{os.pathsep}{os.environ['PATH']}"
        self.env = {"HOME": str(self.home), "LANG": "C.UTF-8", "PATH": path}
        self.run("git", "init", "--quiet")
        self.set_up()

    def run(self, *command):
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

    def ask(self, prompt):
        """Run one turn, and return what the host printed."""
        self.model.requests.clear()
        return self.run(*self.command, prompt)


class Codex(Agent):
    name = "codex"
    # The flag stands in for the user's approval, which needs a terminal.
    command = ("codex", "exec", "--dangerously-bypass-hook-trust")

    def set_up(self):
        self.env["FAKE_KEY"] = "x"
        (self.own / "config.toml").write_text(
            'model = "fake"\nmodel_provider = "f"\n[model_providers.f]\nname = "f"\n'
            f'base_url = "{self.model.url}/v1"\nwire_api = "responses"\nenv_key = "FAKE_KEY"\n'
        )

    def disable(self, skill):
        with (self.own / "config.toml").open("a") as config:
            config.write(f'[[skills.config]]\nname = "{skill}"\nenabled = false\n')


class Gemini(Agent):
    name = "gemini"
    command = ("gemini", "-m", "gemini-2.5-flash", "--allowed-tools", "activate_skill", "-p")

    def set_up(self):
        self.env |= {
            "GEMINI_API_KEY": "x",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        self._write({})

    def disable(self, skill):
        self._write({"skills": {"disabled": [skill]}})

    def _write(self, more):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, **more}
        text = f"// A comment, as Gemini CLI allows.\n{json.dumps(settings, indent=2)}\n"
        (self.own / "settings.json").write_text(text)


class Hermes(Agent):
    name = "hermes"
    command = ("hermes", "chat", "--accept-hooks", "-Q", "-q")

    def set_up(self):
        (self.own / "config.yaml").write_text(
            "model:\n  provider: custom\n  default: fake\n  api_key: x\n"
            f"  base_url: {self.model.url}/v1\n  context_length: 128000\n"
        )

    def disable(self, skill):
        with (self.own / "config.yaml").open("a") as config:
            config.write(f"skills:\n  disabled: [{skill}]\n")


AGENTS = {agent.name: agent for agent in (Codex, Gemini, Hermes)}
