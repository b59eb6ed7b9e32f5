"""Who may use each route. A route or a method that is not listed here fails the walk.

The study's routes are asked about the pool `us`. `lead` and `writer` belong to it, and
`other_lead` to `cn`. A `stranger` owns another study.
"""

OWNERS = {"owner"}
EDITORS = OWNERS | {"editor"}
VIEWERS = EDITORS | {"viewer"}
SEE_US = VIEWERS | {"lead"}
SEE_A_POOL = SEE_US | {"other_lead"}
RUN_US = EDITORS | {"lead"}
WRITERS = EDITORS | {"lead", "other_lead", "writer"}
TEAM = SEE_A_POOL | WRITERS
SIGNED_IN = TEAM | {"stranger"}
ANYONE = SIGNED_IN | {"anonymous"}
NOBODY = set()


def _each(names, **methods):
    return dict.fromkeys(names.split(), methods)


PAGES = {
    **_each("studies", GET=SIGNED_IN),
    **_each("new", GET={"owner", "stranger"}, POST={"owner", "stranger"}),
    **_each("study", GET=TEAM),
    **_each("job", GET=EDITORS),  # someone else's upload
    **_each("setup study-zip", GET=EDITORS),
    **_each("upload study-file general new-entry entry import estimate", GET=EDITORS, POST=EDITORS),
    **_each("state undo-import upload-decision judge run-judges", POST=EDITORS),
    **_each("translations", GET=EDITORS, POST=EDITORS),
    **_each("preview", GET=SEE_US, POST=SEE_US),
    **_each("clone delete member revoke-invitation", POST=OWNERS),
    **_each("team new-release", GET=OWNERS, POST=OWNERS),
    **_each("activity", GET=OWNERS),
    **_each("annotators items item export table", GET=SEE_A_POOL),
    **_each("item-image", GET=SEE_A_POOL),
    **_each("exclusion invite payment", POST=RUN_US),
    **_each("erasure", POST=OWNERS),
    **_each("prolific", GET=OWNERS),
    **_each("prolific-order", POST=NOBODY),  # none of them has staff status
    **_each("payments", GET=RUN_US),
    **_each("report benchmark", GET=VIEWERS, POST=VIEWERS),
    **_each(
        "offline-report huggingface benchmark-file releases release-bundle sorted-answers",
        GET=VIEWERS,
    ),
    **_each("verify-release", POST=VIEWERS),
    **_each("fits", GET=VIEWERS, POST=EDITORS),
    **_each("fit", POST=EDITORS),
    **_each("fit-file", GET=VIEWERS),
    **_each("judges judge-comparison", GET=VIEWERS, POST=VIEWERS),
    **_each("judge-version", GET=VIEWERS, POST=EDITORS),
    **_each("extra taxonomy categories category unsorted", GET=VIEWERS, POST=EDITORS),
    **_each("categories-question", GET=EDITORS, POST=EDITORS),
    **_each("writing balance drafts draft-image", GET=WRITERS),
    **_each("write draft", GET=WRITERS, POST=WRITERS),
    **_each("revise-draft", GET=WRITERS, POST=WRITERS),
}

API = {
    **_each("schema docs", GET=ANYONE),
    **_each("studies", GET=SIGNED_IN, POST={"owner", "stranger"}),
    **_each("tokens", GET=SIGNED_IN, POST=SIGNED_IN),
    **_each("token", DELETE=NOBODY),  # someone else's
    **_each("study", GET=TEAM, DELETE=OWNERS),
    **_each("job", GET=EDITORS),  # someone else's upload
    **_each("study-file", GET=EDITORS, PUT=EDITORS),
    **_each("study-zip", GET=EDITORS),
    **_each("state", PUT=EDITORS),
    **_each("upload", GET=EDITORS, POST=EDITORS, DELETE=EDITORS),
    **_each("clone store-upload undo-import extra-ratings judge-estimate predict", POST=EDITORS),
    **_each("load", POST=EDITORS),
    **_each("imports", GET=EDITORS, POST=EDITORS),
    **_each("members activity", GET=OWNERS),
    **_each("member", PUT=OWNERS, DELETE=OWNERS),
    **_each("team-invitations", GET=OWNERS, POST=OWNERS),
    **_each("team-invitation", DELETE=OWNERS),
    **_each("progress item-summaries item item-image", GET=SEE_A_POOL),
    **_each("ratings rating-changes items raters checks norms", GET=SEE_A_POOL),
    **_each(
        "judgments decisions results gaps ensembles predictions huggingface report benchmark",
        GET=VIEWERS,
    ),
    **_each("annotators reported-problems", GET=SEE_US),
    **_each("exclusions reinstatements", POST=RUN_US),
    **_each("erasures", POST=OWNERS),
    **_each("personal-links", GET=RUN_US, POST=RUN_US),
    **_each("payments", GET=RUN_US, POST=RUN_US),
    **_each("payment", DELETE=RUN_US),
    **_each("judge-versions judge-comparison", GET=VIEWERS),
    **_each("judge-runs", GET=VIEWERS, POST=EDITORS),
    **_each("releases", GET=VIEWERS, POST=OWNERS),
    **_each("release release-bundle taxonomies taxonomy-answers", GET=VIEWERS),
    **_each("verify-release", POST=VIEWERS),
    **_each("fits", GET=VIEWERS, POST=EDITORS),
    **_each("fit", GET=VIEWERS, DELETE=EDITORS),
    **_each("fit-file", GET=VIEWERS),
    **_each("score", POST=VIEWERS),
    **_each("taxonomy", GET=VIEWERS, POST=EDITORS),
    **_each("categories categories-merge categories-drop answers-move", POST=EDITORS),
    **_each("categories-question", POST=EDITORS),
    **_each("category", PUT=EDITORS),
    **_each("writing-queue writing-balance draft-image", GET=WRITERS),
    **_each("drafts", GET=WRITERS, POST=WRITERS),
    **_each("draft", GET=WRITERS, PUT=WRITERS),
    **_each("draft-group", PUT=WRITERS),
    **_each("draft-verdicts draft-translations translation-check", POST=WRITERS),
}

# An annotator's own pages open by their cookie alone. No role opens them.
ANNOTATORS = {
    **_each("rate help finish withdraw", GET=NOBODY, POST=NOBODY),
    **_each("ahead back image", GET=NOBODY),
}

RULES = {
    **{f"dashboard:{name}": methods for name, methods in PAGES.items()},
    **{f"api:{name}": methods for name, methods in API.items()},
    **{f"annotation:{name}": methods for name, methods in ANNOTATORS.items()},
    **_each("account", GET=SIGNED_IN, POST=SIGNED_IN),
    **_each("invitation", GET=ANYONE, POST=ANYONE),
    **_each("health", GET=ANYONE),
    **_each("metrics", GET=NOBODY),
}

# The way in. Each has tests of its own, and is no use without a secret.
ENTRANCES = {
    *("sign-in", "sign-in-link", "sign-out", "/admin/login/"),
    *("annotation:entry", "annotation:personal", "api:add-slash"),
}
