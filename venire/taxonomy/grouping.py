"""Groups short texts by the words that they share, and by their meaning if that is given."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import scipy

from venire.judges.conditions.similarity import terms

# Two groups join while their texts' mean cosine is above this. Chosen on benchmarks/taxonomy.
MIN_SIMILARITY = 0.08
MAX_GROUPS_PER_SCRIPT = 25
# The same with embeddings. Shared words then still count, for terms that the encoder does not know.
MIN_MEANING, WEIGHT_OF_WORDS = 0.175, 0.5
# The scripts of the languages that the encoder was trained on, less Korean, which it reads poorly.
WELL_READ_SCRIPTS = {
    *("ARABIC", "ARMENIAN", "CJK", "CYRILLIC", "DEVANAGARI", "GEORGIAN", "GREEK", "GUJARATI"),
    *("HEBREW", "LATIN", "MYANMAR", "THAI"),
}
MAX_GROUPS_BY_MEANING = 50
MAX_CHARACTERS = 500
# Keyboards for Arabic and for Urdu give different code points for letters that look the same.
_URDU_SPELLING = str.maketrans("يىكهة", "ییکہہ", "".join(map(chr, [0x640, *range(0x64B, 0x653)])))

# A text's index, and its mean similarity to the texts of its group.
Member = tuple[int, float]
# Returns a row of length 1 for each text.
Embed = Callable[[Sequence[str]], np.ndarray]


def group_texts(texts: Sequence[str], embed: Embed | None = None) -> list[list[Member]]:
    """Returns groups of similar texts, the largest first. A text like no other is in none.

    With `embed`, texts group by meaning and across languages. Without it they must share words.
    """
    tidied = [unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]) for text in texts]
    by_script: dict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(tidied):
        if any(terms(text)):
            by_script[_script_of(text)].append(index)
    # Each script apart, so that a language's filler words count as common however few write it.
    scripts = list(by_script.values())
    words = {name: _shared_words([tidied[i] for i in own]) for name, own in by_script.items()}
    if embed and scripts:
        indexes = [index for own in scripts for index in own]
        similarity = _shared_meaning(embed([tidied[index] for index in indexes]), words)
        groups = _cluster(indexes, similarity, MIN_MEANING, MAX_GROUPS_BY_MEANING)
    else:
        groups = [
            group
            for own, similarity in zip(scripts, words.values(), strict=True)
            for group in _cluster(own, similarity, MIN_SIMILARITY, MAX_GROUPS_PER_SCRIPT)
        ]
    return sorted(groups, key=len, reverse=True)


def _script_of(text: str) -> str:
    words = (term for term in terms(text) if term[0].isalpha())
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0] for word in words)
    scripts["CJK"] += scripts.pop("HIRAGANA", 0) + scripts.pop("KATAKANA", 0)
    return scripts.most_common(1)[0][0]


def _shared_meaning(embeddings: np.ndarray, words: Mapping[str, np.ndarray]) -> np.ndarray:
    """Returns the similarity of texts that come script by script, with each script's `words`."""
    ends = np.cumsum([0, *map(len, words.values())])
    spans = {script: slice(*ends[place : place + 2]) for place, script in enumerate(words)}
    rows = np.vstack([_distinctive(embeddings[span], script) for script, span in spans.items()])
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-3)
    similarity = rows @ rows.T
    for script, span in spans.items():
        meaning, wording = (1, 1) if script in WELL_READ_SCRIPTS else (0.5, 3)
        own = similarity[span, span]
        similarity[span, span] = meaning * own + wording * WEIGHT_OF_WORDS * words[script]
    return similarity


def _distinctive(rows: np.ndarray, script: str) -> np.ndarray:
    """Takes from one script's embeddings what they share: their language, and the subject."""
    total = rows.sum(axis=0)
    if script in WELL_READ_SCRIPTS:  # they also share their pool's main reason, so half stays
        return rows - total / (2 * len(rows) + 6)
    # All that the encoder cannot read looks alike to it, and would make one large group.
    return rows - np.outer(rows @ total, total) / (total @ total)


def _cluster(
    indexes: Sequence[int], similarity: np.ndarray, threshold: float, limit: int
) -> list[list[Member]]:
    """Joins groups while their mean similarity is above the threshold, and keeps the largest."""
    if len(indexes) < 2:
        return []
    distances = 3 - scipy.spatial.distance.squareform(similarity, checks=False)
    tree = scipy.cluster.hierarchy.linkage(distances, "average")
    labels = scipy.cluster.hierarchy.fcluster(tree, 3 - threshold, "distance")
    groups = []
    for label, size in Counter(labels).most_common(limit):
        if size > 1:
            members = np.flatnonzero(labels == label)
            typicality = similarity[np.ix_(members, members)].mean(axis=1).tolist()
            groups.append(
                [(indexes[m], t) for m, t in zip(members.tolist(), typicality, strict=True)]
            )
    return groups


def _shared_words(texts: Sequence[str]) -> np.ndarray:
    vectors = _vectors(texts)
    return (vectors @ vectors.T).toarray()


def _vectors(texts: Sequence[str]) -> "scipy.sparse.csr_array":
    """Returns a row of length 1 for each text, in which rare terms weigh most."""
    held = [sorted(set(terms(text.translate(_URDU_SPELLING)))) for text in texts]
    places: dict[str, int] = {}
    columns = np.array([places.setdefault(t, len(places)) for each in held for t in each], int)
    rows = np.repeat(np.arange(len(texts)), [len(each) for each in held])
    # The 1 keeps some weight for a term that every text holds.
    weights = np.log((len(texts) + 1) / np.bincount(columns)[columns])
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    shape = (len(texts), len(places) + 1)
    return scipy.sparse.csr_array((weights.astype(np.float32), (rows, columns)), shape=shape)
