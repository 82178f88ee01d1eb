"""What hosts put around a person's words, and in place of them.

Every host's wrappers are taken off every turn: one agent often drives another, and a turn that
comes through `suggest` or `Router.route` has no known host. Each pattern is compiled only once a
cheap test has found that it may match, since compiling them all would cost a hook several ms.
"""

import re
from collections import defaultdict

# How the turns that no person wrote begin.
_NOTICES = (
    # Claude Code and Qwen Code
    "[SYSTEM NOTIFICATION",
    "This session is being continued from",
    "Continue from where you left off. ",
    "Stop hook feedback",
    "Another Claude session sent a message",
    # Codex
    "Another language model started to solve this problem",
    "Continue working toward the active thread goal",
    "# AGENTS.md instructions",
    # Gemini CLI
    "System: Potential loop detected",
    "System: Please continue",
    "I ran the following shell command:",
    # Hermes
    "[IMPORTANT: Background process",
    "[Background process ",
    "[ASYNC DELEGATION ",
    "[CONTEXT COMPACTION",
    "[CONTEXT SUMMARY]",
    "[Continuing toward ",
    "[Your active task list",
    # OpenCode
    "Continue if you have next steps",
    "Summarize the task tool output above",
    "The following tool was executed by the user",
    # OpenClaw
    "[OpenClaw heartbeat",
    "Read HEARTBEAT.md",
    "Follow the heartbeat monitor",
    "[Subagent Context]",
    "[Inter-session message]",
    "A new session was started via",
    "An async command you ran",
    "A scheduled reminder has been triggered",
    "Pre-compaction memory flush",
)

# A skill that the host has put into the turn itself, each with the words that give it away.
_EXPANDED_SKILLS = {
    "has invoked the": r'(?m)^\[[A-Z]+: The user has invoked the "([^"\n]+)" skill',  # Hermes
    "<command-name>": r"(?m)^\s?(?:<command-.{0,300}?)?<command-name>/?([^<\n]+)<",  # Claude Code
    "Base directory for": r"\ABase directory for this skill: .*[/\\]([^/\\\n]+)",
    "<skill": r'(?m)^<skill(?: name="|>\s*<name>)([^"<\n]+)',  # pi and Codex
    # OpenClaw
    "referenced skills": r"(?m)^Use the following explicitly referenced skills.*\s*-? ?([\w:-]+)",
}

# Hosts add tags with every release, so most are known by their family.
_HOST_TAG = r"""(?x) <(/?) (
      (?: ide | system | local-command | bash | hook | codex | user-prompt ) [-_] [\w-]+
    | [\w-]{1,40} [-_] (?: reminder | notification | notice | context | instructions | diagnostics
                         | selection | selected-element | datetime )
    | (?: teammate | agent | cross-session | non-user ) -message
    | turn_aborted | user_shell_command | user_action | environment_details | tagged_files
    | mcp-resource | persisted-output | heartbeat | INSTRUCTIONS | image | file (?= \ name= | > )
    ) (?: \s [^<>]{0,500} )? >"""

# How a host's note in square brackets begins. It runs to the bracket that closes it.
_NOTE = r"""(?xm) \[ (?:
      IMPORTANT:\ (?: You\ are\ running | The\ (?: user | following ) | MCP )
    | (?: System | SYSTEM ) (?: \ note )? : | Note:\ (?: model | Some\ earlier ) | Runtime\ note:
    | Image [\ :\]] | Pasted\ (?: text | Content | ~ ) | \.\.\.Truncated | Request\ interrupted
    | (?: The\ user | User ) \ (?: sent | attached ) | media\ attached | Content\ of
    | If\ you\ need\ a\ closer | You\ can\ (?: try\ )?examin | Replying\ to | Triggering\ message
    | cron: | message_id: | Queued\ messages | /?OUT-OF-BAND
    | (?<! [\s\S]{2} ) (?: [A-Z][a-z]+\ [^\]\n]{0,80}? )? [A-Z][a-z]{2}\ \d{4}-\d\d-\d\d\ \d\d:\d\d
    )"""

_FENCED = r"```\w*\n(?s:.*?)(?:\n```$|\Z)"
# Context with no tags around it: the words that give it away, and all that is to go.
_PASSAGES = {
    # Claude Code
    "[SCHEDULED TASK": r"\A\[SCHEDULED TASK.*(?:\n.+)*(?=\n\n)|\A\[SCHEDULED TASK.*",
    "Caveat: The messages below": r"^Caveat: The messages below.*",
    "Full transcript available": r"^Full transcript available at: .*",
    "Read the output file to": r"^Read the output file to retrieve.*",
    # Codex
    "## My request": r"\A#(?s:.*)^## My request(?: for \w+)?:",
    "# Context from my IDE": r"\A\s*# Context from my IDE setup:(?s:.*)",
    # Gemini CLI and Qwen Code
    "editor context": rf"^Here is .{{0,40}}user's (?:current )?editor context.*\s*(?:{_FENCED})?",
    "--- Content from referenced": r"--- Content from ref(?s:.*?)(?:--- End of content ---|\Z)",
    # Hermes
    "## Script ": rf"^## Script (?:Output|Error)\n.*\s*{_FENCED}",
    "## Output from job": rf"^## Output from job.*\n.*\s*{_FENCED}",
    "--- Attached Context": r"^--- Attached Context ---(?s:.*)",
    "--- Context Warnings": r"^--- Context Warnings ---(?s:.*)",
    "[New message]": r"\A(?s:.*)^\[New message\]",
    # OpenCode
    "Called the Read tool": r"^Called the Read tool with the following input:(?s:.*)",
    # OpenClaw
    "[Current message": r"\A(?s:.*)^\[Current message - respond to this\]",
    "```json": rf"^[A-Z][\w ]{{3,40}}(?: \(untrusted.{{0,40}}\):|: ⟦openclaw:ctx⟧)\n{_FENCED}",
    "<<<BEGIN_": r"<<<BEGIN_(\w+)>>>(?s:.*?)(?:<<<END_\1>>>|\Z)",
    "Current time: ": r"(?<=\n)Current time: .*\(.*\)(?:.*UTC$|\nReference UTC: )(?s:.*)",
}


def expanded_skill(turn: str) -> str | None:
    """The name of the skill that the person invoked, if the host has put it into this turn."""
    for sign, pattern in _EXPANDED_SKILLS.items():
        if sign in turn and (found := re.search(pattern, turn)):
            return found[1].strip()
    return None


def without_context(turn: str) -> str:
    """`turn` less the files, selections and reminders that a host added, which may say anything."""
    text = _without_tags(turn).strip() if "<" in turn else turn
    if text.startswith(_NOTICES):
        return ""
    for sign, pattern in _PASSAGES.items():
        if sign in text:
            text = re.sub(pattern, "", text, flags=re.MULTILINE).strip()
    return text


def without_notes(text: str) -> str:
    """`text` less a host's notes in brackets; empty if all of it is the host's."""
    text = _without_brackets(text).strip() if "[" in text else text
    return "" if text.startswith(_NOTICES) else text


def _without_tags(text: str) -> str:
    """A tag that is never closed is the person's mention of it, unless the turn begins with it."""
    opened: defaultdict[str, list[int]] = defaultdict(list)
    last_start: dict[str, int] = {}
    spans = []
    for tag in re.finditer(_HOST_TAG, text):
        closes, name = tag.groups()
        if not closes:
            opened[name].append(tag.start())
        elif opened[name] or name in last_start:
            # A second closing tag shows that the first was part of the content.
            last_start[name] = opened[name].pop() if opened[name] else last_start[name]
            spans.append((last_start[name], tag.end()))
    for name, starts in opened.items():
        if 0 in starts and name != "image":
            ends = [end for start, end in spans if start == last_start.get(name)]
            spans.append((0, max(ends, default=len(text))))
    return _without(text, spans)


def _without_brackets(text: str) -> str:
    starts = {note.start() for note in re.finditer(_NOTE, text)}
    opened: list[int] = []
    spans = []
    for bracket in re.finditer(r"[][]", text) if starts else ():
        if bracket[0] == "[":
            opened.append(bracket.start())
        elif opened and (start := opened.pop()) in starts:
            spans.append((start, bracket.end()))
    return _without(text, spans)


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """`text` less the spans, which may overlap."""
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return " ".join(filter(None, [*kept, text[position:]]))
