import re
from importlib import resources
from pathlib import Path

import pytest
from jinja2 import nodes
from rich.cells import cell_len

import reportgen
from reportgen.model.families import FAMILIES
from reportgen.render.terminal import explanation, summary
from reportgen.render.wording import catalogue
from reportgen.results import FINDING_CODES

EXAMPLES = Path(__file__).parents[2] / "examples"
ENGLISH, KOREAN = catalogue("en"), catalogue("ko")

NAME, NUMBER = "name", "number"
USERS_TEXT = {
    "target", "event", "other_level", "exposure", "column", "label", "level", "segment", "name", "job", "source",
    "title",
}  # fmt: skip
NAME_FILTERS = {"name", "names", "code", "listed"}
# A percentage ends in its sign, which is read as a noun and takes its particles.
FILTERS_WITH_A_FIXED_ENDING = {"pct", "percent"}
# The catalogue's own phrases, which are followed only by particles that have one form.
OWN_PHRASES = {"scored_rows", "judged_rows"}
MAY_FOLLOW = {
    "phrase": "에서|의",
    NAME: "번|인 ",  # a row's name is often its number
    # Counters, and the endings that are the same after a vowel and after a consonant.
    NUMBER: "개|건|번|배|차|회|줄|년|월|일|뿐|만큼|까지|이다|이고|이며|이면서|이므로|이어서|이었다|이지만|인 ",
}


def in_each_family(language):
    """Every sentence by key, and once for each family, with its words in place, where it takes any."""

    def filled(source, family):
        def words(match):
            return filled(language.sentences[f"families.{family}.{match[1]}"], family)

        return re.sub(r"{{ family\.(\w+)(?: \| sentence_case)? }}", words, source)

    return {
        f"{key} {family}" if "family." in source else key: filled(source, family)
        for key, source in language.sentences.items()
        for family in FAMILIES
        if not key.startswith("families.")
    }


def variables(source):
    """Every variable and dotted attribute that a sentence reads, without the methods that it calls."""
    tree = ENGLISH.environment.parse(source)
    methods = [call.node for call in tree.find_all(nodes.Call)]
    read = (node for node in tree.find_all((nodes.Name, nodes.Getattr)) if not any(node is m for m in methods))
    return set(filter(None, map(dotted, read)))


def dotted(node):
    if isinstance(node, nodes.Getattr):
        return (owner := dotted(node.node)) and f"{owner}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) else None


def joins(node, before):
    """Yields each (what came last, the text after it) over every path through a sentence; returns its last things."""
    match node:
        case list():
            for child in node:
                before = yield from joins(child, before)
            return before
        case nodes.Template(body=children) | nodes.Output(nodes=children):
            return (yield from joins(children, before))
        case nodes.If():
            branches = [node.body, *(branch.body for branch in node.elif_), node.else_]
        case nodes.CondExpr():
            branches = [node.expr1, node.expr2 or []]
        case nodes.TemplateData(data=text) | nodes.Const(value=str(text)):
            yield from ((last, text) for last in before)
            return set() if text else before
        case nodes.Filter(name=name) if name in FILTERS_WITH_A_FIXED_ENDING:
            return set()
        case nodes.Name(name=name) if name in OWN_PHRASES:
            return {"phrase"}
        case nodes.Getitem(node=nodes.Dict()):
            return set()
        case _:
            is_name = node.name in NAME_FILTERS if isinstance(node, nodes.Filter) else dotted(node) in USERS_TEXT
            return {NAME if is_name else NUMBER}
    lasts = set()
    for branch in branches:
        lasts |= yield from joins(branch, before)
    return lasts


def misplaced_particles(source):
    return [
        text
        for last, text in joins(KOREAN.environment.parse(source), set())
        if re.match("[가-힣]", text) and not re.match(MAY_FOLLOW[last], text)
    ]


def test_both_languages_have_the_same_files():
    english, korean = ({f.name for f in (resources.files("reportgen") / "locales" / x).iterdir()} for x in ("en", "ko"))
    assert korean == english


def test_both_have_the_same_keys_and_their_table_columns_in_the_same_order():
    assert KOREAN.sentences.keys() == ENGLISH.sentences.keys()
    english, korean = ([key for key in c.sentences if ".columns." in key] for c in (ENGLISH, KOREAN))
    assert korean == english


def test_each_sentence_uses_the_same_variables():
    english, korean = in_each_family(ENGLISH), in_each_family(KOREAN)
    # Korean says whether a ratio is a rise, where English lets the number speak.
    differences = {key: (variables(english[key]) ^ variables(korean[key])) - {"rises"} for key in english}
    assert {key: names for key, names in differences.items() if names} == {}
    assert variables("{{ m.r2 | pct if not weak }}{{ 'a b'.split()[n] }}") == {"m", "m.r2", "weak", "n"}


def test_a_sentence_is_left_empty_in_both_or_in_neither():
    english, korean = ({key for key, text in c.sentences.items() if not text} for c in (ENGLISH, KOREAN))
    assert korean == english


def test_every_korean_sentence_compiles():
    for source in KOREAN.sentences.values():
        assert KOREAN.environment.compile(source)


def test_no_particle_depends_on_a_name_or_a_number():
    found = {key: misplaced_particles(source) for key, source in in_each_family(KOREAN).items()}
    assert {key: texts for key, texts in found.items() if texts} == {}


@pytest.mark.parametrize(
    ("source", "misplaced"),
    [
        ("{{ column | name }}는 크다", True),
        ("{{ target }}의 평균", True),
        ("{% if a %}{{ columns | names }}{% else %}변수{% endif %}가 크다", True),
        ("{{ column | name }}{{ '이' if a else '은' }} 크다", True),
        ("{{ m.r2 | score }}로 나타났다", True),
        ("{{ column | name }} 값은 {{ m.r2 | score }}이다", False),
    ],
)
def test_the_search_for_particles_finds_them(source, misplaced):
    assert bool(misplaced_particles(source)) == misplaced


@pytest.mark.parametrize(
    ("file", "target", "terms"),
    [
        (
            "scores-ko.csv",
            "기말고사",
            ["다중공선성", "과적합", "분산팽창지수", "등분산성", "수정된 결정계수", "다중회귀분석"],
        ),
        ("churn.csv", "churned", ["로지스틱 회귀분석", "오즈비", "이탈도", "혼동행렬"]),
    ],
)
def test_a_korean_report_uses_a_courses_terms_and_no_english_prose(tmp_path, file, target, terms):
    audit = reportgen.audit(EXAMPLES / file, target=target, lang="ko")
    audit.save(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text(encoding="utf-8") + summary(audit, [])
    assert [term for term in terms if term not in text] == []
    assert re.findall(r"(?i)\b(?:the|of|and|is|with|for)\b", text.replace(str(EXAMPLES), "")) == []


def test_every_finding_is_explained_in_korean_within_the_terminals_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    for code in FINDING_CODES:
        _, *lines = explanation(code, "ko").splitlines()
        assert "대처 방법" in lines
        assert max(map(cell_len, lines)) <= 60
