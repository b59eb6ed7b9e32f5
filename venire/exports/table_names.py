"""The tables' names and filters, which the command line needs before Django has started."""

_TIME = ("since", "until")

# Each table, and what it can be filtered by.
FILTERS = {
    "ratings": ("pool", "question", "item", "rater", "status", *_TIME),
    "judgments": ("question", "item", "judge", "status", *_TIME),
    "items": ("item",),
    "decisions": ("pool", "question", "judge"),
    "results": ("pool", "question", "judge"),
    "raters": ("pool", "rater"),
    "checks": ("pool", "item", "rater", *_TIME),
    "gaps": ("question", "item"),
    "norms": ("pool", "question", "item"),
    "ensembles": ("question", "item", "judge"),
    "predictions": ("pool", "question", "item"),
}
TABLE_NAMES = tuple(FILTERS)
# Pages and the API take these from the stored report.
FROM_REPORT = ("decisions", "results")

# Not one table, but a folder of several.
HUGGING_FACE = "huggingface"
