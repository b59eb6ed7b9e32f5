"""What each file of a bundle holds, for the data card and the Croissant metadata."""

DOCUMENTS = {
    "report.html": "The findings, with charts. It opens in a browser, offline.",
    "method.md": "How the figures were computed.",
    "instructions.md": "What each pool was told and asked.",
    "examples.md": "Examples of success and failure, picked by rule.",
    "data/study.yaml": "The study file. With the items and images beside it, it loads in Venire.",
    "croissant.json": "Metadata for data loaders, in the Croissant format.",
    "CITATION.cff": "The citation, for reference managers.",
    "manifest.json": "The columns of every table, and the settings of the analysis.",
    "SHA256SUMS": "The checksum of every other file.",
}
DATA_TABLES = {
    "items": "What was shown, and what is known of each item.",
    "ratings": "One answer a row. Only those with the status counted are in the results.",
    "judgments": "The judges' answers, with their prompts and replies.",
    "judges": "Each judge's model, origin, persona and baseline, and its cost if that is known.",
    "norms": "Published means, where the ratings behind them are not to be had.",
    "picked_items": "The contested items that got extra ratings, and the gap that picked them.",
    "item_changes": "The items added, changed or removed since the version before.",
    "raters": "The annotators, under numbers that belong to this release alone.",
    "demographics": "How many annotators gave each answer about themselves: never under five.",
}
FIGURE_TABLES = {
    "answer_counts": "How often each item got each answer.",
    "item_means": "Each pool's and each judge's answer on each item.",
    "results": "Every statistic, with its 95% interval.",
    "decisions": "Which judge to use for which pool, and why.",
    "comparisons": "Each judge minus each other judge, on the items that both answered.",
    "confusion": "Each judge's labels against each pool's majority.",
    "tests": "The p-value and false-discovery rate of each tested statistic.",
    "verdicts": "Whether each pair of pools agrees.",
    "contested": "The items on which pools differ.",
    "distributions": "How each pool and judge used the scale.",
    "rater_profiles": "Each annotator against their own pool.",
    "calibration_maps": "The curves from a judge's scores to a pool's.",
    "with_excluded": "The statistics if the excluded annotators are counted too.",
    "gaps": "The gaps of the picked items, measured on the extra ratings.",
    "benchmark": "The scores of the systems under test.",
}
