"""A methods paragraph for a paper. It names only what was computed."""

from collections.abc import Sequence
from importlib.metadata import version

from venire.analytics.report.build import Report
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import and_list, bidi_safe, printable
from venire.analytics.report.warnings import dependence_notice
from venire.stats.inputs import ABSTAINED
from venire.tables.messages import plural

NO_LIMIT = 1000  # a paper lists everything

CRONBACH = {
    "classic": "the classic formula where every annotator answered every item",
    "ICC": "the one-way ICC(1,k) where annotators saw different items",
}

# A sentence is used when its metric has a value. Braces are filled in.
SENTENCES = {
    "krippendorff_alpha": "Agreement within a pool is Krippendorff's α ({levels}).",
    "cronbach_alpha": "The reliability of an item's mean is Cronbach's α ({variants}).",
    "gwet_ac": "Gwet's AC1 (AC2 with quadratic weights for ordered answers) is given beside α.",
    "pearson_ceiling": "Pools are compared by the Pearson and Spearman correlations of their item "
    "means, beside the ceiling that their noise allows.",
    "xrr": "Agreement between pools' single ratings is cross-replication reliability (Wong, "
    "Paritosh and Aroyo 2021).",
    "taste_correlation": "Their tastes are compared on a latent scale: the correlation is "
    "corrected for noise, and for each pool's use of the scale by an ordered probit model with the "
    "pool's own thresholds and a flexible distribution of taste.",
    "permutation_p": "Whether pools differ is also tested by permuting annotators between them, "
    "with a studentised statistic.",
    "contested_items": "Contested items are selected and measured on the same ratings, which "
    "overstates their gaps.",
    "overall_taste_correlation": "All pools are compared at once by the one correlation of latent "
    "tastes that fits their pairs' summed covariance.",
    "taste_groups": "Groups of pools are found on half of the items, by average linkage at the "
    "best silhouette, and are kept only if they hold on the other half.",
    "variance_item": "Variance components are moment estimates, with pools as random effects.",
    "variance_attribute_leniency": "Annotators' attributes are fixed effects, estimated within "
    "pools, and the pools' components are adjusted for them.",
    "annotators_worth": "A judge's worth is the number of annotators whose mean would be as "
    "reliable as the judge, by the Spearman-Brown formula. A judge is recommended for a pool "
    "only if its worth is shown to be at least {bar:g} (Holm's correction over the pool's judges), "
    "it answers at least 95% of its items, and its recall of a rare answer is not below an "
    "annotator's.",
    "recall": "Recall, precision, F1 and the areas under the ROC and precision-recall curves are "
    "against a pool's majority answer, with ties left out.",
    "threshold": "Thresholds are chosen for a recall of {recall:g} by split conformal prediction, "
    "and evaluated by five-fold cross-fitting.",
    "gap_to_best": "Judges are compared with each other in pairs, on the items that both answered.",
    "mae": "A judge is compared with each pool's item means by mean absolute error (MAE) and bias.",
    "cohen_kappa": "Cohen's κ is against a pool's majority answer, with ties left out.",
    "tilt": "Tilt is the difference between a judge's MAEs to two pools.",
    "orientation": "Since use of the scale alone produces tilt, a judge is said to track one "
    "pool more closely only by its orientation, the difference between its correlations with the "
    "two pools' latent tastes.",
    "mae_linear": "Calibration maps are evaluated on items that they were not fitted on.",
    "alt_test_winning_rate": "Whether a judge may stand in for an annotator follows the "
    "alternative annotator test (Calderon, Reichart and Dror 2025) at ε = {epsilon:g}, with the "
    "best constant answer as a control.",
    "ppi_mean": "Prediction-powered means add the judged items that a pool did not rate.",
    "pluralistic_accuracy": "Pluralistic accuracy, trade-off sensitivity and the conflict matching "
    "rate follow Multi-Crit (arXiv 2511.21662), with a pool's majority as the human verdict.",
    "flip_rate": "Position bias and the flip rate come from asking about pairs in both orders.",
    "length_bias": "Length bias is the share of verdicts for the response with more characters "
    "minus the share for the other.",
    "coverage": "A judge that may abstain is scored only where it answers; coverage is that share.",
    "self_agreement": "A system's self-agreement is the chance that two of its responses to one "
    "prompt get the same label.",
}


def methods(
    report: Report,
    questions: Sequence[Question],
    pools: Sequence[PoolOrJudge],
    judges: Sequence[PoolOrJudge],
) -> str:
    if report.analysis is None:
        return ""
    defined = report.results[report.results["value"].notna()]
    computed = {metric.partition(".")[0] for metric in defined["metric"].unique()}
    with_alpha = set(defined.loc[defined["metric"] == "krippendorff_alpha", "question"])
    levels = {q.name: q.alpha_level for q in questions if q.name in with_alpha}
    named = and_list([f"{level} for {bidi_safe(q)}" for q, level in levels.items()], NO_LIMIT)
    if len(set(levels.values())) == 1:
        named = next(iter(levels.values()))
    words = _data_sentences(report, pools, judges)
    notes = defined.loc[defined["metric"] == "cronbach_alpha", "note"]
    variants = " or ".join(
        text for word, text in CRONBACH.items() if notes.str.contains(word).any()
    )
    words += [
        text.format_map(vars(report.inputs) | {"levels": named, "variants": variants})
        for metric, text in SENTENCES.items()
        if metric in computed
    ]
    if report.inputs.by and defined["slice"].any():
        columns = and_list([bidi_safe(column) for column in report.inputs.by], NO_LIMIT)
        words.append(f"The analysis is repeated for each value of {columns}.")
    if defined["low"].notna().any():
        words.append(_interval_sentences(report, pools))
    if not report.analysis.tests.empty:
        words.append(
            "All claims form one family. Each kind of claim on each question gets one p-value "
            "(Simes), and these are held to a familywise error rate of 5% (weighted Holm). Within "
            "a claim, the single tests are held to a false-discovery rate of 5% "
            "(Benjamini-Hochberg)."
        )
    return " ".join([*words, f"All figures were computed with Venire {version('venire')}."])


def _data_sentences(
    report: Report, pools: Sequence[PoolOrJudge], judges: Sequence[PoolOrJudge]
) -> list[str]:
    words = []
    if rated := [pool for pool in pools if pool.count or pool.has_norms]:
        sizes = [f"{p} ({'; '.join(filter(None, [p.size, p.simulation]))})" for p in rated]
        words.append(
            f"Ratings come from {plural(len(rated), 'pool')}: {and_list(sizes, NO_LIMIT)}."
        )
        words += ["Pools are never merged."] * (len(rated) > 1)
    words += report.inputs.attrition
    if judges:
        names = [f"{j} ({j.simulation})" if j.simulated else str(j) for j in judges]
        words.append(f"We evaluate {plural(len(judges), 'judge')}: {and_list(names, NO_LIMIT)}.")
    judgments = report.inputs.judgments
    if judgments is not None and "status" in judgments:
        judgments = judgments[judgments["status"] != ABSTAINED]
    if judgments is not None and (failed := int(judgments["value"].isna().sum())):
        asked = plural(len(judgments), "answer")
        words.append(f"Of {asked} asked of judges, {failed:,} failed and went unscored.")
    return words


def _interval_sentences(report: Report, pools: Sequence[PoolOrJudge]) -> str:
    inputs = report.inputs
    items = inputs.items
    grouped = items is not None and "group" in items and items["group"].replace("", None).any()
    words = (
        f"Intervals are 95%, from {inputs.resamples:,} bootstrap resamples of "
        f"{'groups of items' if grouped else 'items'} (seed {inputs.seed})"
    )
    if any(pool.raters > 1 for pool in pools):
        words += (
            ", widened by a leave-one-annotator-out jackknife because annotators are a sample too"
        )
    return f"{words}. {printable(dependence_notice(report.analysis))}".strip()
