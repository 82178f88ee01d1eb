import json
import sys
import tomllib
from pathlib import Path

import pytest

from cron_gate import GateError, _definition
from typesafe_client.kit import schemas

EXAMPLES = Path(__file__).parents[3] / "schemas/examples/gate"


def saved(home):
    return tomllib.loads((home / "gates/job.toml").read_text("utf-8"))


def examples(kind):
    return sorted((EXAMPLES / kind).iterdir(), key=str)


@pytest.mark.parametrize("example", examples("valid"), ids=lambda path: path.stem)
def test_valid_examples_pass_the_schema_and_parse(example, home):
    content = json.loads(example.read_bytes())
    _definition.validate(content, "example")
    assert len(_definition.parse(content, home).sources) == len(content["sources"])


@pytest.mark.parametrize("example", examples("invalid"), ids=lambda path: path.stem)
def test_invalid_examples_are_refused(example):
    with pytest.raises(GateError):
        _definition.validate(json.loads(example.read_bytes()), "example")


def test_the_schema_and_the_code_know_the_same_settings():
    schema = schemas.load("cron_gate", "gate")["properties"]
    gate_wide = {name for names in _definition.KINDS.values() for name in names}
    assert {*schema} == {"version", *gate_wide, *_definition.Definition._fields[3:-1]}
    fields = {*_definition.KINDS, *_definition.Source._fields[3:]}
    assert {*schema["sources"]["items"]["properties"]} == fields


@pytest.mark.posix
def test_the_command_writes_absolute_paths_that_pass_the_schema(cli, home, queue):
    done = cli(
        *("define", "job", "--file", "queue.md", "--file", "log:900", "--changed", "."),
        *("--url", "http://localhost:1/", "--text", 'due "Friday"', "--command", "./ls 'a b'"),
        *("--written-by-job", "log", "--max-age", "6h", "--skip-below", "0", "--max-skips", "0"),
    )
    assert done.returncode == 0
    assert f"{queue.with_name('log')} does not exist yet" in done.stderr
    assert saved(home) == {
        "version": 1,
        "max_age": "6h",
        "skip_below": 0,
        "max_skips": 0,
        "sources": [
            {"file": str(queue)},
            {"file": str(queue.with_name("log")), "tail": 900, "written_by_job": True},
            {"changed": str(queue.parent)},
            {"url": "http://localhost:1/"},
            {"text": 'due "Friday"'},
            {"command": [str(queue.with_name("ls")), "a b"], "cwd": str(queue.parent)},
        ],
    }
    assert schemas.problem(saved(home), schemas.load("cron_gate", "gate")) is None


def test_an_update_keeps_what_is_not_given_and_the_comments(gates, home, queue):
    sources = [{"file": queue, "mask": [r"\d+"]}, {"file": "old"}, {"text": "due Friday"}]
    path = gates.define("job", question="Work?", max_age="1h", sources=sources).path
    path.write_text("# Mine.\n" + path.read_text())
    gates.define("job", max_skips=9, sources=[{"file": queue}], clear=["max_age"])
    assert saved(home) == {
        "version": 1,
        "question": "Work?",
        "max_skips": 9,
        "sources": [{"file": str(queue), "mask": [r"\d+"]}, {"text": "due Friday"}],
    }
    assert path.read_text().startswith("# Mine.\n")


def test_a_file_that_an_update_stops_watching_is_named(gates, queue):
    gates.define("job", sources=[{"file": queue}])
    (warning,) = gates.define("job", sources=[{"file": __file__}]).warnings
    assert f"{queue} is no longer watched" in warning


def test_defining_the_same_again_does_not_wake(gates, settled, queue):
    check = settled({"file": queue}, {"text": "x"})
    gates.define("job", sources=[{"file": queue}])
    assert check().reason == "unchanged"
    gates.define("job", skip_below=0.3)
    assert check().reason == "definition_changed"


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "a\\b", "-x", "Job", "x" * 41, "x\n"])
def test_a_name_cannot_escape_the_folder(gates, home, name):
    with pytest.raises(GateError, match="1-40"):
        gates.define(name, sources=[{"text": "x"}])
    with pytest.raises(GateError, match="1-40"):
        gates.forget(name)
    assert gates.check(name).reason == "usage_error"
    assert not home.exists()


@pytest.mark.posix
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sources": []}, "needs a source"),
        ({"sources": [{"url": "http://example.invalid/"}]}, "example.invalid is refused"),
        ({"sources": [{"url": "http://localhost.invalid/"}]}, "localhost.invalid is refused"),
        ({"sources": [{"url": "http://localhost@a.invalid/"}]}, "a.invalid is refused"),
        ({"sources": [{"url": "http://me:pw@localhost/"}]}, "user or a password"),
        ({"sources": [{"url": "localhost:80"}]}, "must look like"),
        ({"sources": [{"file": "."}]}, "is a folder"),
        ({"sources": [{"file": "a", "tail": 100_001}]}, "maximum = 100000"),
        ({"sources": [{"file": "a", "text": "b"}]}, "exactly one of"),
        ({"sources": [{"command": "echo 'a"}]}, "No closing quotation"),
        ({"sources": [{"text": str(n)} for n in range(101)]}, "1-100"),
        ({"sources": [{"file": "a"}], "mask": ["("]}, "not a regular expression"),
        ({"idle_pattern": "(a{9999}){9999}"}, "repeats more than"),
        ({"ignore": ["*a" * 9]}, "at most four"),
        ({"ignore": ["a\\"], "sources": [{"changed": "."}]}, "can't be used"),
        ({"skip_below": 20}, "not a percentage"),
        ({"skip_below": float("nan")}, "must be a number"),
        ({"max_age": "6"}, "with a unit"),
        ({"max_skip": 4}, "'max_skip' was unexpected"),
        ({"sources": [{"text": "x", "max_skips": 4}]}, "go above the first"),
        ({"clear": ["everything"]}, "can't be cleared"),
        ({"written_by_job": ["other"]}, "not the path or URL"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(gates, home, given, message):
    with pytest.raises(GateError, match=message):
        gates.define("job", **{"sources": [{"text": "x"}]} | given)
    assert not home.exists()


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1d12h", 129_600), ("1.5 H", 5400), ("2 weeks", 1_209_600)]
)
def test_durations(gates, text, seconds):
    path = gates.define("job", sources=[{"text": "x"}], max_age=text).path
    assert _definition.load(path).max_age == seconds


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"# A title\n\n" + text.replace(b" = ", b"\t=") + b"\n\n",
        lambda text: text.replace(b"version = 1\n", b"").rstrip(),
    ],
    ids=["bom", "crlf", "spacing", "no-version"],
)
def test_a_file_as_editors_save_it_is_the_same_gate(gates, settled, home, queue, save):
    check, path = settled({"file": queue}), home / "gates/job.toml"
    path.write_bytes(save(path.read_bytes()))
    assert check().reason == "unchanged"
    gates.define("job", max_skips=100)
    assert check().reason == "unchanged"


def test_a_hand_written_gate_may_use_inline_tables_and_relative_paths(gates, home):
    (home / "gates").mkdir(parents=True)
    (home / "notes").write_text("x")
    command = json.dumps(f"'{sys.executable}' -V")
    sources = f'sources = [{{file = "../notes"}}, {{command = {command}}}]'
    (home / "gates/job.toml").write_text(sources)
    assert [gates.check("job").reason for _ in range(2)] == ["first_run", "unchanged"]
    gates.define("job", max_skips=3)
    assert saved(home)["sources"][0] == {"file": "../notes"}


def test_a_file_that_cannot_be_parsed_is_not_overwritten(gates, home):
    path = gates.define("job", sources=[{"text": "x"}]).path
    for text in ("question = ", "version = 2"):
        path.write_text(text)
        with pytest.raises(GateError):
            gates.define("job", sources=[{"text": "y"}])
        assert path.read_text() == text
