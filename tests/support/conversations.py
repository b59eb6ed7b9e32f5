"""Conversations as item tables hold them, and the page on which an annotator gets one."""

import json

from django.test import Client


def chat(*contents, system=None):
    """Returns a `messages` cell in which the user and the assistant take turns."""
    turns = [{"role": "system", "content": system}] if system else []
    turns += [{"role": ("user", "assistant")[n % 2], "content": c} for n, c in enumerate(contents)]
    return json.dumps(turns, ensure_ascii=False)


def first_screen(study, pool="us"):
    """Joins a pool without JavaScript, and returns the browser and its first item's HTML."""
    browser = Client()
    page = browser.post(study.pools.get(name=pool).entry_path, follow=True)
    if 'id="screen"' not in page.text:
        page = browser.post(page.request["PATH_INFO"], {"_step": "instructions"}, follow=True)
    return browser, page.text
