import csv
import datetime
import gzip
import io
import json
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from typesafe_client import InputError
from typesafe_client.kit.tables import Row, Table, to_json
from typesafe_client.kit.tables._text import MAX_ROW_CHARS

CLEAN = 'id,text\n1,"Hello, you; yes"\n2,"Two\nlines"\n3,text\n'
ROWS = [
    {"id": "1", "text": "Hello, you; yes"},
    {"id": "2", "text": "Two\nlines"},
    {"id": "3", "text": "text"},
]


def read(content, name="in.csv", column=None, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row.cells for row in Table(Path(name), [column] if column else [], **options)]


def separated(separator):
    return 'id_text\n1_"Hello, you; yes"\n2_"Two\nlines"\n3_text\n'.replace("_", separator)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, CLEAN)
    return file.getvalue()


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
        "Tickets\n\n" + separated(", "),
        "Tickets,\nExported today,\n" + CLEAN,
        "Tickets, all of them\n" + separated(";"),
        'id,text,,\n1,"Hello, you; yes",,\n2,"Two\nlines",,\n3,text,,\n',
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, column):
    assert read(content, column=column) == ROWS


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("in.txt", ["\ufeffa, b", "", " c, d "]),
        ("in.JSONL", ['\ufeff{"text": "a, b"}', "", '" c, d "']),
        ("in.json", ['\ufeff[{"text":', '"a, b"},', "", '" c, d "]']),
        ("in.json", ['{"text":', '"a, b"}', "", '" c, d "']),
        ("in.csv", ["text", "a, b", " c, d "]),
        ("in.csv", ["text", '"a, b"', '" c, d "']),
        ("in.tsv", ["text", "a, b", "", " c, d "]),
    ],
)
def test_one_column_reads_the_same_in_every_format(name, lines, end):
    column = None if name == "in.txt" else "text"
    assert read(end.join(lines), name, column) == [{"text": "a, b"}, {"text": " c, d "}]


@pytest.mark.parametrize(
    ("encoding", "told"),
    [("utf-8", None), ("cp1252", "Windows-1252"), ("utf-16-le", "UTF-16"), ("utf-16-be", "UTF-16")],
)
@pytest.mark.parametrize("word", ["é", "“5 €”", "½ ™ ©", "Straße\xa0…"])
def test_excels_encodings_read_as_utf8_does_and_are_named(encoding, told, word):
    text = "\ufeff" * (told == "UTF-16") + "id,text\r\n" + "1,plain\r\n" * 2000 + f"2,{word}\r\n"
    notes = []
    assert read(text.encode(encoding), column="text", note=notes.append)[-1]["text"] == word
    assert notes == ([f"in.csv: read as {told}; --encoding names another"] if told else [])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n"), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(text):
    (row,) = Table(io.BytesIO(f"a{text}".encode()))
    assert row.cells == {"text": f"a{text}"}


def test_an_encoding_can_be_named():
    assert read("привет".encode("cp1251"), "in.txt", encoding="cp1251") == [{"text": "привет"}]
    with pytest.raises(InputError, match="'klingon' is not a known"):
        read("a", encoding="klingon")


cells = st.text(' ,;|"\n\tab1é', max_size=6) | st.sampled_from(["body", "id", "007", "1e999"])


@given(st.lists(st.lists(cells, min_size=2, max_size=2), max_size=8), st.sampled_from(",;|"))
def test_every_row_comes_out_as_it_went_in(rows, separator):
    csv.writer(file := io.StringIO(), delimiter=separator).writerows([["id", "body"], *rows])
    table = Table(io.BytesIO(file.getvalue().encode()), ["body"], "csv")
    assert [list(row.cells.values()) for row in table] == [r for r in rows if "".join(r).strip()]


def test_json_numbers_are_written_back_as_they_were():
    line = '{"a": 1e999, "b": [1.10, {"c": 0.12345678901234567890123}], "d": 0.5, "e": null}'
    assert [to_json(cells) for cells in read(line, "in.jsonl")] == [line]


def test_a_long_array_is_read_a_piece_at_a_time_with_its_lines():
    values = [[n, "x" * (n % 97)] if n % 3 else n * 1.5e30 for n in range(9000)] + ["y" * 300_000]
    Path("in.json").write_text("[" + ",\n".join(map(json.dumps, values)) + "]")
    assert list(Table(Path("in.json"))) == [(n, {"text": v}) for n, v in enumerate(values, 1)]


def test_a_column_may_be_a_path_into_nested_json():
    row = Row(1, {"User": {"tags": ["a", "b"], "bio": None}, "x.y": 1, "x": {"y": 2}})
    assert [row.get(path) for path in ("user.tags.1", "x.y", "user.tags.2")] == ["b", 1, None]
    assert [row.has(path) for path in ("user.bio", "user.age")] == [True, False]


@pytest.mark.parametrize("content", [CLEAN, json.dumps(ROWS), "\n".join(map(json.dumps, ROWS))])
def test_a_pipes_format_is_told_by_its_first_lines(content):
    assert [row.cells for row in Table(io.BytesIO(content.encode()), ["text"])] == ROWS


def test_a_workbook_reads_as_its_csv_would():
    rows = [["Tickets"], [], ["id", "text", "day"], [1, " a", datetime.date(2026, 1, 2)], [2.5]]
    content, notes = workbook(Notes=[["about"], ["this"]], Data=rows), []
    assert read(content, "in.xlsx", "text", note=notes.append) == [
        {"id": "1", "text": " a", "day": "2026-01-02"},
        {"id": "2.5", "text": "", "day": ""},
    ]
    assert "the sheet 'Data' alone" in notes[0]
    assert read(content, "in.xlsx", sheet="notes") == [{"about": "this"}]
    with pytest.raises(InputError, match=r"no sheet 'x'; there are: .*'Data'"):
        read(content, "in.xlsx", sheet="x")


def test_a_workbook_without_the_extra_names_it(monkeypatch):
    content = workbook(Data=[["text"], ["a"]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"Excel workbook.*\[xlsx\]"):
        read(content, "in.xlsx")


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
        ("Staff\nname,age\nAnn,31\nBo,40\n", {"name": "Ann", "age": "31"}, 2),
        ("comment\nfirst\nsecond\nText\nthird\n", {"comment": "first"}, 4),
    ],
)
def test_a_plain_header_is_found_with_no_column_named_and_is_announced(content, first, count):
    notes = []
    rows = read(content, note=notes.append)
    assert (rows[0], len(rows), len(notes)) == (first, count, 1)


@pytest.mark.parametrize(
    "content",
    [
        "body\nok\nHello, world\nThanks, bye\nYes, please\n",
        'body\n"a; b"\nc; d\ne; f\ng; h\n',
        "body\n1,5\n2,5\n3,5\n4,5\n",
    ],
)
def test_rows_are_never_dropped_as_a_title_on_a_guess(content):
    with pytest.raises(InputError, match=r"line 1: is this a title or the header.*--header-line"):
        read(content)
    assert len(read(content, column="body")) == len(read(content, header_line=1)) == 4


@pytest.mark.parametrize(
    "content",
    ["comment\nfirst\nbody\nthird\n", "id,type\n1,title\n2,body\n3,x\n", "a,b\n\nc,body\nd,e\n"],
)
def test_a_cell_that_equals_the_column_is_not_the_header_unless_the_user_says_so(content):
    with pytest.raises(InputError, match=r"no column 'body'.*--header-line 3"):
        read(content, column="body")
    assert len(read(content, column="body", header_line=3)) == 1


@pytest.mark.parametrize("content", ["1,hello\n2,world\n", "I was charged twice.\nok\n"])
def test_a_table_may_have_no_header(content):
    with pytest.raises(InputError, match=r"line 1 looks like a row.*--no-header"):
        read(content)
    rows = [Row(0, cells).get("1") for cells in read(content, header_line=0)]
    assert rows == [line.split(",")[0] for line in content.splitlines()]


@pytest.mark.parametrize("name", ["in.tsv", "in.txt"])
def test_quotes_between_tabs_may_be_plain_text(name):
    cells = ['"Quoted start', 'size is 5"', '"Great" product', "  indented"]
    content = "".join(f"{n}\t{cell}\n" for n, cell in enumerate(["body", *cells, '"a ""b"""']))
    assert [row["body"] for row in read(content, name, column="body")] == [*cells, 'a "b"']


def test_a_mistyped_column_does_not_turn_a_table_into_plain_lines():
    assert read(CLEAN, "in.txt", "txet") == ROWS
    assert read("a, b\nc\n", "in.txt", "body") == [{"body": "a, b"}, {"body": "c"}]


def test_a_file_that_is_saved_while_it_is_read_is_refused():
    Path("in.txt").write_text("a\nb\n")
    rows = iter(Table(Path("in.txt")))
    next(rows)
    Path("in.txt").write_text("b\na\nc\n")
    with pytest.raises(InputError, match="changed while it was being read"):
        list(rows)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.csv", "id,body\n1,a\n2,b, c\n", "line 3: 3 cells under a header of 2"),
        ("in.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3: a quote is unclosed"),
        ("in.csv", "Tickets, all\n\nname,text\na,b\n", "line 1: is this a title or the header"),
        ("in.csv", "```csv\n" + CLEAN + "```", "Markdown fence"),
        ("in.csv", "a,b,a\n1,2,3\n", "'a' twice"),
        ("in.csv", CLEAN.encode("utf-16-le"), "NUL byte.*--encoding"),
        ("in.txt", "é\n".encode() + "é\n".encode("cp1252"), "not all UTF-8.*--encoding"),
        ("in.jsonl", '{"a": NaN}', "line 1.*NaN"),
        ("in.jsonl", '[\n{"a": 1}\n]', "line 1: expected one JSON value a line.*--format json"),
        ("in.jsonl", "[" * 200 + "]" * 200, "line 1: nested"),
        ("in.json", '[{"a": 1},\n{"a":\n}]', "line 3: not valid JSON"),
        ("in.json", '[{"a": 1}', "expected , or ]"),
        ("in.json", "[1]\n[2]", "line 2.*--format jsonl"),
        ("in.json", '["' + "x" * 3 * MAX_ROW_CHARS, "a row of over"),
        ("in.txt", "x" * (MAX_ROW_CHARS + 1), "line 1: longer than"),
        ("in.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip file is damaged"),
        ("in.csv", b"%PDF-1.7\n\xe2", "it is a PDF"),
        ("in.xls", b"\xd0\xcf\x11\xe0\xa1", r"such as \.xls"),
        ("in.parquet", b"PAR1\x15\x04", "a Parquet file"),
        ("in.zip", zipped("in.csv"), "a zip archive"),
        ("in.docx", zipped("word/document.xml"), "a Word document"),
        ("in.xlsx", zipped("xl/torn"), "can't be read as an Excel workbook"),
        ("in.bin", b"\x01\x02\n\x00\x03", "line 2.*no text file"),
        ("in.xml", "<a>\n</a>", "it is XML"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_names_its_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)
