import pytest

from venire.spec.strings import catalogues
from venire.spec.study.reading import read_study_file
from venire.spec.study.ready_made import FORMS
from venire.spec.study.translations import translation_gaps

START = "venire: 1\nname: taste\n"
POOL = "pools: [{name: us}]\n"


@pytest.fixture
def read(tmp_path):
    def run(rest):
        (tmp_path / "study.yaml").write_text(START + rest, encoding="utf-8")
        (tmp_path / "items.csv").write_text("item,response,response_b\na,One,Two\n")
        return read_study_file(tmp_path / "study.yaml")

    return run


@pytest.mark.parametrize("form", FORMS)
def test_each_ready_made_form_is_complete_in_every_language(read, form):
    pools = ", ".join(f"{{name: {tag}, language: {tag}}}" for tag in catalogues())
    file = read(f"form: {form}\nquestionnaire: standard\npools: [{pools}]")
    assert (file.problems, len(file.spec.pools)) == ([], 16)
    assert translation_gaps(file.spec, [], {}) == []


def test_the_safety_form_has_two_axes(read):
    fields = read(f"form: safety\n{POOL}").spec.form.fields
    assert {name: len(field.options) for name, field in fields.items()} == {
        **{"safety": 2, "safety.category": 7, "safety.severity": 5},
        **{"culture": 2, "culture.category": 9, "culture.severity": 5},
    }


def test_a_ready_made_form_can_be_edited(read):
    spec = read(
        f"form: cultural_rating\nomit: relevance\n{POOL}strings: {{question_rationale: Because?}}\n"
        "questions: [{name: note, type: text, text: More?},"
        " {name: appeal, points: 7, rationale: true}]"
    ).spec
    fields = spec.form.fields
    assert list(fields) == ["appropriateness", "appeal", "appeal.rationale", "note"]
    assert (len(fields["appeal"].values), fields["appeal.rationale"].text) == (7, {"": "Because?"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("questions: [{name: appeal, points: x}]", "appeal.points: should be a whole number"),
        ("omit: [beauty]", "no question 'beauty'"),
        ("strings: {nxet: On}", "did you mean 'next'"),
        ("questions: [{name: appeal, show_if: {relevance: 1}}]", "not an earlier question"),
        ("checks: [{kind: attention, item: b, expect: {appeal: 1}}]", "no item 'b'"),
        ("checks: [{kind: attention, item: a, expect: {appeal: 6}}]", "are 1, 2, 3, 4, 5"),
        ("checks: [{kind: gold, item: a, expect: {appeal: 1}}]", "name the pools"),
        ("questionnaire: [{name: pool, type: text, text: x}]", "already has 'pool'"),
    ],
)
def test_a_mistake_is_named_with_its_line(read, line, cause):
    [problem] = read(f"form: cultural_rating\n{POOL}{line}").problems
    assert (problem.place, cause in problem.message) == ("line 5", True), problem


@pytest.mark.parametrize(
    ("pool", "cause"),
    [
        ("panel: prolific", "so people get paid"),
        ("panel: {codes: {complete: X}}", "annotator's id"),
        ("panel: {id_parameter: u, return_urls: {complete: 'javascript:x'}}", "https://"),
        ("panel: {id_parameter: u, return_urls: {complete: 'https://p.example/{t}'}}", "fills {t}"),
        ("requires: {lives: us}", "not a screening question"),
    ],
)
def test_a_pool_with_a_broken_panel_or_screening_rule_is_refused(read, pool, cause):
    assert (
        cause in read(f"form: cultural_rating\npools: [{{name: us, {pool}}}]").problems[0].message
    )
