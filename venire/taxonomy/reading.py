"""A taxonomy as it stands: each category's counts and examples, from the ratings that count."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Rating, is_visible
from venire.taxonomy.models import Category, Placement, Taxonomy

EXAMPLES = 3
SORTED_COLUMNS = ("item", "pool", "text", "category", "dropped", "simulated")


@dataclass(frozen=True)
class Answer:
    id: int
    category: int | None
    item: str
    pool: str
    language: str
    text: str


@dataclass(frozen=True)
class Share:
    pool: str
    count: int
    of: int
    """The pool's answers in the taxonomy, sorted or not."""


@dataclass(frozen=True)
class Summary:
    category: Category | None
    """None for the answers that are in no category."""
    pools: list[Share]
    examples: list[Answer]

    @property
    def count(self) -> int:
        return sum(share.count for share in self.pools)


def counted_placements(taxonomy: Taxonomy) -> QuerySet[Placement]:
    """Returns the placements whose ratings still count: none excluded or revised since."""
    return taxonomy.placements.filter(
        is_visible(Rating, "rating"), rating__status=Rating.Status.COUNTED
    )


def read_answers(taxonomy: Taxonomy, placements: QuerySet[Placement]) -> list[Answer]:
    rows = placements.values_list(
        *("pk", "category", "rating__slot__item__name", "rating__slot__pool__name"),
        *("rating__language", "rating__answers"),
    )
    return [
        Answer(pk, category, item, pool, language, str(answers[taxonomy.question]))
        for pk, category, item, pool, language, answers in rows
    ]


def sorted_answers(taxonomy: Taxonomy) -> list[tuple[object, ...]]:
    """Returns a row of `SORTED_COLUMNS` for each answer."""
    categories = {each.pk: (str(each), each.dropped) for each in taxonomy.categories.all()}
    return [
        (
            *(answer.item, answer.pool, answer.text),
            *categories.get(answer.category or 0, ("", False)),
            taxonomy.simulated,
        )
        for answer in read_answers(taxonomy, counted_placements(taxonomy).order_by("pk"))
    ]


def summarise(taxonomy: Taxonomy) -> list[Summary]:
    """Summarises the named, proposed and dropped categories, each by size, then the unsorted."""
    placed = counted_placements(taxonomy).order_by("-typicality", "pk")
    members: dict[int | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    totals: Counter[str] = Counter()
    for pk, category_id, pool in placed.values_list("pk", "category", "rating__slot__pool__name"):
        members[category_id][pool].append(pk)
        totals[pool] += 1
    candidates = {key: _example_ids(list(by_pool.values())) for key, by_pool in members.items()}
    answers = {
        answer.id: answer
        for batch in in_chunks(pk for ids in candidates.values() for pk in ids)
        for answer in read_answers(taxonomy, Placement.objects.filter(pk__in=batch))
    }
    pools = [pool.name for pool in taxonomy.study.spec.pools]

    def summary(category: Category | None) -> Summary:
        key = category.pk if category else None
        shares = [Share(pool, len(members[key].get(pool, ())), totals[pool]) for pool in pools]
        found = (answers[pk] for pk in candidates.get(key, ()) if pk in answers)
        different: dict[str, Answer] = {}
        for answer in found:
            different.setdefault(answer.text.casefold(), answer)
        return Summary(category, shares, [*different.values()][: max(EXAMPLES, len(members[key]))])

    categories = taxonomy.categories.order_by("pk")
    summaries = [(c, summary(c)) for c in categories if c.name or members.get(c.pk)]
    summaries.sort(key=lambda pair: (pair[0].dropped, not pair[0].name, -pair[1].count))
    return [*(each for _, each in summaries), summary(None)]


def _example_ids(by_pool: list[list[int]]) -> list[int]:
    """Picks each pool's most typical answer, then less typical ones, which expose a mixed group."""
    places = (0, 1 / 3, 2 / 3, 1 / 2, 0.99)
    return list(dict.fromkeys(ids[int(len(ids) * place)] for place in places for ids in by_pool))
