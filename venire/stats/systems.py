"""How often a system's responses to one prompt get the same label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from venire.stats.names import as_text
from venire.stats.pairwise import is_pairwise
from venire.stats.question import Question
from venire.stats.results import Recorder
from venire.stats.slices import MAX_SLICES
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Sample

# Items that share both of these columns are samples from one system for one prompt.
SYSTEM, SOURCE = "system", "source_item"
# What annotators and judges see of an empty response. It is scored as one.
NO_RESPONSE = "[no response]"
NO_SAMPLES = "no prompt has two labelled responses"


def record_self_agreement(out: Recorder, question: Question) -> None:
    """Records for each system the share of its pairs of samples that get the same label."""
    table, coding = question.rows.items, question.coding
    if not {SYSTEM, SOURCE} <= set(table) or coding.points is None or is_pairwise(coding.scale):
        return
    table = table.set_index("item").reindex(question.items)
    systems, sources = as_text(table[SYSTEM]), as_text(table[SOURCE])
    prompt = pd.factorize(sources)[0]
    # Samples for one prompt are resampled together, whatever their `group` says.
    groups = question.dependence.groups[np.unique(prompt, return_index=True)[1]][prompt]
    for system in sorted(set(systems) - {""})[:MAX_SLICES]:
        own = ((systems == system) & (sources != "")).to_numpy()
        if np.bincount(prompt[own], minlength=1).max() < 2:
            continue
        for scoped, label in _labels_by_source(out.about(slice=f"{SYSTEM}={system}"), question):
            known = own & (label >= 0)
            samples = _count_others(prompt, known) + 1
            alike = _count_others(prompt * len(coding.points) + np.maximum(label, 0), known)
            sample = Sample(known & (samples > 1), groups, question.resampler, NO_SAMPLES)
            shares = ItemValues(alike / (samples - 1))
            scoped.add("self_agreement", sample.mean(shares, 1 / np.maximum(samples, 1)))


def _count_others(keys: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.bincount(keys, counted)[keys] - 1


def _labels_by_source(out: Recorder, question: Question) -> Iterator[tuple[Recorder, np.ndarray]]:
    for pool in question.pools:
        if pool.ratings is not None:
            caveat = "labels are majorities, and the interval leaves out annotator effects"
            scoped = out.about(pool=pool.name, simulated=pool.simulated, caveat=caveat)
            yield scoped, pool.ratings.majority.values.astype(int)
    for judge in question.judges:
        yield out.about(judge=judge.name, simulated=judge.simulated), judge.label
