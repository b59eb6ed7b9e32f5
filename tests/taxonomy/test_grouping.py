import pytest

from benchmarks.taxonomy.__main__ import labelled, measure
from venire.encoders import TEXT_ENCODER, Encoder
from venire.taxonomy.grouping import group_texts


def grouped(texts):
    return sorted(sorted(index for index, _ in group) for group in group_texts(texts))


def test_answers_that_are_grouped_mostly_share_a_label_in_every_language():
    *rows, _ = measure(labelled("held_out"))
    assert [row["language"] for row in rows] == ["en", "zh-Hans", "ko", "ur"]
    for row in rows:
        assert row["precision"] > max(0.5, 3 * row["by chance"]), row
        assert row["grouped"] > 0.5, row


def test_meaning_doubles_the_recall_and_joins_languages(local_model):
    embed, answers = Encoder.named(TEXT_ENCODER).embed_texts, labelled("held_out")
    (*words, _), (*meaning, across) = measure(answers), measure(answers, embed)
    assert sum(row["recall"] for row in meaning) > 2 * sum(row["recall"] for row in words)
    assert all(row["precision"] > 3 * row["by chance"] for row in (*meaning, across))
    assert across["recall"] > 0.3
    assert group_texts(["", "?!", "👍", "alone"], embed) == group_texts(["?"], embed) == []


@pytest.mark.parametrize(
    ("texts", "groups"),
    [
        ([], []),
        (["alone"], []),
        (["rude", "RUDE!", "ｒｕｄｅ"], [[0, 1, 2]]),
        (["", "?!", "👍", "\0"], []),
        (["...", "5", "5"], [[1, 2]]),
        (["تعصّب", "تعصب", "كتاب", "کتاب"], [[0, 1], [2, 3]]),
        (["too long", "太长", "far too long", "实在太长"], [[0, 2], [1, 3]]),
    ],
)
def test_awkward_answers(texts, groups):
    assert grouped(texts) == groups
