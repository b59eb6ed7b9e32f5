import pytest
from django.apps import apps

from tests.support.reasons import QUESTIONS, give_reasons, study_with_reasons
from venire.accounts.access import Access
from venire.annotation.people.annotators import exclude, reinstate
from venire.annotation.people.erasure import erase
from venire.encoders import TEXT_ENCODER
from venire.problems import InputError
from venire.taxonomy import proposing
from venire.taxonomy.proposing import propose_categories
from venire.taxonomy.reading import counted_placements, read_answers, summarise
from venire.taxonomy.services import (
    drop_categories,
    group_answers,
    merge_categories,
    move_answers,
    name_category,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def taxonomy(load):
    return propose_categories(study_with_reasons(load), "why")


def owner(taxonomy):
    return Access.of_command_line(taxonomy.study)


def answer(taxonomy, text):
    [found] = [a for a in read_answers(taxonomy, counted_placements(taxonomy)) if a.text == text]
    return found


def counts(taxonomy):
    return [[share.count for share in summary.pools] for summary in summarise(taxonomy)]


def spicy(taxonomy):
    proposals = [answer(taxonomy, text).category for text in ("spicy", "太辣了")]
    merged = merge_categories(owner(taxonomy), taxonomy, proposals)
    return name_category(owner(taxonomy), taxonomy, merged.pk, "spicy", {"en": "Hot"})


def test_proposals_are_counted_by_pool_and_a_merged_one_shows_both(taxonomy):
    assert counts(taxonomy) == [[3, 0], [2, 0], [0, 2], [0, 2], [1, 0]]
    spicy(taxonomy)
    first = summarise(taxonomy)[0]
    assert [(s.pool, s.count, s.of) for s in first.pools] == [("us", 3, 6), ("cn", 2, 4)]
    assert {example.pool for example in first.examples} == {"us", "cn"}


def test_grouping_again_keeps_the_researchers_work_and_takes_in_new_answers(taxonomy):
    move_answers(owner(taxonomy), taxonomy, [answer(taxonomy, "blurry").id], spicy(taxonomy).pk)
    drop_categories(owner(taxonomy), taxonomy, [answer(taxonomy, "价格贵").category], dropped=True)
    give_reasons(taxonomy.study, "us", ["so expensive"])
    for _ in range(2):
        taxonomy = propose_categories(taxonomy.study, "why")
        assert counts(taxonomy) == [[4, 2], [3, 0], [0, 2], [0, 0]]
    assert [category.name for category in taxonomy.named_categories()] == ["spicy"]
    logged = taxonomy.study.activity.order_by("pk").values_list("action", flat=True)
    edits = ["merged categories", "named a category", "moved answers", "dropped categories"]
    assert list(logged)[-4:] == edits


def test_no_word_of_someone_who_withdraws_is_left(load):
    study = study_with_reasons(load)
    leaving = give_reasons(study, "us", ["zanzibar cloves", "cloves of zanzibar"])
    taxonomy = propose_categories(study, "why")
    assert "zanzibar" in str(summarise(taxonomy))
    models = apps.get_app_config("taxonomy").get_models()
    assert "zanzibar" not in str([list(model.objects.values()) for model in models])
    erase(leaving)
    assert "zanzibar" not in str(summarise(taxonomy))
    assert (taxonomy.placements.count(), len(counts(taxonomy))) == (10, 5)


def test_someone_may_withdraw_while_the_answers_are_being_grouped(load, monkeypatch):
    study = study_with_reasons(load)
    leaving, group_texts = give_reasons(study, "us", ["spicy food"]), proposing.group_texts
    monkeypatch.setattr(proposing, "group_texts", lambda t: erase(leaving) or group_texts(t))
    assert propose_categories(study, "why").placements.count() == 10


def test_an_excluded_persons_answers_do_not_count_until_they_are_reinstated(taxonomy):
    spicy(taxonomy)
    exclude(person := taxonomy.study.pools.get(name="cn").annotators.get(), reason="Careless")
    assert counts(taxonomy) == [[3, 0], [2, 0], [1, 0]]
    propose_categories(taxonomy.study, "why")
    reinstate(person)
    assert counts(taxonomy)[0] == [3, 2]


def test_past_the_limit_each_pool_has_its_share_of_a_sample(load, monkeypatch):
    monkeypatch.setattr(proposing, "MAX_ANSWERS", 6)
    taxonomy = propose_categories(study_with_reasons(load), "why")
    assert [share.of for share in summarise(taxonomy)[0].pools] == [3, 3]
    assert (taxonomy.sampled, taxonomy.answers_found) == (True, 10)


def test_a_name_that_could_not_be_an_option_is_refused(taxonomy):
    spicy(taxonomy)
    for name, label in [
        *((name, {}) for name in ("", "SPICY", "Other", "cannot_judge", "a.b", "=1+1", "x" * 65)),
        *(("fine", label) for label in ({"english!": "x"}, {"en": "\0"}, {"\ud800": "x"})),
    ]:
        with pytest.raises(InputError):
            name_category(owner(taxonomy), taxonomy, None, name, label)
    assert len(taxonomy.named_categories()) == 1


def test_a_move_with_an_unknown_answer_moves_none(taxonomy):
    with pytest.raises(InputError, match="no longer here"):
        move_answers(owner(taxonomy), taxonomy, [answer(taxonomy, "spicy").id, 10**9], None)
    assert counts(taxonomy)[0] == [3, 0]


def test_there_must_be_free_text_to_group(load):
    study = load(questions=QUESTIONS)
    for question, refusal in (("why", "Nobody has answered"), ("kind", "no free-text question")):
        with pytest.raises(InputError, match=refusal):
            propose_categories(study, question)


def test_the_worker_groups_by_meaning_or_says_that_it_could_not(
    load, local_model, monkeypatch, tmp_path
):
    monkeypatch.delenv("VENIRE_GROUPING")
    access = Access.of_command_line(study_with_reasons(load))
    group_answers(access, lambda *_: None, "why")
    taxonomy = access.study.taxonomies.get()
    assert taxonomy.by_meaning
    assert counts(taxonomy) == [[3, 2], [2, 2], [1, 0]]

    (tmp_path / TEXT_ENCODER).mkdir(parents=True)  # a download that was cut short
    monkeypatch.setenv("VENIRE_MODELS", str(tmp_path))
    assert "could not be loaded" in group_answers(access, lambda *_: None, "why")["message"]
    assert not access.study.taxonomies.get().by_meaning
