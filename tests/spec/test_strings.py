import re

import pytest

from venire.spec.strings import catalogues, strings_in
from venire.spec.text import language_tag, translate


@pytest.mark.parametrize("language", sorted(set(catalogues()) - {"en"}))
def test_every_string_is_translated_with_the_same_placeholders(language):
    def placeholders(catalogue):
        return {key: set(re.findall(r"\{\w*\}", text)) for key, text in catalogue.items()}

    assert placeholders(catalogues()[language]) == placeholders(catalogues()["en"])


@pytest.mark.parametrize("language", sorted(catalogues()))
def test_a_button_is_called_by_its_own_label_and_no_two_answers_read_alike(language):
    words = catalogues()[language]
    assert words["next"] in words["changed"]
    answers = [text for key, text in words.items() if key.startswith(("form_", "question_"))]
    assert len(set(answers)) == len(answers)


@pytest.mark.parametrize(
    ("typed", "served"),
    [
        *[("es-MX", "es"), ("es-419", "es"), ("pt_br", "pt"), ("ar-EG", "ar"), ("it-CH", "en")],
        *[("zh-TW", "zh-Hant"), ("zh-Hant-CN", "zh-Hant"), ("zh-Hans-HK", "zh-Hans")],
    ],
)
def test_a_regional_tag_falls_back_to_its_language(typed, served):
    assert strings_in(language_tag(typed), {}) == catalogues()[served]
    assert translate({tag: tag for tag in catalogues()}, language_tag(typed)) == served


def test_one_chinese_script_does_not_stand_in_for_the_other():
    assert translate({language_tag("zh"): "简体", "en": "English"}, "zh-Hant-HK") == "English"
