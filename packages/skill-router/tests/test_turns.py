"""What a host tells the hook beside the prompt: its own list of skills, and those already loaded.

The rows here are cut down from transcripts of the real hosts.
"""

import json
import locale

import pytest

from skill_router import Router
from skill_router._hosts import HOSTS
from skill_router._hosts.transcript import Kind, read_events

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def transcript(home, write):
    def transcript(*rows):
        path = home / ".copilot/session-state/s1/events.jsonl"  # The others are told the path.
        lines = [row if isinstance(row, str) else json.dumps(row) for row in rows]
        return str(write(path, "\n".join(lines)))

    return transcript


def read_turn(host, path, **payload):
    return HOSTS[host].read_turn(
        {"prompt": "hi", "sessionId": "s1", "transcript_path": path, **payload}
    )


def roster(host, turn, **settings):
    skills = Router(host=host, listing=turn.listing, **settings).roster().skills
    return {skill.name: skill for skill in skills}


def claude_listing(content, *names, **more):
    attachment = {"type": "skill_listing", "content": content, "names": names, **more}
    return {"type": "attachment", "attachment": attachment}


def claude_user(content, **more):
    return {"type": "user", "message": {"role": "user", "content": content}, **more}


def claude_load(name, **more):
    result = [{"type": "tool_result", "content": "Launching skill"}]
    return claude_user(result, toolUseResult={"success": True, "commandName": name}, **more)


def codex_message(role, text):
    content = [{"type": "input_text", "text": text}]
    return {"payload": {"type": "message", "role": role, "content": content}}


def codex_listing(root, *names):
    entries = "".join(f"- {name}: (file: r0/{name}/SKILL.md)\n" for name in names)
    text = f"<skills_instructions>\n- `r0` = `{root}`\n{entries}</skills_instructions>"
    return codex_message("developer", text)


def test_claudes_own_list_overrules_its_folders_and_brings_its_bundled_skills(
    skills, home, add_skill, transcript
):
    add_skill(home / "extra/mine")
    content = "- pdf-tools\n- kit:x (kit:label): One.\n- security-review: Review the\nbranch: now."
    path = transcript(
        claude_listing(content, "pdf-tools", "kit:x", "security-review", 'bad"name', "loop"),
        claude_listing("- later: Added.", "later", isInitial=False),
    )
    found = roster("claude", read_turn("claude", path), folders=["~/extra"], exclude=["loop"])
    assert list(found) == ["kit:x", "later", "mine", "pdf-tools", "security-review"]
    assert found["pdf-tools"].path == str(skills / "pdf-tools/SKILL.md")
    assert found["kit:x"].description == "One."
    assert found["security-review"].description == "Review the branch: now."


def test_the_hook_routes_to_a_bundled_skill(skills, transcript, hook):
    content = "- security-review: Complete a security review of the pending changes on the branch"
    names = [folder.name for folder in skills.iterdir()]
    path = transcript(claude_listing(content, "security-review", *names))
    turn = {"prompt": "do a security review of the pending changes", "transcript_path": path}
    assert 'Skill tool with \\"security-review\\"' in json.dumps(hook("claude", stdin=turn))


@pytest.mark.parametrize(
    "rows",
    [[], ['{"type": "attachment", "skill_listing" '], ['["skill_listing"]'], [claude_listing("")]],
)
def test_an_empty_or_torn_transcript_leaves_the_roster_to_the_folders(transcript, rows):
    assert read_turn("claude", transcript(*rows)).listing is None


@pytest.mark.parametrize("path", [None, 7, "no/such/file", ".", "a\0b"])
def test_a_transcript_that_is_not_a_file_is_passed_over(path):
    assert read_turn("claude", path).prompt == "hi"


def test_a_list_that_codex_may_have_cut_is_not_trusted(home, transcript):
    short = codex_listing(home, "a")
    [skill] = read_turn("codex", transcript(short)).listing
    assert skill == ("a", "", str(home / "a/SKILL.md"))
    long = codex_listing(home, *(f"skill-{number}" for number in range(300)))
    assert read_turn("codex", transcript(short, long)).listing is None


def test_copilots_list_goes_on_by_name_alone(transcript):
    content = (
        "<available_skills>\n<skill>\n  <name>a</name>\n  <description>One.</description>\n</skill>"
        "\nAdditional skills available (invoke by name): b, c\n</available_skills>"
    )
    turn = read_turn(
        "copilot", transcript({"type": "system.message", "data": {"content": content}})
    )
    assert [entry[:2] for entry in turn.listing] == [("a", "One."), ("b", ""), ("c", "")]
    assert turn.session == "s1"


def test_pis_event_lists_its_skills(home, add_skill):
    add_skill(home / ".pi/agent/skills/unlisted")
    path = str(add_skill(home / "package/a", body="The body."))
    skills = [{"name": "a", "filePath": path}, {"name": "b", "disableModelInvocation": True}]
    [skill] = roster("pi", read_turn("pi", None, skills=skills)).values()
    assert (skill.name, skill.body()) == ("a", "The body.")
    assert roster("pi", read_turn("pi", None, skills=[])) == {}


CODEX_READ = {"type": "function_call", "arguments": '{"cmd": "cat \\"/x/a/SKILL.md\\""}'}
GEMINI_CALL = {"name": "activate_skill", "args": {"name": "a"}, "status": "success"}
QWEN_CALL = {"functionCall": {"name": "skill", "args": {"skill": "a"}}}


@pytest.mark.parametrize(
    ("host", "rows", "loaded"),
    [
        ("claude", [claude_load("a"), claude_load("b", isSidechain=True)], {"a"}),
        ("claude", [claude_user("<command-name>/a</command-name>")], {"a"}),
        ("claude", [claude_load("a"), {"subtype": "compact_boundary"}, claude_load("b")], {"b"}),
        ("claude", [claude_load("a"), claude_user('what is a "compact_boundary"?')], {"a"}),
        ("codex", [codex_listing("/x", "b"), {"payload": CODEX_READ}], {"/x/a/SKILL.md"}),
        ("codex", [codex_message("user", "<skill>\n<name>a</name>\n<path>a/SKILL.md")], {"a"}),
        ("gemini", [{"toolCalls": [GEMINI_CALL]}], {"a"}),
        ("gemini", [{"toolCalls": [GEMINI_CALL | {"status": "cancelled"}]}], set()),
        ("copilot", [{"type": "skill.invoked", "data": {"name": "a"}}], {"a"}),
        ("qwen", [{"message": {"parts": [QWEN_CALL]}}], {"a"}),
    ],
)
def test_a_transcript_tells_which_skills_the_conversation_holds(transcript, host, rows, loaded):
    assert read_turn(host, transcript(*rows)).loaded == loaded


def test_hermess_history_tells_which_skills_the_conversation_holds():
    call = {"function": {"name": "skill_view", "arguments": '{"name": "a"}'}}
    invoked = '[IMPORTANT: The user has invoked the "b" skill, indicating they want it.]'
    history = [{"role": "assistant", "tool_calls": [call]}, {"role": "user", "content": invoked}]
    extra = {"user_message": "hi", "conversation_history": history}
    assert HOSTS["hermes"].read_turn({"extra": extra}).loaded == {"a", "b"}


def test_a_whole_transcript_gives_prompts_hints_and_loads_in_order(transcript):
    hint = {"type": "hook_additional_context", "content": ["[skill-router] ..."]}
    path = transcript(
        claude_user("merge these"),
        {"type": "attachment", "attachment": hint},
        claude_load("a"),
        claude_user([{"type": "text", "text": "The skill's body."}], isMeta=True),
    )
    assert [event[:2] for event in read_events(path, HOSTS["claude"].events)] == [
        (Kind.PROMPT, "merge these"),
        (Kind.CONTEXT, "[skill-router] ..."),
        (Kind.LOAD, "a"),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_hermess_input_may_be_in_the_systems_encoding(monkeypatch, encoding):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1252")
    assert HOSTS["hermes"].decode("résumé €".encode(encoding)) == "résumé €"


def test_qwens_prompt_is_what_the_person_typed():
    turn = read_turn("qwen", None, prompt="see @a.txt\n(its text)", submitted_prompt="see @a.txt")
    assert turn.prompt == "see @a.txt"
