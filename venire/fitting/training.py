"""Fits a study's judges: one for each pool, on every question that has enough ratings."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np
from django.utils import timezone

from venire.analytics.report.text import and_list
from venire.annotation.models import Item, Study
from venire.fitting import card
from venire.fitting.features import OTHER_SCORES, SCORES, embed, parts_shown
from venire.fitting.file import (
    Card,
    CardRow,
    Embedding,
    JudgeFile,
    PoolJudge,
    SourceJudge,
)
from venire.fitting.grouping import find_groups
from venire.fitting.questions import Items, QuestionFit, fit_question
from venire.fitting.sources import (
    MAX_JUDGES,
    FitOptions,
    check_options,
    choose_encoders,
    score_columns,
    usual_judges,
)
from venire.fitting.study_data import content_of, items_named, read_answers, read_scores
from venire.fitting.targets import Target, targets_of
from venire.judges.conditions.held_out import held_out_items
from venire.judges.models import Judge
from venire.problems import InputError
from venire.progress import Progress
from venire.stats.fitting.learning import MIN_ITEMS
from venire.stats.fitting.similarity import fit_region
from venire.tables.messages import plural, quote_all

MAX_ITEMS = 20_000
# What the file keeps of the study file. Panels, codes, consent and checks stay behind.
_SHIPPED: dict[str, Any] = {
    **dict.fromkeys(("venire", "name", "instructions", "questions", "metadata_columns"), True),
    "pools": {"__all__": {"name", "language", "description"}},
}


@dataclass(frozen=True)
class Trained:
    file: JudgeFile
    items: list[Item]
    fits: Mapping[str, Mapping[str, QuestionFit]]
    """By pool and question."""


def train(study: Study, options: FitOptions, progress: Progress) -> Trained:
    """Fits the judges, and stores nothing but embeddings."""
    return _Training(study, options, progress).run()


class _Training:
    def __init__(self, study: Study, options: FitOptions, progress: Progress) -> None:
        self._study, self._options, self._progress = study, options, progress
        self._wanted, self._targets = check_options(study, options), targets_of(study.spec.form)
        self._pools = {pool.name: pool for pool in study.pools_in_order()}
        self._answers = {n: read_answers(p, self._wanted.values()) for n, p in self._pools.items()}
        self._simulated = any(own.simulated for own in self._answers.values())
        self._notes: list[str] = []

    def run(self) -> Trained:
        study, options = self._study, self._options
        taught, judges = held_out_items(study), options.judges
        if options.takes_everything:
            judges = usual_judges(study, taught, with_simulated=self._simulated)
        shown = set[str]().union(*(taught.get(judge, ()) for judge in judges))
        items, rated = self._choose_items(shown)
        judged = read_scores(study, judges, self._targets)
        columns = {
            n: score_columns(t, self._targets, judged, rated) for n, t in self._wanted.items()
        }
        self._check_judges(
            {j for own in columns.values() for each in own.values() for j, _ in each}
        )

        with_shown = [*items, *items_named(study, shown)]  # to find their near-duplicates
        contents = [content_of(item) for item in with_shown]
        languages = {name: pool.spec.language for name, pool in self._pools.items()}
        parts = parts_shown(contents, languages.values())
        self._progress("Finding the encoders", 0, 0)
        encoders = choose_encoders(options, parts, self._notes)
        blocks = {block: (encoder, parts[block]) for block, encoder in encoders.items()}
        by_language = embed(contents, languages.values(), blocks, self._progress)
        embedded = {pool: by_language[language] for pool, language in languages.items()}
        groups, shared = find_groups(with_shown, embedded, parts, has_scores=all(columns.values()))
        if shown:
            is_fair = ~np.isin(groups, groups[len(items) :])
            items, groups = list(compress(with_shown, is_fair)), groups[is_fair]
            embedded = {p: {b: x[is_fair] for b, x in own.items()} for p, own in embedded.items()}
            if lost := rated.difference(item.name for item in items):
                self._notes.append(
                    f"It leaves out {plural(lost, 'near-duplicate')} of what a judge was shown."
                )
        known = Items([item.name for item in items], groups, self._targets, judged, embedded)
        fits = self._fit(known, columns, has_embeddings=bool(blocks))
        embeddings = {
            block: Embedding(
                encoder=encoder.name,
                revision=encoder.revision,
                is_folder=encoder.is_folder,
                fingerprint=encoder.fingerprint,
                parts=parts[block],
            )
            for block, encoder in encoders.items()
        }
        return Trained(self._file(known, fits, embeddings, shared), items, fits)

    def _choose_items(self, shown_to_judges: set[str]) -> tuple[list[Item], set[str]]:
        """Returns the items to judge, and the names of those that are rated."""
        study, checks = self._study, {check.item for check in self._study.spec.checks}
        names = set(study.items.values_list("name", flat=True)) - checks
        names -= set(study.pipeline_items().values_list("name", flat=True))
        rated = names & {i for own in self._answers.values() for m in own.means.values() for i in m}
        if lost := rated & shown_to_judges:
            self._notes.append(
                f"It leaves out {plural(lost, 'rated item')}, since a judge that it learns from was"
                " shown their ratings or those of related items."
            )
        names, rated = names - shown_to_judges, rated - lost
        if len(rated) < MIN_ITEMS:
            counted = f"A fit needs {MIN_ITEMS} rated items, and the study has {len(rated)}."
            raise InputError(" ".join([counted, *self._notes]))
        if len(names) > MAX_ITEMS:
            self._notes.append(
                f"It used {MAX_ITEMS:,} of the study's {len(names):,} items, the rated ones first."
            )
            in_turn = sorted(
                names, key=lambda n: (n not in rated, hashlib.sha1(n.encode()).digest())
            )
            names = set(in_turn[:MAX_ITEMS])
        return items_named(study, names), rated & names

    def _check_judges(self, with_scores: set[str]) -> None:
        if idle := [name for name in self._options.judges if name not in with_scores]:
            raise InputError(
                f"{quote_all(idle)} must first judge {MIN_ITEMS} or more of the rated items:"
                f" `venire judge {self._study.name}`, or import the judgments."
            )
        if len(with_scores) > MAX_JUDGES:
            raise InputError(f"Name up to {MAX_JUDGES} of the study's judges to learn from.")

    def _fit(
        self, items: Items, columns: Mapping[str, Any], *, has_embeddings: bool
    ) -> dict[str, dict[str, QuestionFit]]:
        options, fits = self._options, {pool: dict[str, QuestionFit]() for pool in self._pools}
        for done, (name, target) in enumerate(self._wanted.items()):
            self._progress("Fitting", done, len(self._wanted))
            if not (has_embeddings or columns[name]):
                self._notes.append(f"There is no judge for {name}: no judge has scored it.")
                continue
            means = {pool: own.means[name] for pool, own in self._answers.items()}
            results = fit_question(
                items,
                target,
                columns[name],
                means,
                confidence=options.confidence,
                borrow=options.borrow,
                with_learning_curve=True,
            )
            for pool, result in results.items():
                if isinstance(result, QuestionFit):
                    fits[pool][name] = result
                else:
                    self._notes.append(f"There is no judge for {name} in {pool}: it has {result}.")
        if not any(fits.values()):
            raise InputError(" ".join(["Nothing could be fitted.", *self._notes]))
        return {pool: own for pool, own in fits.items() if own}

    def _file(
        self,
        items: Items,
        fits: Mapping[str, Mapping[str, QuestionFit]],
        embeddings: Mapping[str, Embedding],
        shared: list[str],
    ) -> JudgeFile:
        study, pools = (
            self._study,
            {pool: self._pool_judge(items, pool, fits[pool]) for pool in fits},
        )
        used = {b: e for b, e in embeddings.items() if any(b in p.regions for p in pools.values())}
        names = {name for own in fits.values() for fit in own.values() for name in _judges_of(fit)}
        judges = list(study.judges.filter(is_current=True, name__in=names).order_by("name"))
        shipped = study.spec.model_dump(mode="json", include=_SHIPPED)
        shipped["judges"] = [
            _without_items(j.model_dump(mode="json")) for j in study.spec.judges if j.name in names
        ]
        limits = card.limits(self._options.confidence, shared, has_embeddings=bool(used))
        described = Card(
            name=self._options.name,
            study=study.name,
            title=study.title,
            fitted_at=timezone.now().replace(microsecond=0),
            venire_version=version("venire"),
            simulated=self._simulated or any(j.source == Judge.Source.SIMULATED for j in judges),
            confidence=self._options.confidence,
            pools={pool: self._pools[pool].spec.description for pool in fits},
            needs=[
                *dict.fromkeys(f"the encoder {each.encoder}" for each in used.values()),
                *[f"the scores of {and_list(sorted(names), MAX_JUDGES)}"] * bool(names),
            ],
            rows=[row for t in self._wanted.values() for row in self._rows(items, t, fits)],
            limits=[*limits, *self._notes],
        )
        return JudgeFile(
            venire_judge=1,
            card=described,
            study=shipped,
            targets=self._targets,
            embeddings=used,  # type: ignore[arg-type]
            judges={judge.name: _source(judge) for judge in judges},
            pools=pools,
        )

    def _pool_judge(self, items: Items, pool: str, fits: Mapping[str, QuestionFit]) -> PoolJudge:
        rows = np.any([each.learned_rows for each in fits.values()], axis=0)
        return PoolJudge(
            language=self._pools[pool].spec.language,
            regions={
                block: fit_region(values[rows], items.groups[rows])
                for block, values in items.embeddings[pool].items()
                if any(block in each.judge.predictor.model.terms for each in fits.values())
            },
            questions={name: each.judge for name, each in fits.items()},
        )

    def _rows(
        self, items: Items, target: Target, fits: Mapping[str, Mapping[str, QuestionFit]]
    ) -> Iterator[CardRow]:
        for pool, own in fits.items():
            if found := own.get(target.name):
                means, fit = self._answers[pool].means[target.name], found.fit
                ratings = sum(means[n].ratings for n in compress(items.names, found.learned_rows))
                blocks = [b for b in fit.predictor.model.terms if b not in (SCORES, OTHER_SCORES)]
                scored = (
                    [f"the scores of {and_list(judges)}"] if (judges := _judges_of(found)) else []
                )
                yield CardRow(
                    question=target.name,
                    pool=pool,
                    summary=card.summary(target, fit, ratings, self._options.confidence),
                    ratings=ratings,
                    learned_from=[*(f"the {block}" for block in blocks), *scored],
                    borrows_from=fit.lenders,
                    held_out=fit.figures,
                )


def _judges_of(fit: QuestionFit) -> list[str]:
    return sorted({name for columns in fit.judge.columns.values() for name, _ in columns})


def _without_items(settings: dict[str, Any]) -> dict[str, Any]:
    """Returns a judge's settings, less the list of the items that its guidance was learned from."""
    guidance = settings.get("guidance")
    return settings | {"guidance": guidance | {"learned_from": {}}} if guidance else settings


def _source(judge: Judge) -> SourceJudge:
    recipe = _without_items(judge.recipe) if judge.source == Judge.Source.MODEL else {}
    model = judge.attributes.get("model", "")
    return SourceJudge(version=judge.version, model=model, recipe=recipe, notes=judge.notes)
