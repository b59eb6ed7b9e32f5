import re

import pytest

from venire.spec.strings import catalogues


@pytest.mark.parametrize("language", sorted(set(catalogues()) - {"en"}))
def test_every_string_is_translated_with_the_same_placeholders(language):
    def placeholders(catalogue):
        return {key: set(re.findall(r"\{\w*\}", text)) for key, text in catalogue.items()}

    assert placeholders(catalogues()[language]) == placeholders(catalogues()["en"])
