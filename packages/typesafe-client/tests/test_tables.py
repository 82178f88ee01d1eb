from pathlib import Path

import pytest

from typesafe_client import InputError
from typesafe_client.kit.tables import MAX_ROW_CHARS, read_rows

CLEAN = 'id,text\n1,"Hello, you; yes"\n2,"Two\nlines"\n3,text\n'
ROWS = [
    {"id": "1", "text": "Hello, you; yes"},
    {"id": "2", "text": "Two\nlines"},
    {"id": "3", "text": "text"},
]


def read(content, name="in.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row.cells for row in read_rows(Path(name), **options)]


def separated(separator):
    return 'id_text\n1_"Hello, you; yes"\n2_"Two\nlines"\n3_text\n'.replace("_", separator)


@pytest.mark.parametrize("column", [None, "TEXT"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        *map(separated, [";", "\t", "|", ", "]),
        "sep=;\n" + separated(";"),
        "\n\n" + CLEAN.replace("\n3", "\n,\n\n3") + ",\n",
        "Tickets\n\n" + CLEAN,
        "Tickets,\nExported today,\n" + CLEAN,
        "Tickets, all of them\n" + separated(";"),
        'id,text,,\n1,"Hello, you; yes",,\n2,"Two\nlines",,\n3,text,,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, column):
    assert read(content, column=column) == ROWS


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("in.txt", ["\ufeffa, b", "", " c, d "]),
        ("in.JSONL", ['\ufeff{"text": "a, b"}', "", '"c, d"']),
        ("in.csv", ["text", "a, b", "c, d"]),
        ("in.csv", ["My tickets", "text", '"a, b"', '"c, d"']),
        ("in.tsv", ["text", "a, b", "", "c, d"]),
    ],
)
def test_one_column_reads_the_same_in_every_format(name, lines, end):
    assert read(end.join(lines), name) == [{"text": "a, b"}, {"text": "c, d"}]


def test_a_short_row_is_padded_and_a_nameless_column_is_named():
    assert read(",a,b\n0,1,2\n1,1,2\n2,x\n")[2] == {"column 1": "2", "a": "x", "b": ""}


@pytest.mark.parametrize(
    ("content", "first", "count"),
    [
        (",body\n0,first\n1,second\n", {"column 1": "0", "body": "first"}, 2),
        ('"","x"\n"1","first"\n"2","second"\n', {"column 1": "1", "x": "first"}, 2),
        ("Report,2026-01-01\nid,who,body\n1,a,b\n", {"id": "1", "who": "a", "body": "b"}, 1),
        ("Report,today,\nid,who,body\n1,a,b\n", {"id": "1", "who": "a", "body": "b"}, 1),
        ("Staff\n\nname,city\nAnn,Leeds\nBo,York\n", {"name": "Ann", "city": "Leeds"}, 2),
        ("Staff,\nname,city\nAnn,Leeds\nBo,York\n", {"name": "Ann", "city": "Leeds"}, 2),
        ("Staff\nname,age\nAnn,31\nBo,40\n", {"name": "Ann", "age": "31"}, 2),
    ],
)
def test_a_plain_header_is_found_with_no_column_named(content, first, count):
    rows = read(content)
    assert (rows[0], len(rows)) == (first, count)


@pytest.mark.parametrize(
    "content",
    [
        "body\nok\nHello, world\nThanks, bye\nYes, please\n",
        'body\n"a; b"\nc; d\ne; f\ng; h\n',
        "body\n1,5\n2,5\n3,5\n4,5\n",
        "body,\nfirst,\nsecond,\nthird,call back\nfourth,\n",
    ],
)
def test_rows_are_never_dropped_as_a_title_on_a_guess(content):
    with pytest.raises(InputError, match="line 1: is this a title or the header"):
        read(content)
    assert len(read(content.replace("call back", ""), column="body")) == 4


def test_a_value_that_is_like_the_columns_name_is_not_the_header():
    rows = read("id,type,words\n1,title,a\n2,body,b\n3,title,c\n", column="body")
    assert [row["type"] for row in rows] == ["title", "body", "title"]


@pytest.mark.parametrize("name", ["in.tsv", "in.txt"])
def test_quotes_between_tabs_may_be_plain_text(name):
    cells = ['"Quoted start', 'size is 5"', '"Great" product']
    content = "".join(f"{n}\t{cell}\n" for n, cell in enumerate(["body", *cells, '"a ""b"""']))
    assert [row["body"] for row in read(content, name, column="body")] == [*cells, 'a "b"']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.csv", "id,body\n1,a\n2,b, c\n", "line 3: 3 cells under a header of 2"),
        ("in.csv", "id,body\n1,a, b\n2,b, c\n", "line 2: 3 cells under a header of 2"),
        ("in.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3: a quote is unclosed"),
        ("in.csv", "Tickets, all\n\n" + CLEAN, "line 1: is this a title or the header"),
        ("in.csv", "```csv\n" + CLEAN + "```", "Markdown fence"),
        ("in.csv", "a,b,a\n1,2,3\n", "'a' twice"),
        ("in.csv", CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("in.csv", CLEAN.encode("utf-16-le"), "save it as UTF-8"),
        ("in.txt", "café".encode("cp1252"), "save it as UTF-8"),
        ("in.jsonl", '{"a": NaN}', "line 1.*NaN"),
        ("in.json", '[\n{"a": 1}\n]', "line 1: expected one JSON value a line"),
        ("in.json", '[{"a": 1}, {"a": 2}]', "line 1.*array"),
        ("in.txt", "x" * (MAX_ROW_CHARS + 1), "line 1: longer than"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_names_its_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)
