"""Vocabulary files and label maps read alike however they were saved."""

import codecs

import pytest

from tfrwidget import TFRecordError
from tfrwidget._schema.vocabulary import parse_vocabulary

NAMES = {0: "café", 1: " ", 2: "new york"}
CLEAN = {
    "names.txt": "café\n \nnew york\n",
    "charset.txt": "0\tcafé\n1\t \n2\tnew york\n",
    "map.pbtxt": "".join(
        f"item {{\n  id: {n}\n  name: '{name}'\n}}\n" for n, name in NAMES.items()
    ),
    "names.JSON": '{\n"café": 0,\n" ": 1,\n"new york": 2\n}\n',
}


@pytest.mark.parametrize("file_name", CLEAN)
def test_saved_on_windows(file_name):
    data = codecs.BOM_UTF8 + (CLEAN[file_name] + "\n\n").replace("\n", "\r\n").encode()
    assert parse_vocabulary(data, file_name).known == NAMES


@pytest.mark.parametrize(
    ("file_name", "text"),
    [
        ("a.txt", "café  \n \nnew york \n"),
        ("a.tsv", "0.0\tcafé\t\n1.0\t \t\n2E+00\tnew york\t\n"),
        ("a.tsv", '"0"\t"café"\n"1"\t" "\n"2"\t"new york"\n'),
        ("a.csv", 'id,name\n0,café\n1," "\n2,new york\n'),
        ("a.csv", "0;café;\n1; ;\n2;new york;\n"),
        ("a.json", '{"café": "0", " ": "1", "new york": "2"}'),
        ("a.json", '{"0": ["n01", "café"], "1": ["n02", " "], "2": ["n03", "new york"]}'),
    ],
)
def test_as_editors_spreadsheets_and_libraries_write_them(file_name, text):
    assert parse_vocabulary(text.encode(), file_name).known == NAMES


def test_names_that_look_like_numbers_or_quotes_stay_names():
    assert parse_vocabulary(b'1,000\n"\n7\n', "a.txt").known == {0: "1,000", 1: '"', 2: "7"}
    assert parse_vocabulary(b'0\t"\n1\t,\n', "a.txt").known == {0: '"', 1: ","}
    assert parse_vocabulary(b'{"7": 0, "8": 1}', "a.json").known == {0: "7", 1: "8"}


@pytest.mark.parametrize(
    ("file_name", "data", "cause"),
    [
        ("a.txt", b"\r\n", "holds no names"),
        ("a.txt", "café".encode("utf-16"), "Save it as UTF-8"),
        ("a.txt", b"0\ta\n1\tb\n2.5\tc\n", "line 3"),
        ("a.json", b'{"a": 0, "b": null}', "the id of 'b' is None"),
    ],
)
def test_a_refusal_names_its_cause(file_name, data, cause):
    with pytest.raises(TFRecordError, match=cause):
        parse_vocabulary(data, file_name)


PETS = {0: "dog", 1: "sea bird", 2: "cat"}


@pytest.mark.parametrize(
    "text",
    [
        "cat\t2\ndog\t0\nsea bird\t1\n",
        "name,id\ncat,2\ndog,0\nsea bird,1\n",
        "cat, 2\ndog, 0\nsea bird, 1\n",
        "Class Name;Class ID\ncat;2\ndog;0\nsea bird;1\n;\n",
        '"cat"\t2\n"dog"\t0\n"sea bird"\t1\n',
        "1 sea bird\n2 cat\n0 dog\n",
        "id name\n 0  dog\n 1  sea bird\n 2  cat\n",
        "0:dog\n1:sea bird\n2:cat\n",
        "0. dog\n1. sea bird\n2. cat\n",
        "dog 0\nsea bird 1\ncat 2\n",
        "cat = 2\ndog = 0\nsea bird = 1\n",
        "index,mid,display_name\n0,/m/1,dog\n1,/m/2,sea bird\n2,/m/3,cat\n",
        "count,name,id\n9,cat,2\n9,dog,0\n4,sea bird,1\n",
        ",name\n2,cat\n0,dog\n1,sea bird\n",
        "name,label\ncat,2\ndog,0\nsea bird,1\n",
        '{\n"cat": 2,\n"dog": 0,\n"sea bird": 1\n}\n',
        '[{"id": 2, "name": "cat"}, {"id": 0, "name": "dog"}, {"id": 1, "name": "sea bird"}]',
        # Scores and counts, where the line is the id.
        "dog\t0\nsea bird\t-0\ncat\t-1\n",
        "dog\t90\nsea bird\t4\ncat\t4\n",
        "word,count\ndog,3\nsea bird,2\ncat,1\n",
    ],
)
@pytest.mark.parametrize("file_name", ["a.txt", "a.csv"])
def test_tables_of_ids_and_names(file_name, text):
    assert parse_vocabulary(text.encode(), file_name).known == PETS


def test_ids_may_have_gaps_and_names_may_be_numbers():
    assert parse_vocabulary(b"car\t3\nsign\t13\n", "a.txt").known == {3: "car", 13: "sign"}
    assert parse_vocabulary(b"50\t0\n30\t1\n", "a.txt").known == {0: "50", 1: "30"}
    assert parse_vocabulary(b"0\t50\n1\t30\n", "a.txt").known == {0: "50", 1: "30"}


def test_one_column_of_a_spreadsheet_may_have_a_heading():
    assert parse_vocabulary(b'name\ndog\n"a, b"\n', "a.csv").known == {0: "dog", 1: "a, b"}
    assert parse_vocabulary(b"name\ndog\n", "a.txt").known == {0: "name", 1: "dog"}


@pytest.mark.parametrize(
    "names",
    [
        ["20 mph", "30 mph", "stop"],
        ["class 0", "class 1", "class 2"],
        ["Audi S4 Sedan 2012", "Audi S4 Sedan 2007", "BMW M3 Coupe 2012"],
        ["tench, Tinca tinca", "goldfish, Carassius auratus"],
        ["2 of clubs", "2 of hearts", "3 of clubs", "3 of hearts", "3 of spades"],
        ["[PAD]", '"', ",", "1", "##s"],
        ["3", "5", "7"],
    ],
)
def test_names_with_numbers_or_commas_are_no_table(names):
    assert parse_vocabulary("\n".join(names).encode(), "a.txt").known == dict(enumerate(names))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cat\t3\ndog\t2\nbird\t1\n", "ids or counts"),
        ("cat,30\ndog,70\nbird,10\n", "ids or counts"),
        ("the 900\nof 70\nand 10\n", "parts of the names"),
        ("5 cents\n2 euros\n", "parts of the names"),
        ("0,2\n1,0\n2,1\n", "every column holds numbers"),
        ("name,id\n", "holds no names"),
        ("name,id\n,0\n,1\n", "holds no names"),
        ("cat,0\ndog,one\nbird,2\n", "line 2"),
        ("Classes\n0 cat\n1 dog\n2 bird\n", "line 1"),
    ],
)
def test_an_ambiguous_table_is_refused(text, cause):
    with pytest.raises(TFRecordError, match=cause):
        parse_vocabulary(text.encode(), "a.txt")
