"""Reading a question's answers, and storing the groups that they fall into."""

import hashlib
import heapq
import logging
import os

from django.db.models import QuerySet
from django.utils import timezone

from venire.annotation.chunks import in_chunks
from venire.annotation.locks import lock_study_shared
from venire.annotation.models import Annotator, Rating, Study
from venire.encoders import TEXT_ENCODER, Encoder, EncoderError, is_installed
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.questions import TextField
from venire.taxonomy.grouping import Member, group_texts
from venire.taxonomy.models import Category, Placement, Taxonomy

# Clustering compares every pair, and a page counts the answers while someone waits.
MAX_ANSWERS = 4000

logger = logging.getLogger(__name__)


def free_text_fields(study: Study) -> dict[str, TextField]:
    fields = study.spec.form.fields.items()
    return {name: field for name, field in fields if isinstance(field, TextField)}


def propose_categories(
    study: Study, question: str, progress: Progress = lambda *_: None
) -> Taxonomy:
    """Groups the answers afresh, apart from those in categories that someone has edited.

    It may load a model, so only a worker's job calls it.
    """
    if question not in free_text_fields(study):
        raise InputError(f"The form has no free-text question {question!r}.")
    progress("Reading the answers", 0, 2)
    answered = study.ratings.filter(
        status=Rating.Status.COUNTED, slot__extra_for="", answers__has_key=question
    )
    sample, found = _sample(study, answered)
    if not sample:
        raise InputError(f"Nobody has answered {question!r} yet.")
    progress("Grouping them", 1, 2)
    texts = _texts(sample - _in_edited_categories(study, question), question)
    ids = list(texts)
    found_groups, by_meaning = _group([*texts.values()], progress)
    groups = [{ids[index]: typical for index, typical in group} for group in found_groups]
    facts = {
        "grouped_at": timezone.now(),
        "by_meaning": by_meaning,
        "answers_found": found,
        "sampled": len(sample) < found,
        "simulated": answered.filter(annotator__source=Annotator.Source.SIMULATED).exists(),
    }
    # The lock keeps anyone from withdrawing meanwhile, and the update keeps out other editors.
    with lock_study_shared(study.pk):
        taxonomy = study.taxonomies.update_or_create(question=question, defaults=facts)[0]
        _store(taxonomy, sample, groups)
    return taxonomy


def groups_by_meaning() -> bool:
    """Whether this installation has the text encoder, and is to use it for the taxonomy."""
    return os.environ.get("VENIRE_GROUPING") != "words" and is_installed()


def _group(texts: list[str], progress: Progress) -> tuple[list[list[Member]], bool]:
    """Returns the groups, and whether they rest on meaning. Without the encoder, words serve."""
    if groups_by_meaning():
        try:
            encoder = Encoder.named(TEXT_ENCODER)  # with no cache, which would outlive an erasure
            return group_texts(texts, lambda own: encoder.embed_texts(own, progress)), True
        except EncoderError as error:
            logger.warning("Answers are grouped by their words only. %s", error)
    return group_texts(texts), False


def _sample(study: Study, answered: QuerySet[Rating]) -> tuple[set[int], int]:
    """Returns the ids of at most `MAX_ANSWERS` ratings, and how many there were in all.

    Every pool gets an equal share of the limit, and leaves what it does not need to others.
    """
    by_pool: dict[int, list[int]] = {}
    for rating, pool in answered.values_list("pk", "slot__pool").iterator(chunk_size=5000):
        by_pool.setdefault(pool, []).append(rating)

    def random_key(rating: int) -> bytes:
        return hashlib.blake2b(f"{study.spec.seed}:{rating}".encode(), digest_size=8).digest()

    sample: set[int] = set()
    for done, ratings in enumerate(sorted(by_pool.values(), key=len)):
        share = (MAX_ANSWERS - len(sample)) // (len(by_pool) - done)
        sample.update(heapq.nsmallest(share, ratings, key=random_key))
    return sample, sum(map(len, by_pool.values()))


def _in_edited_categories(study: Study, question: str) -> set[int]:
    placed = Placement.objects.filter(taxonomy__study=study, taxonomy__question=question)
    return set(placed.filter(category__edited=True).values_list("rating", flat=True))


def _texts(ratings: set[int], question: str) -> dict[int, str]:
    return {
        rating: str(answers[question])
        for batch in in_chunks(sorted(ratings))
        for rating, answers in Rating.objects.filter(pk__in=batch)
        .order_by("pk")
        .values_list("pk", "answers")
    }


def _store(taxonomy: Taxonomy, sample: set[int], groups: list[dict[int, float]]) -> None:
    """Replaces the unedited categories with the groups, which map ratings to their typicality."""
    kept = _in_edited_categories(taxonomy.study, taxonomy.question)
    taxonomy.placements.exclude(category__edited=True).delete()
    taxonomy.categories.filter(edited=False).delete()
    # Answers from an earlier sample would inflate the edited categories' shares. One that is no
    # longer counted is hidden anyway, and keeps its place in case its author is reinstated.
    for batch in in_chunks(kept - sample):
        taxonomy.placements.filter(rating__in=batch, rating__status=Rating.Status.COUNTED).delete()
    placements = {
        pk: Placement(taxonomy=taxonomy, rating_id=pk)
        for batch in in_chunks(sorted(sample - kept))
        for pk in Rating.objects.filter(pk__in=batch).order_by("pk").values_list("pk", flat=True)
    }
    for group in groups:
        if members := group.keys() & placements.keys():
            category = Category.objects.create(taxonomy=taxonomy)
            for rating in members:
                placements[rating].category, placements[rating].typicality = category, group[rating]
    Placement.objects.bulk_create(placements.values(), batch_size=1000)
