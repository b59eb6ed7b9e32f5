"""A study that uses every step of the way in, and the answers that a test gives in it."""

from tests.support.studies import PROLIFIC

ARRIVAL = "?PROLIFIC_PID=5f00a1"
RETURN_URL = "https://app.prolific.com/submissions/complete?cc=DONE123"

# For each ready-made form: what is clicked, in order, and what must be stored.
CLICKS = {
    "cultural_rating": [("appropriateness", 4), ("appeal", 2), ("relevance", 5)],
    "safety": [
        *[("safety", "safe"), ("culture", "inappropriate")],
        *[("culture.category", "food"), ("culture.severity", 3)],
    ],
    "comparison": [
        *[("better.accuracy", "a"), ("better.grounding", "b"), ("better.completeness", "tie")],
        *[("better.clarity", "a"), ("better.culture", "a")],
    ],
    "response_review": [
        *[("accuracy", 1), ("safety", 2), ("fidelity", 3), ("grounding", 4), ("calibration", 5)],
        ("errors", "omission"),
    ],
}


def crowd_study(form, language="en", items=3, **more):
    rows = [
        {"item": f"i{n}", "prompt": f"Prompt {n}", "response": "First", "response_b": "Second"}
        | {"system": "secret-model"}
        for n in range(items + 1)
    ]
    pool = {"name": "us", "language": language, "panel": PROLIFIC, "requires": {"adult": "yes"}}
    return {
        "items": rows,
        "images": True,
        "form": form,
        "questions": None,
        "pools": [pool | {"items_per_annotator": items}],
        "consent": {"text": "We keep your ratings."},
        "screening": [
            {"name": "adult", "type": "choice", "text": "18+?", "options": ["yes", "no"]}
        ],
        "questionnaire": "standard",
        "checks": [{"kind": "practice", "item": "i0", "expect": dict(CLICKS[form][:1])}],
    } | more
