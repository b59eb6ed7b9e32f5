"""Loads the demo. Its ratings and judgments are random, and say nothing about real people."""

from pathlib import Path

import numpy as np
import pandas as pd

from venire.analytics.snapshots import take_snapshot
from venire.annotation.models import Study
from venire.imports.judgments import import_judgments
from venire.imports.ratings import import_ratings
from venire.problems import InputError
from venire.spec.study.reading import read_study_file
from venire.studies.loading.services import load_study

STUDY_FILE = Path(__file__).with_name("study.yaml")
ANNOTATORS_PER_POOL = 12
RATINGS_PER_ITEM = 7

# How many points an item gains, on average, in the pool that knows it.
FAMILIARITY = {"appeal": 0.7, "appropriateness": 0.0}
# Each judge's weight on the us pool's taste, its middle answer, and its spread.
JUDGES = {
    "sim-leans-us": (1.0, 3.2, 0.9),
    "sim-leans-cn": (0.1, 3.2, 0.9),
    "sim-lenient": (0.5, 4.3, 0.35),
}


def load_demo() -> Study:
    """Loads the study with its simulated data. Running it again keeps what visitors rated."""
    ours, found = read_study_file(STUDY_FILE).spec, Study.objects.filter(name="demo").first()
    if found and ours and found.spec.title != ours.title:
        raise InputError("This installation has its own study 'demo'. Set another VENIRE_HOME.")
    study = load_study(STUDY_FILE).study
    ratings, judgments = _simulate(
        {item.name: item.metadata["culture"] for item in study.items.order_by("name")}
    )
    import_ratings(study, ratings.assign(simulated=True), "the demo")
    import_judgments(study, judgments.assign(simulated=True, model="simulated"), "the demo")
    take_snapshot(study)  # so that the report is there at the first visit
    return study


def _simulate(culture_of: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    items = list(culture_of)
    familiar_to_us = np.array([1 if culture == "us" else -1 for culture in culture_of.values()])
    random = np.random.default_rng(1)
    annotators_of = {
        item: random.permutation(ANNOTATORS_PER_POOL)[:RATINGS_PER_ITEM] for item in items
    }
    ratings, judgments = [], []
    for question, familiarity in FAMILIARITY.items():
        shared = random.normal(0, 0.8, len(items))
        own = familiarity * familiar_to_us * random.uniform(0, 2, len(items))
        us, cn = shared + own, shared - own
        for pool, taste, middle in (("us", us, 3.2), ("cn", cn, 3.1)):
            leniency = random.normal(0, 0.25, ANNOTATORS_PER_POOL)
            for item, liking in zip(items, taste, strict=True):
                for who in annotators_of[item]:
                    answer = round(middle + liking + random.normal(leniency[who], 0.5))
                    value = np.clip(answer, 1, 5)
                    ratings.append((item, f"sim-{pool}-{who + 1:02}", pool, question, value))
        for judge, (weight, middle, spread) in JUDGES.items():
            liking = random.normal(weight * us + (1 - weight) * cn, 0.3)
            values = np.clip(middle + spread * liking, 1, 5).round(2)
            judgments += [(i, judge, question, v) for i, v in zip(items, values, strict=True)]
    return (
        pd.DataFrame(ratings, columns=["item", "rater", "pool", "question", "value"]),
        pd.DataFrame(judgments, columns=["item", "judge", "question", "value"]),
    )
