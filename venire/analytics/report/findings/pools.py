"""Findings about people: within a pool, and between pools."""

from collections import Counter, defaultdict

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.phrases import (
    NAMED_POOLS,
    chance_note,
    correlation_key,
    name_pools,
)
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Pair, Question, Subject
from venire.analytics.report.text import and_list, bidi_safe, printable, sentence
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.stats.scale import answer_text
from venire.tables.messages import plural

# What "the pools" do, by verdict, the strongest difference first.
VERDICTS = {
    "rank_differently": "rank the items differently",
    "differ": "answer differently",
    "differ_in_scale_use": "differ mainly in use of the scale",
    "agree": "agree",
    "cannot_tell": "may or may not differ",
}
# Krippendorff's own thresholds for firm and for tentative conclusions.
FIRM_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667
WEAK_ALPHA = 0.4


def verdict(question: Question) -> Finding | None:
    verdicts = {pair: question.verdicts[Subject(*pair)] for pair in question.pairs}
    if not verdicts:
        return None
    pool, versus = pair = min(verdicts, key=lambda pair: list(VERDICTS).index(verdicts[pair][0]))
    kind, reason = verdicts[pair]
    headline = f"The {pool} and {versus} pools {VERDICTS[kind]}."
    evidence = _comparison(question, pair)
    if kind == "cannot_tell":
        headline = f"The data cannot tell whether the {pool} and {versus} pools differ."
    if kind == "differ_in_scale_use" and (frequent := _more_frequent_answer(question, pair)):
        ratio = question.figure("risk_ratio", *pair)
        times = max(ratio.size, 1 / ratio.size)
        headline = (
            f"{headline[:-1]}: {frequent[0]} answers “{frequent[1]}” {times:.1f} times as often."
        )
    evidence = f"{evidence} {_verdict_reason(question, pair, kind, reason)}".strip()
    if len(verdicts) == 1:
        return Finding(headline, evidence, pair)
    counts = Counter(kind for kind, _ in verdicts.values())
    if len(counts) == 1:
        summary = f"All {len(verdicts)} pairs of pools {VERDICTS[kind]}."
    else:
        tally = [f"{counts[k]} {_verb(k, counts[k])}" for k in VERDICTS if counts[k]]
        summary = f"Of {len(verdicts)} pairs of pools, {and_list(tally)}."
    evidence = f"Take {pool} and {versus}. {evidence}"
    if kind != "agree" and (alike := [p for p in verdicts if verdicts[p][0] == "agree"]):
        evidence += f" Those that agree: {and_list([f'{a} with {b}' for a, b in alike], 3)}."
    return Finding(summary, evidence, question.pools)


def _verb(kind: str, pairs: int) -> str:
    if pairs > 1 or kind == "cannot_tell":
        return VERDICTS[kind]
    verb, _, rest = VERDICTS[kind].partition(" ")
    return f"{verb}s {rest}".strip()


def _verdict_reason(question: Question, pair: Pair, kind: str, reason: str) -> str:
    """Says what decided the verdict, where the comparison alone does not show it."""
    test, gap = (question.figure(m, *pair) for m in ("permutation_p", "mean_difference"))
    if kind == "differ" and gap.computed and _scale_use(question, pair):
        return "The data cannot tell whether their tastes differ too."
    if kind == "differ" and test.value is not None and test.value <= FALSE_DISCOVERY_RATE:
        p = test.number if test.number.startswith("<") else f"= {test.number}"
        return f"Random halves of their annotators are rarely so far apart (p {p})."
    if kind == "agree" and gap.defined:
        return f"The gap between their means is {gap}."
    return f"The reason: {sentence(reason.replace(': ', '; '))}" if kind == "cannot_tell" else ""


def _comparison(question: Question, pair: Pair) -> str:
    metrics = ("pearson", "xrr", "xrr_normalized", "taste_correlation", "contested_items")
    r, xrr, normalized, taste, contested = (question.figure(m, *pair) for m in metrics)
    words = []
    if r.defined:
        words.append(f"Their scores match at {r}, {correlation_key(r)} (Pearson r).")
    elif xrr.defined:
        share = f", or {normalized} of the agreement within them" if normalized.defined else ""
        words.append(f"Their answers match at {xrr}{share} (cross-replication reliability).")
    if taste.defined:
        words.append(f"With noise and use of the scale set aside, their tastes match at {taste}.")
    words += _scale_use(question, pair)
    if contested.value:
        words.append(f"They clearly part on {contested.number} of {plural(contested.n, 'item')}.")
    return " ".join(words)


def _scale_use(question: Question, pair: Pair) -> list[str]:
    """Returns a sentence for each way in which the pools are shown to use the scale differently."""
    gap, spread, ratio = (
        question.figure(metric, *pair)
        for metric in ("mean_difference", "spread_ratio", "risk_ratio")
    )
    if frequent := _more_frequent_answer(question, pair):
        times = ratio if ratio.direction > 0 else ratio.inverted
        return [f"{frequent[0]} answers “{frequent[1]}” {times} times as often (risk ratio)."]
    words = []
    if gap.direction:
        words.append(f"On average {pair[gap.direction < 0]} scores {gap.unsigned} higher.")
    if spread.direction:
        words.append(f"Scores spread {spread} times as widely in the {pair[0]} pool.")
    return words


def _more_frequent_answer(question: Question, pair: Pair) -> tuple[PoolOrJudge, str] | None:
    """Returns the pool that is shown to give an answer more often, and that answer."""
    ratio = question.figure("risk_ratio", *pair)
    if not (ratio.direction and question.scale.values):
        return None
    # The analysis names the answer only in a clause of the note, and an answer may hold "; " too.
    texts, note = map(answer_text, question.scale.values), f"; {ratio.note}; "
    answer = max((t for t in texts if printable(f"; of the answer {t}; ") in note), key=len)
    return pair[ratio.direction < 0], question.answer_label(answer)


def verdict_by_slice(question: Question) -> Finding | None:
    if not question.pairs:
        return None
    pool, versus = pair = question.pairs[0]
    parts = defaultdict(list)
    for subject, (kind, _) in question.verdicts.items():
        if subject.slice and subject[:2] == pair:
            parts[kind].append(subject.slice)
    kinds = [kind for kind in VERDICTS if kind in parts]
    if not kinds or kinds[0] == "cannot_tell":
        return None
    total = sum(map(len, parts.values()))
    headline = (
        f"The {pool} and {versus} pools {VERDICTS[kinds[0]]} in {len(parts[kinds[0]])} of "
        f"{plural(total, 'slice')}."
    )
    words = []
    for kind in kinds:
        named = [_slice_label(question, pair, part) for part in parts[kind]]
        words.append(f"They {VERDICTS[kind]} in {and_list(named, 4)}.")
    return Finding(headline, " ".join(words), pair)


def _slice_label(question: Question, pair: Pair, part: str) -> str:
    figure = question.figure_or("taste_correlation", "xrr", *pair, part=part)
    name = "xRR" if figure.metric == "xrr" else "taste r"
    return f"{bidi_safe(part)} ({name} = {figure})" if figure.interval else bidi_safe(part)


def agreement(question: Question) -> Finding | None:
    pools = question.pools
    if not pools:
        return None
    by_level = defaultdict(list)
    for pool in pools:
        by_level[_agreement_level(question, pool)].append(pool)
    if len(by_level) == 1:
        where = f"the {pools[0]} pool" if len(pools) == 1 else "each pool"
        headline = f"Within {where}, {next(iter(by_level))}."
    else:
        clauses = [
            f"within {name_pools(question, some)}, {level}" for level, some in by_level.items()
        ]
        headline = "W" + "; ".join(clauses)[1:] + "."
    alphas = {pool: question.figure("krippendorff_alpha", pool) for pool in pools}
    if len(pools) > NAMED_POOLS and any(alpha.defined for alpha in alphas.values()):
        ranked = sorted((p for p in pools if alphas[p].defined), key=lambda p: alphas[p].value or 0)
        low, high = ranked[0], ranked[-1]
        evidence = f"Agreement runs from {alphas[low]} in {low} to {alphas[high]} in {high}"
    else:
        evidence = (
            f"Agreement is {_by_pool(question, alphas) if len(pools) > 1 else alphas[pools[0]]}"
        )
    evidence += ", where 0 is chance and 1 is perfect" * any(a.defined for a in alphas.values())
    evidence += f" (Krippendorff's α, {question.alpha_level})."
    evidence += max(map(chance_note, alphas.values()))
    unanimous = [pool for pool in pools if _unanimous(question, pool)]
    if unanimous:
        evidence += f" Raw agreement is 100% in {name_pools(question, unanimous)}."
    return Finding(headline, evidence, pools, compares=False)


def _by_pool(question: Question, figures: dict[PoolOrJudge, Figure]) -> str:
    names = defaultdict(list)
    for pool, figure in figures.items():
        names[str(figure)].append(pool)
    return and_list(
        [f"{figure} in {name_pools(question, pools)}" for figure, pools in names.items()]
    )


def _unanimous(question: Question, pool: PoolOrJudge) -> bool:
    return (question.figure("raw_agreement", pool).value or 0) > 1 - 1e-9


def _agreement_level(question: Question, pool: PoolOrJudge) -> str:
    """Describes a pool's agreement, only as strongly as the whole interval allows."""
    alpha = question.figure("krippendorff_alpha", pool)
    if _unanimous(question, pool):
        return "annotators gave the same answers"
    if not alpha.defined:
        return "agreement cannot be measured"
    if alpha.low is None or alpha.high is None:
        return "agreement has no interval to judge it by"
    if alpha.low >= FIRM_ALPHA:
        return "annotators agree closely"
    if alpha.low >= TENTATIVE_ALPHA:
        return "annotators agree well"
    if alpha.direction <= 0:
        return "annotators are not shown to agree beyond chance"
    if alpha.high < TENTATIVE_ALPHA:
        return f"annotators agree only {'weakly' if alpha.high < WEAK_ALPHA else 'in part'}"
    return "annotators agree beyond chance"
