"""`report` and `teach --history`, which both read past transcripts."""

import json
import os
import shutil
import tracemalloc
from itertools import count

import pytest

from skill_router._examples import Examples
from skill_router._hint import by_reading, hint_line
from skill_router._models import Skill
from skill_router._report.twins import near_twins


def skill(name, description=""):
    return Skill(name, description, (), "", "")


def prompt(text, **fields):
    return {"type": "user", "message": {"role": "user", "content": text}, **fields}


def hint_text(*names):
    return hint_line([skill(name, "Does a thing.") for name in names], by_reading)


def hint(*names):
    return {"attachment": {"type": "hook_additional_context", "content": [hint_text(*names)]}}


def result(text):
    return prompt([{"type": "tool_result", "content": text}])


def load(name, **fields):
    return result("Long. " * 500) | {"toolUseResult": {"commandName": name}, **fields}


def listing(content, *names, **fields):
    return {"attachment": {"type": "skill_listing", "content": content, "names": names, **fields}}


@pytest.fixture
def transcript(home, write, skills):
    """Write the next conversation: Claude Code's, or one in another `folder`."""
    numbers = count(1)

    def transcript(*rows, folder=".claude/projects/p"):
        number = next(numbers)
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        path = write(home / folder / f"{99 - number}.jsonl", "\n".join(lines))
        os.utime(path, (number, number))

    return transcript


@pytest.fixture
def report(cli):
    return lambda host="claude": cli("report", "--host", host, "--json")["hosts"][0]


@pytest.fixture
def learned(cli):
    def learned():
        cli("teach", "--history")
        return [(row.gold, row.text) for row in Examples().rows]

    return learned


def test_it_counts_hints_loads_and_unused_skills(transcript, report, cli, judge):
    transcript(
        *(prompt("join these"), hint("spreadsheet", "pdf-tools"), load("pdf-tools")),
        *(prompt("shrink it"), hint("video-clips")),
        *(prompt("tot up the takings"), load("spreadsheet")),  # It was hinted two turns ago.
    )
    transcript(
        *(prompt("tot up the costs"), load("spreadsheet"), load("spreadsheet")),
        prompt("<command-name>/release-notes</command-name>"),
    )
    found = report()
    assert (found["conversations"], found["prompts"]) == (2, 4)
    assert (found["hints_followed"]["rows"], found["hints_followed"]["of"]) == (1, 2)
    assert {row["skill"]: row["followed"] for row in found["hinted"]} == {
        "pdf-tools": 1,
        "spreadsheet": 0,
        "video-clips": 0,
    }
    assert found["loaded_without_hint"] == [{"skill": "spreadsheet", "loads": 1}]
    assert found["never_used"] == ["postgres-tuning", "video-clips"]
    assert "Hints followed: 1 of 2 (50%)" in cli("report")
    assert judge.requests == []


def test_a_forked_conversation_is_not_counted_twice(transcript, report):
    start = prompt("join these", uuid="1"), hint("pdf-tools"), load("pdf-tools")
    transcript(*start)
    transcript(*start, prompt("and these", uuid="2"))
    assert (report()["prompts"], report()["hints_followed"]["of"]) == (2, 1)


def test_damaged_rows_and_quoted_hints_count_for_nothing(transcript, report):
    transcript(
        *(prompt("hello"), "\0\0", "[1]", {"type": "user", "message": 3, "attachment": []}),
        *(result(hint_text("pdf-tools")), '{"type": "us'),
    )
    transcript()
    found = report()
    assert (found["prompts"], found["hinted"], len(found["never_used"])) == (1, [], 5)


def test_a_subagents_load_is_a_use_and_no_example(transcript, report, learned):
    transcript(prompt("tidy up the archive"))
    task, loading = (
        prompt("staple the scans", isSidechain=True),
        load("pdf-tools", isSidechain=True),
    )
    transcript(task, loading, folder=".claude/projects/p/98/subagents")
    found = report()
    assert (found["conversations"], found["loaded_without_hint"]) == (1, [])
    assert "pdf-tools" not in found["never_used"]
    assert learned() == []


def test_it_tells_what_the_latest_list_costs_and_drops(transcript, report):
    transcript(listing("- old", "old"))
    content, more = "- pdf-tools\n- spreadsheet: Reads…\n- init: Starts.", "- video-clips"
    transcript(
        listing(content, "pdf-tools", "spreadsheet", "init"),
        listing(more, "video-clips", isInitial=False),
    )
    assert report()["listing"] == {
        "from": "transcript",
        "skills": 4,
        "tokens": 15,
        "dropped": ["pdf-tools", "video-clips"],
        "shortened": ["spreadsheet"],
    }


def test_with_no_transcript_no_skill_is_called_unused(skills, report, hook, cli):
    hook("claude", stdin={"prompt": "merge these two PDF files"})
    found = report()
    assert (found["never_used"], found["listing"]["from"]) == (None, "roster")
    assert (found["log"]["hints"], found["log"]["reasons"]) == (1, {"fits": 1})
    assert report("gemini")["log"]["decisions"] == 0
    assert "1 hint in 1 decision" in cli("report")


def test_with_no_agent_it_says_so(cli):
    assert "No agent" in cli("report")
    assert "No transcripts" in cli(
        "teach", "--history", "--skills", os.path.dirname(__file__) + "/../examples"
    )


def test_it_finds_twins_and_near_twins(skills, add_skill, report, transcript, cli):
    shutil.copytree(skills / "spreadsheet", skills / "spreadsheet-2")
    add_skill(skills / "acrobat", "Merges, splits and compresses PDF documents, or extracts text.")
    transcript(prompt("sum it"), load("spreadsheet-2"))
    found = report()
    assert found["twins"] == [["spreadsheet", "spreadsheet-2"]]
    assert [pair["skills"] for pair in found["near_twins"]] == [["acrobat", "pdf-tools"]]
    assert not {"spreadsheet", "spreadsheet-2"} & set(found["never_used"])
    assert "spreadsheet = spreadsheet-2" in cli("report")


def test_near_twins_are_found_among_many_skills_that_share_their_wording():
    many = [skill(f"s{n}", f"Use this tool to manage a{n} b{n} c{n} files.") for n in range(500)]
    pairs = near_twins([*many, skill("again", "Manages a7, b7 and c7.")])
    assert [names for _, *names in pairs] == [["s7", "again"]]


def test_what_two_skills_rule_out_does_not_make_them_near_twins():
    slides = skill("slides", "Creates slide decks. Do not use for Word documents or spreadsheets.")
    word = skill("word", "Creates Word documents. Do not use for slide decks or spreadsheets.")
    assert near_twins([slides, word]) == []


def test_a_large_transcript_is_never_held_whole(transcript, report):
    transcript(*[prompt("go on " * 5000), result("output " * 5000)] * 200)
    report()
    tracemalloc.start()
    assert report()["prompts"] == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000  # of 13 MB


def test_history_learns_the_persons_own_words_with_secrets_masked(transcript, learned):
    text = "<ide_opened_file>a.py</ide_opened_file>staple the scans, password=hunter2hunter2"
    transcript(prompt(text), load("pdf-tools"))
    assert learned() == [("pdf-tools", "staple the scans, password=[redacted]")]
    assert len(learned()) == 1


@pytest.mark.parametrize(
    "rows",
    [
        [prompt("staple the scans"), hint("pdf-tools")],
        [prompt("staple the scans"), hint("video-clips", "pdf-tools")],
        [prompt("join these"), hint("pdf-tools"), prompt("staple the scans")],
        [prompt("staple the scans"), prompt("Yes, sounds good, go ahead")],
        [prompt("staple the scans"), prompt("<command-name>/init</command-name>")],
        [prompt("staple the scans"), load("spreadsheet"), load("video-clips")],
        [prompt("tidy the headings of my PDF skill")],
        [prompt("use pdf-tools on the holiday scans")],
        [prompt("<task-notification>the scan job is done</task-notification>")],
    ],
)
def test_history_does_not_learn_from_a_load_that_the_words_did_not_cause(transcript, learned, rows):
    transcript(*rows, load("pdf-tools"))
    assert learned() == []


def test_history_learns_the_skill_that_the_agent_preferred_to_our_hint(transcript, learned):
    transcript(prompt("staple the scans"), hint("video-clips"), load("pdf-tools"), load("gone"))
    assert learned() == [("pdf-tools", "staple the scans")]


def test_codex_loads_a_skill_by_reading_it_and_not_by_editing_it(transcript, learned, skills):
    def call(kind, command):
        return {"payload": {"type": kind, "arguments": command}}

    transcript(
        {"payload": {"type": "user_message", "message": "staple the scans"}},
        call("function_call", json.dumps({"cmd": "cat ~/.codex/skills/pdf-tools/SKILL.md"})),
        {"payload": {"type": "user_message", "message": "mend the typo in its heading"}},
        call(
            "custom_tool_call", f"*** Begin Patch\n*** Update File: {skills}/spreadsheet/SKILL.md"
        ),
        folder=".codex/sessions/2027/01/01",
    )
    assert learned() == [("pdf-tools", "staple the scans")]
