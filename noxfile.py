"""`nox` runs every check that needs only Python. `nox --list` shows the rest."""

import re
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.10.14"
nox.options.default_venv_backend = "uv"
nox.options.download_python = "never"
nox.options.error_on_missing_interpreters = False

CLIENT, ROUTER = "typesafe-client", "skill-router"
PACKAGES = [CLIENT, ROUTER, "cron-gate"]
TRAINING = f"packages/{ROUTER}/training"
PYTHONS = nox.project.python_versions(nox.project.load_toml(f"packages/{CLIENT}/pyproject.toml"))
each_package = nox.parametrize("package", PACKAGES, ids=PACKAGES)

RUFF, MYPY = "ruff~=0.17.8", "mypy~=2.5.0"
STUBS = ["jmespath", "jsonschema", "openpyxl", "psutil", "PyYAML", "regex", "requests"]
SDK, LOCKKEEPER = "typesafe-sdk==0.7.6", "lockkeeper==1.4.0"


@nox.session
def lint(session):
    """ruff, on all code."""
    session.install(RUFF)
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")


@nox.session
def types(session):
    """Strict mypy, on each package's source."""
    stubs = [f"types-{name}" for name in STUBS]
    install(session, PACKAGES, MYPY, "pytest", *stubs, extras="[mcp,local,xlsx]")
    for package in PACKAGES:
        with session.chdir(f"packages/{package}"):
            session.run("mypy")


@nox.session(python=PYTHONS)
@each_package
def tests(session, package):
    """One package's tests, with only that package and the client installed."""
    run_tests(session, package)


@nox.session
def build(session):
    """An sdist of each package, and a wheel built from that sdist, in `dist`."""
    session.install("build[uv]")
    shutil.rmtree("dist", ignore_errors=True)
    for package in PACKAGES:
        session.run(
            "pyproject-build", "--installer=uv", "--outdir=dist", f"packages/{package}", silent=True
        )


@nox.session(requires=["build"])
def integration(session):
    """The built wheels together: real commands against the mock, every fault, installs, docs."""
    wheels = [f"{wheel}[mcp]" for wheel in Path("dist").glob("*.whl")]
    session.install("--compile-bytecode", *wheels, "pytest", "pipx", "uv")
    session.run("pytest", *(session.posargs or sorted(Path("tests-integration").glob("test_*.py"))))


@nox.session(default=False)
def demo(session):
    """Route real prompts and gate a real job, with no key. Argument: [PICTURE.svg]."""
    install(session, PACKAGES)
    session.run("python", "tests-integration/demo.py", *whole_paths(session))


@nox.session(python=PYTHONS[0], default=False)
@each_package
def lowest(session, package):
    """One package's tests, at the lowest versions that it and the client allow."""
    run_tests(session, package, "--resolution=lowest-direct")


@nox.session(default=False)
@nox.parametrize("package", PACKAGES[1:], ids=PACKAGES[1:])
def oldest_client(session, package):
    """The router's or the gate's tests, against the oldest release of the client that it allows."""
    needs = nox.project.load_toml(f"packages/{package}/pyproject.toml")["project"]["dependencies"]
    major, minor, patch = re.search(rf"{CLIENT}>=(\d+)\.(\d+)\.?(\d*)", str(needs)).groups()
    run_tests(session, package, client=release(session, CLIENT, f"{major}.{minor}.{patch or 0}"))


@nox.session(default=False)
def peers(session):
    """The mock and the client against jevcompat and the official SDKs. Linux."""
    install(session, [CLIENT], "pytest", "jevcompat==0.1.1", SDK, "openai==3.77.0", "pillow")
    sandboxed(session, "pytest", "tests-integration/peers")


@nox.session(default=False)
def workflow(session):
    """actionlint, on the GitHub workflow. Needs micromamba."""
    session.run(conda(session, "actionlint") / "actionlint", external=True)


@nox.session(default=False)
def ollama(session):
    """The chat backend against a real Ollama and a tiny model. Linux; needs micromamba."""
    install(session, [CLIENT], "pytest", "huggingface-hub", extras="[xlsx]")
    model = session.cache_dir.resolve() / "SmolLM2"
    files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    session.run(
        "hf", "download", "HuggingFaceTB/SmolLM2-135M-Instruct", *files, "--local-dir", model
    )
    server = conda(session, "ollama=0.24.0=cpu*") / "ollama"
    sandboxed(session, "pytest", "tests-integration/ollama", OLLAMA=server, MODEL_FOLDER=model)


@nox.session(default=False)
def distributed(session):
    """One batch over Dask workers, within one rate limit. Linux."""
    install(session, [CLIENT], "pytest", "dask[dataframe,distributed]>=2025.1")
    sandboxed(session, "pytest", "tests-integration/distributed")


@nox.session(default=False)
def local(session):
    """The router's [local] extra, with the real model, which it downloads."""
    install(session, [ROUTER], "pytest", extras="[local]")
    session.run("pytest", "tests-integration/local")


@nox.session(default=False)
def hosts(session):
    """Inside nine real agents, and cron. Linux; needs npm, micromamba and cron."""
    install(session, PACKAGES, "pytest", "pytest-xdist", "uv", "cronsim==2.8", extras="[mcp]")
    folder = session.cache_dir.resolve() / "agents"
    session.run_install("python", "tests-integration/hosts/install_agents.py", folder)
    for program in (conda(session, "actionlint") / "actionlint", shutil.which("cron")):
        shutil.copy(program or session.error("install Debian's cron package"), folder / "bin")
    tests = session.posargs or ["tests-integration/hosts"]
    sandboxed(session, "pytest", "--numprocesses=2", *tests, HOSTS_BIN=folder / "bin")


@nox.session(default=False)
def windows(session):
    """The tests, in Windows's Python under wine. Needs micromamba, and what `wine.py` names."""
    session.install("uv")
    wine = Path("tests-integration/windows/wine.py").resolve()
    folder = Path(session.create_tmp()).resolve()
    session.run_install("python", wine, "prepare", folder)
    everything = ["tests-integration/windows", *(f"packages/{package}" for package in PACKAGES)]
    for tests in session.posargs or everything:
        sandboxed(session, "python", wine, "python", folder, "-m", "pytest", tests)


@nox.session(default=False)
def fit(session):
    """Cross-validate the router's ranker. --save remakes its lexicon and weights. Needs npm."""
    install(session, [ROUTER], "pip", "scikit-learn", extras="[local]")
    with session.chdir(TRAINING):
        if "--save" in session.posargs:
            session.run("python", "make_lexicon.py")
        session.run("python", "fit.py", *session.posargs)


@nox.session(default=False, python=False)
def bench(session):
    """Every figure in the docs. Arguments: [OUTSIDE_SETS] [LABELLED.log]. Linux; needs npm."""
    folders = [str(path) for path in whole_paths(session) if path.is_dir()]
    logs = [str(path) for path in whole_paths(session) if not path.is_dir()]
    for name, arguments in {
        "fit": [],
        "bench_router": folders,
        "bench_router_speed": [],
        "bench_client": [],
        "bench_masking": logs,
        "bench_gate": logs,
    }.items():
        session.notify(name, arguments)


@nox.session(default=False)
def bench_router(session):
    """How often the router is right, beside lockkeeper and BM25. Argument: [OUTSIDE_SETS]."""
    arguments = [*router_inputs(session, "rank-bm25"), *whole_paths(session)]
    sandboxed(session, "python", "tests-integration/bench/router.py", *arguments)


@nox.session(default=False)
def bench_router_speed(session):
    """How quick the router is, beside lockkeeper. Linux; needs npm."""
    sandboxed(session, "python", "tests-integration/bench/router_speed.py", *router_inputs(session))
    sandboxed(session, "python", "tests-integration/bench/teach.py")


@nox.session(default=False)
def bench_client(session):
    """The client beside the official SDK. Linux."""
    install(session, [CLIENT], SDK, "pandas", "polars", extras="[mcp,xlsx]")
    for name in ("client", "batch"):
        sandboxed(session, "python", f"tests-integration/bench/{name}.py")


@nox.session(default=False)
def bench_masking(session):
    """The masker beside detect-secrets. Arguments: [LOG...]. Linux."""
    install(session, [CLIENT], "detect-secrets==1.5.0")
    sandboxed(session, "python", "tests-integration/bench/masking.py", *whole_paths(session))


@nox.session(default=False)
def bench_gate(session):
    """The gate's ticks beside their yardsticks. Argument: [LABELLED.log]. Linux."""
    install(session, ["cron-gate"], extras="[mcp]")
    session.run("python", "tests-integration/bench/gate.py", *whole_paths(session))


def install(session, packages, *more, extras="", client=None):
    """Ours go by path, all in one command, so that no index is asked for `typesafe-client`."""
    wanted = {name: f"./packages/{name}{extras}" for name in [CLIENT, *packages]}
    wanted[CLIENT] = client or wanted[CLIENT]
    session.install("--compile-bytecode", "--no-sources", *wanted.values(), *more)


def run_tests(session, package, *options, client=None):
    group = f"--group=packages/{package}/pyproject.toml:test"
    install(session, [package], group, *options, extras="[mcp]", client=client)
    with session.chdir(f"packages/{package}"):
        session.run("pytest", *session.posargs)


def release(session, package, version):
    """What to install for one version of a package: its tag, or until then the working tree."""
    tag = f"{package}-v{version}"
    if session.run("git", "tag", "--list", tag, silent=True, external=True):
        return f"{package} @ git+{Path.cwd().as_uri()}@{tag}#subdirectory=packages/{package}"
    (source,) = Path("packages", package).glob("src/*/__init__.py")
    if f'__version__ = "{version}"' not in source.read_text("utf-8"):
        session.error(f"there is no tag {tag}, and the working tree is another version")
    return f"./packages/{package}"


def conda(session, *specs):
    """Install programs from conda-forge, and return the folder that they are in."""
    prefix = Path(session.create_tmp(), "conda").resolve()
    options = ["--yes", "--quiet", "--override-channels", "--channel=conda-forge"]
    session.run_install("micromamba", "create", *options, "-p", prefix, *specs, external=True)
    return prefix / "bin"


def apart(session, requirement, command, folder):
    """Install a Python program in an environment of its own, and return its command."""
    places = {"UV_TOOL_DIR": str(folder.parent / "tools"), "UV_TOOL_BIN_DIR": str(folder)}
    options = ["--force", "--compile-bytecode", f"--python={session.bin}/python"]
    session.run_install("uv", "tool", "install", *options, requirement, env=places, external=True)
    return folder / command


def router_inputs(session, *more):
    """Install the router, and fetch what it is measured on: a roster, a model and a rival."""
    install(session, [ROUTER], "pip", "scikit-learn", *more, extras="[local,mcp]")
    with session.chdir(TRAINING):
        roster, model = session.run("python", "cases.py", silent=True, stderr=None).splitlines()
    rival = apart(session, LOCKKEEPER, "lockkeeper", Path(session.create_tmp()).resolve())
    return roster, model, rival


def whole_paths(session):
    """The session's arguments, as paths that hold in any folder."""
    return [Path(session.invoked_from, word) for word in session.posargs]


def sandboxed(session, *command, **variables):
    """Third-party programs run only with a throw-away home, no environment and no network."""
    env = [f"--env={name}={value}" for name, value in variables.items()]
    session.run("python", "tests-integration/sandbox.py", *env, *command)
