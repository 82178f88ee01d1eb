"""Imports point one way, and each package keeps to the others' public names."""

import ast
import graphlib
import importlib
import inspect
import re
from pathlib import Path

import pytest

PACKAGES = Path(__file__).parents[1] / "packages"
NAMES = ["typesafe_client", "skill_router", "cron_gate"]
each_package = pytest.mark.parametrize("package", NAMES)


def imports(package):
    """Each module's imports, those inside functions and those for types included."""
    source = PACKAGES / package.replace("_", "-") / "src"
    files = {
        ".".join(file.relative_to(source).with_suffix("").parts).removesuffix(".__init__"): file
        for file in (source / package).rglob("*.py")
    }
    graph = {module: set() for module in files}
    for module, file in files.items():
        folder = module if file.name == "__init__.py" else module.rpartition(".")[0]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), folder)
                for name in (f"{base}.{alias.name}" for alias in node.names):
                    if not name.endswith(".__version__"):
                        graph[module].add(name if name in files or base not in files else base)
    return graph


def layers(package):
    """Each part's row in the architecture page's list of the package, from the top."""
    page = (PACKAGES / "README.md").read_text("utf-8")
    rows = re.search(rf"(?m)^{package}/\n((?:  .*\n)+)", page)[1].splitlines()
    return {
        part.rstrip("/"): number
        for number, row in enumerate(rows)
        for part in re.split(r"\s{2,}", row.strip())[0].split()
    }


@each_package
def test_no_files_import_each_other_in_a_circle(package):
    graphlib.TopologicalSorter(imports(package)).prepare()


@each_package
def test_imports_point_down_the_architecture_pages_list(package):
    row, upwards = layers(package), []
    for module, imported in imports(package).items():
        for other in (name for name in imported if name.startswith(f"{package}.")):
            ours, theirs = (".".join(name.split(".")[1:3]) for name in (module, other))
            ours, theirs = (part if part in row else part.split(".")[0] for part in (ours, theirs))
            if ours and not module.endswith("__main__") and row[theirs] < row[ours]:
                upwards.append(f"{module} -> {other}")
    assert upwards == []


@each_package
def test_a_package_uses_only_the_clients_public_names(package):
    others = [name for name in NAMES if name != package]
    used = {name for names in imports(package).values() for name in names}
    foreign = {name for name in used if name.split(".")[0] in others}
    assert {name for name in foreign if "._" in name or not name.startswith(NAMES[0])} == set()


@each_package
def test_every_public_name_has_a_docstring(package):
    modules = [name for name in imports(package) if "._" not in name]
    undocumented = []
    for module in map(importlib.import_module, modules):
        for name in getattr(module, "__all__", []):
            value = getattr(module, name)
            members = vars(value).items() if inspect.isclass(value) else []
            for label, thing in [(name, value), *((f"{name}.{k}", v) for k, v in members)]:
                is_ours = getattr(thing, "__module__", "").startswith(package)
                is_code = inspect.isclass(thing) or inspect.isfunction(thing)
                if is_ours and is_code and "._" not in label and not inspect.getdoc(thing):
                    undocumented.append(label)
    assert undocumented == []
