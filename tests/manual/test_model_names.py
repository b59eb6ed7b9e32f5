"""The manual's examples name models that exist today."""

import re
from typing import get_args

import pytest

from tests.support.manual import ROOT
from venire.spec.study.judges import EXAMPLE_MODELS

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])


@pytest.mark.parametrize("example", EXAMPLE_MODELS)
def test_the_installed_sdk_lists_each_example(example):
    # Here, since they take seconds, and every worker imports every test file.
    from anthropic.types import Model
    from google.genai.interactions import Model as GeminiModel
    from openai.types import ChatModel

    listed = {
        "openai": get_args(ChatModel),
        "anthropic": get_args(get_args(Model)[0]),
        "gemini": get_args(get_args(GeminiModel)[0]),
    }
    provider, _, model = example.partition("/")
    assert model in listed[provider]


def test_the_manual_names_no_other_remote_model():
    pattern = r"\b(?:openai/gpt|anthropic/claude|gemini/gemini)[\w.-]*\w"
    others = [
        f"{page.relative_to(ROOT)}: {name}"
        for page in PAGES
        for name in re.findall(pattern, page.read_text("utf-8"))
        if name not in EXAMPLE_MODELS
    ]
    assert others == []
