import math
import random

import pytest

from pupiledge.system import tables
from pupiledge.system.tables import Table, TableError

ROWS = [("a, b", 1.25, 0.5), ("=1+1", 1234.5, None)]


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return [
        (row.text("name"), row.number("start"), None if math.isnan(x := row.fraction("x", empty=math.nan)) else x)
        for row in Table(path, ["start", "x"], ["name"])
    ]


@pytest.mark.parametrize(
    "text",
    [
        'name,start,x\n"a, b",1.25,0.5\n=1+1,1234.5,\n',
        '\ufeffMy study\r\n\r\n Name ;START (s);X;Notes\r\na, b;1,25;50%;"two\nlines"\r\n;;;\r\n=1+1;1.234,5',
        "x\tstart\tname\r.5\t1.25\ta, b\rx\tstart\tname\rNA\t1 234.5\t=1+1\r",
        'sep=,\nname,start,x\n"a, b","1,25","0,5"\n=1+1,"1234,5",,,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty; it needs the columns start, x"),
        ("1,0.5\n", "has no header"),
        ("Title\nstart (ms);x\n", "line 2: the header lacks start, and has 'start .ms.'"),
        ("start,x,X\n", "more than one x column"),
        ("start,x\n1,0,5\n", "line 2: more cells"),
        ("start,x\n\n1,960\n", "line 3: x is 960, .* not pixels"),
        ("start,x\n,1\n", "start is empty"),
        ("start,x\ninf,1\n", "not a number"),
        ("start,x\n1.266.667,1\n", "misread"),
        ("start;x\n1.500;1\n2000;0,5\n", "line 2: start is 1.500, which can be read in two ways"),
        ('start,x\n1,0.5\n"1,500",1\nx,x\n', "line 3: .* two ways"),
        ('start,x\n"1,500",1\n', "two ways"),
        ('start,x,name\n1,1,"open\n2,1,lost\n', "line 2: a quote is never closed"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(TableError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named(tmp_path, encoding):
    with pytest.raises(TableError, match="not UTF-8"):
        read(tmp_path, "start,x,name\n1,1,é\n", encoding)


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_BYTES", 10)
    with pytest.raises(TableError, match="limit"):
        read(tmp_path, "start,x\n1,1\n")


def test_any_text_gives_rows_or_a_message(tmp_path):
    chance, read_whole = random.Random(0), 0
    for _ in range(300):
        try:
            rows = read(tmp_path, "start,x\n" + "".join(chance.choices('001,,.;"\n\r\0 -e%', k=chance.randrange(9))))
        except TableError as error:
            assert "table.csv" in str(error)
        else:
            read_whole += len(rows)
            assert all(math.isfinite(start) and 0 <= (x or 0) <= 1 for _, start, x in rows)
    assert read_whole
