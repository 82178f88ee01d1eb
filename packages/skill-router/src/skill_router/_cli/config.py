"""`config`."""

import json
import os
import tomllib
from typing import Any

import click

from typesafe_client import SettingsError
from typesafe_client.kit.cli import example, json_option, print_json
from typesafe_client.kit.files import read_text, write_whole
from typesafe_client.kit.settings import MAX_BYTES, check_settings, read_toml, text

from .._settings import SPEC, load_settings, settings_path, whole_path


@click.command(
    epilog=example(
        "skill-router config",
        "skill-router config mode local",
        "skill-router config exclude deploy 'legacy-*'",
        "skill-router config chat.model llama3.2",
        "skill-router config mode --unset",
    )
)
@click.argument("name", required=False)
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@click.option("--unset", is_flag=True, help="Go back to NAME's default.")
@json_option
def config(name: str | None, values: tuple[str, ...], unset: bool, as_json: bool) -> None:
    """Show the settings, or show or change one. The file keeps its comments."""
    if unset and (values or not name):
        raise click.UsageError("--unset takes a NAME and no VALUE")
    if name and (values or unset):
        _save(name, None if unset else _typed(name, values))
        click.echo(f"Saved {settings_path()}", err=True)
        return
    settings = _in_effect()
    if name and name not in settings:
        raise SettingsError(f"{name} is not a setting; there are: {', '.join(settings)}")
    shown = {name: settings[name]} if name else settings
    if as_json:
        print_json(shown)
        return
    if not name:
        click.echo(f"# {settings_path()}")
    for key, value in shown.items():
        written = json.dumps(value, ensure_ascii=False)
        click.echo(f"# {key} is not set" if value is None else f"{key} = {written}")


def _in_effect() -> dict[str, Any]:
    settings = load_settings()._asdict()
    routes = settings.pop("routes")
    return settings | {
        f"{name}.{key}": routes[name].get(key) for name in routes for key in SPEC[name]
    }


def _typed(name: str, values: tuple[str, ...]) -> object:
    """What a user means by words on a command line, which has no quotes or brackets."""
    if name == "embedding_model" and os.path.isdir(folder := whole_path(" ".join(values))):
        return folder
    if "." in name or SPEC.get(name) is text:
        return " ".join(values)
    try:
        value = tomllib.loads(f"value = {' '.join(values)}")["value"]
    except ValueError:
        value = " ".join(values)
    if name not in ("folders", "exclude"):
        return value
    words = values if name == "folders" else ",".join(values).split(",")
    items = value if isinstance(value, list) else words
    return [whole_path(str(item)) if name == "folders" else item for item in items]


def _save(name: str, value: object) -> None:
    """None unsets. Only this setting is checked, so that a file with a mistake can be mended."""
    import tomlkit

    path = settings_path()
    table, _, key = name.rpartition(".")
    if value is not None:
        check_settings({table: {key: value}} if table else {key: value}, SPEC)
    read_toml(path)  # It says what is wrong with a file that is not TOML.
    document = tomlkit.parse(read_text(path, limit=MAX_BYTES) if path.exists() else "version = 1\n")
    holder = document.setdefault(table, {}) if table else document
    if not isinstance(holder, dict):
        raise SettingsError(f"{path}: {table} must be a table, as in [{table}]")
    if value is not None:
        holder[key] = value
    elif holder.pop(key, None) is None and name not in _in_effect():
        raise SettingsError(f"{name} is not a setting")
    if table and not holder:
        del document[table]
    write_whole(path, tomlkit.dumps(document).encode())
