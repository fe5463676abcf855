import json

import pytest

from tests.data.views import cells, notes


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            "School,Pupils,,,,Budget\n,Primary,,Secondary,,\n,Boys,Girls,Boys,Girls,",
            "School|Primary Boys|Primary Girls|Secondary Boys|Secondary Girls|Budget",
        ),
        (
            ",2019,,,2020,\n,Town,,Farm,Town,\nArea,m,f,m,m,f",
            "Area|2019 Town m|2019 Town f|Farm m|2020 Town m|2020 Town f",
        ),
        ("Area,Size,Age,Sales,,Staff\n,,,Home,Abroad,", "Area|Size|Age|Sales Home|Sales Abroad|Staff"),
        ("Area,Size,Age,Sales,,Staff\n,,,2019,2020,", "Area|Size|Age|Sales 2019|Sales 2020|Staff"),
        ("Area,Size,Age,Sales,,Staff\n,m2,yr,Home,Abroad,", "Area|Size|Age|Sales Home|Sales Abroad|Staff"),
        ("Schools of the county,,,,,\nArea,Size,Age,Sales,,\n,,,Q1,Q2,Q3", "Area|Size|Age|Q1|Q2|Q3"),
    ],
)
def test_each_column_is_named_from_the_cells_above_it(read, header, names):
    table = read(header + "\n" + "".join(f"S{i},{i * 7 % 5},{i * i},1.5,{i % 3},{40 - i}\n" for i in range(12)))
    assert ("|".join(table.columns), len(table)) == (names, 12)
    assert "header-rows" in notes(table)


@pytest.mark.parametrize("options", [2, 9])
@pytest.mark.parametrize("key", ["{}", "R_{}"])
def test_a_surveymonkey_export(read, options, key):
    pets = [f"Pet {chr(65 + k)}" for k in range(options)]
    lines = [
        ["Respondent ID", "Do you cycle?", "Which pets?", *[""] * (options - 1), "Town", "Why?"],
        ["", "Response", *pets, "Response", "Open-Ended Response"],
        *([key.format(9000 + i), ["Yes", "No"][i % 2], *pets, "Oslo", "Fun"] for i in range(12)),
    ]
    table = read("\n".join(map(",".join, lines)))
    names = list(table.columns)
    assert names[:2] + names[-2:] == ["Respondent ID", "Do you cycle?", "Town", "Why?"]
    assert [name[-5:] for name in names[2:-2]] == pets
    assert cells(table)["Do you cycle?"] == ["Yes", "No"] * 6


def test_a_surveymonkey_export_with_plain_questions_only(read):
    table = read("ID,Cycle?,Helmet?\n,Response,Response\n" + "".join(f"{i},Yes,No\n" for i in range(5)))
    assert (list(table.columns), table.row_numbers[0]) == (["ID", "Cycle?", "Helmet?"], 3)


def test_a_first_row_of_data_with_blanks_is_no_subheader(read):
    assert len(read("id,outcome,arm\n,Response,a\n2,None,b\n3,Response,a\n4,None,a\n")) == 4


@pytest.mark.parametrize("answer", ["{}", "Plan {}"])
def test_a_qualtrics_export(read, answer):
    keys = ",".join('"' + json.dumps({"ImportId": key}).replace('"', '""') + '"' for key in ("_recordId", "QID1"))
    question = '"' + "Please read this.\n\n" * 80 + 'Rate it from 1 to 5"'
    rows = "".join(f"R_{i},{answer.format(i % 3)}\n" for i in range(9))
    table = read(f"ResponseId,Q1\nResponse ID,{question}\n{keys}\n{rows}")
    assert (list(table.columns), len(table), notes(table)["unit-rows"]["rows"]) == (["ResponseId", "Q1"], 9, [2, 3])
