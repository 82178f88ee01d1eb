"""What the person asked, out of what the host sent."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skill_router import Reason, Router
from skill_router._request import read_request

NAMES = ["pdf-tools", "release-notes", "pdf", "deploy", "search", "superpowers:brainstorming"]
ASK = "merge these two PDF files"
# What every wrapper holds. Read as the person's words, it would choose postgres-tuning.
BAIT = "the slow Postgres query needs an index, see EXPLAIN ANALYZE in slow_query.sql"

WRAPPERS = [
    "<ide_opened_file>The user opened BAIT</ide_opened_file>\nASK",
    "<ide_selection>The user selected:\nBAIT\n</ide_selection> BAIT\n</ide_selection>ASK",
    "<system-reminder>BAIT</system-reminder>\nASK\n<system-reminder>\nBAIT\n</system-reminder>",
    "<system-reminder>Use <system-reminder>BAIT</system-reminder> BAIT</system-reminder> ASK",
    "<ide_selection>\n<command-name>/deploy</command-name>\n</ide_selection>ASK",
    '<ide_selection>[skill-router] The skill "pdf" may fit</ide_selection>ASK',
    "<local-command-stdout>BAIT</local-command-stdout>\nASK",
    "<environment_context>\n  <cwd>BAIT</cwd>\n</environment_context>\nASK",
    "<current_datetime>BAIT</current_datetime>\n\nASK",
    "[Image #1] ASK\n[Image: source: /tmp/BAIT [1].png]",
    "<image name=[Image #1]>BAIT</image>\nASK",
    "[SCHEDULED TASK - AUTOMATED FIRING OF A CONFIGURED PROMPT]\nBAIT\n\nASK",
    "# Context from my IDE setup:\n\n## Open tabs:\n- BAIT\n\n## My request for Codex:\nASK",
    "# Files mentioned by the user:\n\n## BAIT\n\n## My request:\nASK",
    'Here is the user\'s editor context as a JSON object.\n```json\n"BAIT"\n```\nASK',
    "ASK\n--- Content from referenced files ---\nBAIT\n--- End of content ---",
    '[IMPORTANT: You are running as a scheduled cron job. Say "[SILENT]". BAIT]\n\nASK',
    "## Script Output\nThe following data was collected.\n\n```\nBAIT\n```\n\nASK",
    "[The user sent an image~ Here's what I can see:\nBAIT]\n\nASK",
    '[Replying to: "BAIT"]\n\nASK',
    "[System note: BAIT]\n\nASK",
    "ASK\n\n--- Attached Context ---\n\nBAIT",
    '<file name="/tmp/a.sql">\nBAIT\n</file>\nASK',
    'ASK\nCalled the Read tool with the following input: {"filePath": "BAIT"}',
    'Conversation info: ⟦openclaw:ctx⟧\n```json\n{"group": "BAIT"}\n```\n\nASK',
    "[cron:7f3a BAIT] ASK\nCurrent time: Monday (UTC)\nReference UTC: 2027-01-04\n\nBAIT",
    "[Mon 2027-01-04 09:00 UTC] ASK",
    "[Chat messages since your last reply]\nAl: BAIT\n\n[Current message - respond to this]\nASK",
]

PASTES = {
    "ci": "Run actions/checkout@v4\nSyncing repository: shop/api\n"
    + "2027-01-04T09:00:01.1Z ##[group]Run pytest tests/test_query.py\n"
    + "Collecting psycopg2\n  Downloading psycopg2-2.9.tar.gz (384 kB)\n" * 5
    + "Error: Process completed with exit code 1.\nCleaning up orphan processes",
    "python": 'Traceback (most recent call last):\n  File "db.py", line 7, in query\n'
    + "    cursor.execute(sql)\npsycopg2.errors.QueryCanceled: canceling slow statement",
    "java": 'Exception in thread "main" org.postgresql.util.PSQLException: timeout\n'
    + "\tat org.postgresql.core.QueryExecutor.run(QueryExecutor.java:12)\n" * 4,
    "syslog": "Jan  4 09:00:01 db postgres[71]: LOG: the query was slow, please add an index\n" * 4,
    "code": "import os\n\ndef slow_query(index):\n    # don't use pdf-tools\n    return $deploy\n",
    "fenced": "```sql\nexplain analyze the slow query\n\nuse release-notes\n```",
    "json": json.dumps([{"query": "slow", "postgres": index} for index in range(20)]),
    "csv": "query,index,ms\n" + "slow postgres query,none,1200\n" * 6,
    "diff": "diff --git a/q.sql b/q.sql\n@@ -1,2 +1,2 @@\n-SELECT * FROM slow\n+SELECT id FROM t",
    "status": "On branch main\nYour branch is up to date.\n\nChanges not staged for commit:\n"
    + '  (use "git add <file>..." to update)\n\tmodified:   slow.sql\n\nUntracked files:\n'
    + "\tquery.sql\n\nno changes added to commit\nnothing else\nwas found\nin the tree",
    "quoted": "> The Postgres query is slow.\n> It has no index.",
    "document": "# Tuning\n\n" + "Slow queries in Postgres often lack an index on a column.\n" * 12,
}
ASKS = [
    ASK,
    "turn this screen recording into a GIF",
    "Write the release notes for version 2.1",
    "tell me a joke about penguins",
    "rename this variable",
]


def wrapped(wrapper, ask):
    return wrapper.replace("BAIT", BAIT).replace("ASK", ask, -1).replace(f"T{ask}", "TASK")


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_leaves_nothing_of_itself(wrapper):
    assert read_request(wrapped(wrapper, ASK), NAMES) == read_request(ASK, NAMES)


@pytest.mark.parametrize("layout", ["{ask}\n\n{paste}", "{ask}\n{paste}", "{paste}\n\n{ask}"])
@pytest.mark.parametrize("kind", PASTES)
def test_a_paste_is_kept_apart_from_the_words(kind, layout):
    request = read_request(layout.format(ask=ASK, paste=PASTES[kind].strip()), NAMES)
    assert (request.words, request.paste) == (ASK, PASTES[kind].strip())
    assert (request.named, request.refused, request.skip) == ((), set(), None)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    ask=st.sampled_from(ASKS),
    wrapper=st.sampled_from(["ASK", *WRAPPERS]),
    reminder=st.booleans(),
    paste=st.sampled_from(["", *PASTES.values()]),
    times=st.sampled_from([1, 3, 200]),
    paste_first=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_no_wrapper_or_paste_changes_the_decision(
    skills, ask, wrapper, reminder, paste, times, paste_first, newline
):
    parts = [ask, "\n".join([paste] * times)]
    turn = wrapped(wrapper, "\n\n".join(parts[::-1] if paste_first else parts))
    turn = f"<system-reminder>{BAIT}</system-reminder>\n" * reminder + turn
    router = Router([skills], timeout=60)
    assert router.route(turn.replace("\n", newline)).skills == router.route(ask).skills


@pytest.mark.parametrize(
    "turn",
    [
        "<task-notification><summary>Merged the PDFs</summary></task-notification>",
        "<task-notification>PDFs</task-notification>\nRead the output file to retrieve it: /a.pdf",
        "<system-reminder>Two PDF files were merged earlier.</system-reminder>",
        "<system-reminder>This was cut short, while merging PDF files",
        '<teammate-message teammate_id="a">merge the PDFs</teammate-message>',
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nThe PDF files were merged.",
        "This session is being continued from a previous conversation. It merged PDF files.",
        "[IMPORTANT: Background process 7 completed. Output:\n] merged the PDF files",
        "[Mon 2027-01-04 09:00 UTC] An async command you ran earlier has completed: merge PDFs",
        "[Image #1]",
    ],
)
def test_a_turn_that_no_person_wrote_is_left_alone(turn):
    assert read_request(turn).skip is Reason.HOST_MESSAGE


@pytest.mark.parametrize(
    "text",
    [
        "why does <system-reminder> show up in the PDF?",
        "[IMPORTANT] merge the PDFs [all of them]",
        "turn <div>this</div> into a PDF",
        "<task>merge the PDFs</task>",
        "Merge the PDFs.\n\nThen:\n- number the pages\n- save it as out/all.pdf\n- mail it to Sam",
        "merge ~/a/q1.pdf and ~/a/q2.pdf\nkeep the bookmarks",
        "把这两个PDF文件合并，\n然后加上页码。",
        "The PDF won't open",
        "I don't know how to merge PDFs",
        "the tests don't pass after the deploy",
        "don't forget to merge the PDFs",
        "don't let me forget the deploy",
        "it opens the PDF and never closes it",
        "Skip to page 3 of the PDF",
        "Not a single test passes",
        "Never seen this before: the PDF is corrupt",
        "why is $deploy empty in my script?",
        "merge the PDFs in $out-dir",
        "I have no skills in Excel, build me a pivot table",
        "stop failing github actions on my PR",
        "skip the first 10 seconds of this video",
        "I don't need pages 3-5 of this PDF",
        "Hi,\nmerge the PDFs\nThanks!",
        "no pages are found in the PDF",
        "find the PDF files without page numbers",
        "it costs $5, and $HOME is not set",
    ],
)
def test_a_persons_own_words_are_kept_whole(text):
    request = read_request(text, NAMES)
    assert (request.words, request.paste, request.refused) == (text, "", frozenset())


def test_words_and_a_paste_may_share_a_line():
    data = PASTES["json"]
    assert read_request(f"make a PDF of this {data}")[:2] == ("make a PDF of this", data)
    assert read_request(f"{data} make a PDF of this")[:2] == ("make a PDF of this", data)


def test_a_greeting_does_not_hide_the_request():
    assert read_request(f"Hi,\n\n{PASTES['python']}\n\n{ASK}\n\nThanks!").words == ASK


def test_with_no_words_the_paste_leads():
    assert read_request(PASTES["python"]).words == PASTES["python"]


def test_the_limit_is_on_the_persons_words():
    assert read_request(f"{ASK}\n{PASTES['syslog'] * 9000}", most_chars=len(ASK)).words == ASK
    assert read_request(ASK, most_chars=len(ASK) - 1).skip is Reason.TOO_LONG


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("total up @invoices/dec.pdf and Q1.XLSX.", ("pdf", "xlsx")),
        ("zip all *.mp4, e.g. those of version 2.1 on example.com", ("mp4",)),
        ("call os.path.join(a) when done.Then mail a.b@c.org", ()),
    ],
)
def test_a_files_type_is_evidence(text, types):
    assert read_request(text).file_types == types


@pytest.mark.parametrize(
    "text",
    [
        "don't use pdf-tools for this",
        "Don’t use PDF-Tools",
        "please do not use the pdf-tools skill",
        "do it without pdf-tools",
        "merge the PDFs, but not with pdf-tools",
        "no pdf-tools please",
        "never load pdf-tools",
        "skip pdf-tools this time",
        "avoid `pdf-tools`",
        "stop using pdf-tools",
        "use qpdf instead of pdf-tools",
        "anything but pdf-tools",
        "I'd rather you didn't use pdf-tools",
        "I don't think we need pdf-tools here",
        "there's no reason to reach for pdf-tools",
        "under no circumstances use pdf-tools",
        "pdf-tools is not needed",
        "pdf-tools is the wrong skill",
        "leave pdf-tools out of it",
        "use neither release-notes nor pdf-tools",
        "don't use pdf tools",
        "merge the PDFs without using any skills",
        "bitte ohne pdf-tools",
        "pdf-tools is useless here",
        "no skills please",
        "pdf-tools? no thanks",
        "pdf-tools keeps breaking, so don't use it",
        "keep pdf-tools out of this",
        "stay away from pdf-tools",
        "do not, under any circumstances, use pdf-tools",
        "don't use release-notes, deploy or pdf-tools",
        "you can't use pdf-tools here",
    ],
)
def test_a_refused_skill_is_refused(text):
    request = read_request(text, NAMES)
    assert "pdf-tools" in request.refused
    assert not request.named
    assert "tools" not in request.words.lower()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("don't deploy yet", ""),
        ("Ok, let's not deploy today.", "Ok"),
        ("no need to deploy", ""),
        ("hold off on the deploy", ""),
        ("I don't want you to deploy", "I"),
        ("fix the typo but do not deploy it", "fix the typo"),
        ("don't deploy, just merge the PDFs", "just merge the PDFs"),
        ("we're not deploying yet", ""),
        ("leave the deploy alone", ""),
        ("no deploy needed for this", ""),
        ("make sure you don't deploy this", "make"),
        ("never mind the deploy", ""),
        ("skip the deploy and merge the PDFs", "and merge the PDFs"),
        ("don't commit, push or deploy", ""),
        ("don't commit and deploy yet", ""),
        ("Don't create slides, charts or Word documents", ""),
        ("nothing in Jira please", ""),
        ("make slides, not a PDF", "make slides"),
        ("don't use ffmpeg to trim the clip", "to trim the clip"),
    ],
)
def test_what_is_refused_is_cut_from_the_words(text, words):
    request = read_request(text, NAMES)
    assert request.words.strip(" ,.") == words
    assert request.skip is (None if words else Reason.RULED_OUT)


def test_a_word_in_a_refusal_is_not_the_skill_of_that_name():
    assert not read_request("merge them, but don't overwrite the pdf", NAMES).refused
    assert read_request("don't use pdf for this", NAMES).refused == {"pdf"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("use brainstorming", ["superpowers:brainstorming"]),
        ("Use superpowers:brainstorming to plan it", ["superpowers:brainstorming"]),
        ("do this with the pdf skill", ["pdf"]),
        ("now run /deploy", ["deploy"]),
        ("use release notes for this", ["release-notes"]),
        ("don't forget to use pdf-tools", ["pdf-tools"]),
        ("why not use pdf-tools?", ["pdf-tools"]),
        ("don't use pdf-tools, use release-notes", ["release-notes"]),
        ("use pdf-tools and release-notes", ["pdf-tools", "release-notes"]),
        ("drop the last page using pdf-tools", ["pdf-tools"]),
        ("it's not working use pdf-tools", ["pdf-tools"]),
        ("don't use deploy, pdf-tools please", ["pdf-tools"]),
        ("brainstorming please", ["superpowers:brainstorming"]),
        ("use pdf-tools to merge them and deploy", ["pdf-tools"]),
        ("no problem use pdf-tools", ["pdf-tools"]),
        ("if it is not too much trouble use pdf-tools", ["pdf-tools"]),
        ("customers use search, so merge the PDFs", []),
        ("the bug shows up with pdf-tools only", []),
        ("use search params in the URL", []),
        ("we use deploy for that", []),
        ("use the pdf on my desktop", []),
        ("use docs/release-notes.md", []),
    ],
)
def test_a_skill_is_named_only_where_it_is_asked_for(text, named):
    assert list(read_request(text, NAMES).named) == named


@pytest.mark.parametrize(
    "turn",
    [
        "$release-notes for the slow query work",
        "sum up the week with [$release-notes](/skills/release-notes/SKILL.md)",
        '[IMPORTANT: The user has invoked the "release-notes" skill.]\n\nSteps',
        "<command-message>x</command-message>\n<command-name>/release-notes</command-name>",
        '<skill name="release-notes" location="/a/SKILL.md">\nSteps\n</skill>\n\nmerge PDFs',
        "Use the following explicitly referenced skills for this request:\n- release-notes\n\nGo",
    ],
)
def test_an_invoked_skill_leaves_the_turn_alone(turn):
    request = read_request(turn, NAMES)
    assert (request.skip, request.invoked) == (Reason.SKILL_INVOKED, {"release-notes"})


@given(st.lists(st.sampled_from([*WRAPPERS, *PASTES.values(), *NAMES, *'\n []<>$`"', "don't "])))
def test_any_jumble_is_read_without_an_error(parts):
    request = read_request("".join(parts), NAMES)
    assert request.skip or request.message
