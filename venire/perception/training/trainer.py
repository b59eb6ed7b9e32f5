"""A training run, which can be stopped at any moment and goes on from its last checkpoint."""

import json
import pickle
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from django.core.files import locks

from venire.atomic_files import atomic_path
from venire.encoders.devices import halved
from venire.judges.providers.adapters import TRAINING_RECORD, model_folder, model_source
from venire.judges.providers.base import Request, SetupError
from venire.judges.providers.local.model import explaining_load_errors
from venire.perception.questions import score_request
from venire.perception.training.losses import LOSSES, expected_scores
from venire.perception.training.plan import VARIANTS, TrainingPlan
from venire.perception.training.policy import Policy
from venire.problems import InputError, Problem, explaining_write_errors
from venire.progress import Progress

CHECKPOINT = "checkpoint.pt"
STEPS_PER_CHECKPOINT = 10
MAX_GRADIENT = 1.0


def train(plan: TrainingPlan, on_progress: Progress) -> Path:
    """Trains an adapter, unless this plan has made one already, and returns its folder."""
    folder = model_folder(plan.name)
    with explaining_write_errors(folder), _lock_folder(folder):
        if not (folder / TRAINING_RECORD).exists():
            run = _Run(plan, folder)
            while len(run.log) < plan.settings.steps:
                run.step()
                if len(run.log) % STEPS_PER_CHECKPOINT == 0:
                    run.save_checkpoint()
                on_progress("Steps", len(run.log), plan.settings.steps)
            run.finish()
    return folder


class _Run:
    def __init__(self, plan: TrainingPlan, folder: Path) -> None:
        self._plan, self._folder = plan, folder
        try:
            with explaining_load_errors(plan.settings.model):
                self._policy = Policy(model_source(plan.settings.model), plan.settings.seed)
        except SetupError as error:
            raise InputError(str(error)) from error
        self._optimiser = torch.optim.AdamW(self._policy.weights.values(), weight_decay=0)
        self._at_once = len(VARIANTS)
        self.log: list[dict[str, object]] = []
        if (folder / CHECKPOINT).exists():
            self._resume(folder / CHECKPOINT)

    def step(self) -> None:
        number, start = len(self.log), time.monotonic()
        batch = self._plan.batch(number)
        image = batch[0][0].image.for_model()
        requests = [score_request(case.prompt, case.responses[v], image) for case, v in batch]
        try:
            log_scores, loss = self._backward_in_parts(requests)
        except MemoryError as error:
            message = "There is not enough memory to train this model, even on one response."
            raise InputError(message) from error
        size = torch.nn.utils.clip_grad_norm_(self._policy.weights.values(), MAX_GRADIENT)
        if not size.isfinite():
            raise InputError(f"Training diverged at step {number + 1}. Lower --learning-rate.")
        self._optimiser.param_groups[0]["lr"] = self._plan.learning_rate(number)
        self._optimiser.step()
        scores = dict(zip(VARIANTS, expected_scores(log_scores).tolist(), strict=True))
        self.log.append({"loss": loss.item(), "seconds": time.monotonic() - start, **scores})

    def save_checkpoint(self) -> None:
        state = {"weights": self._policy.weights, "optimiser": self._optimiser.state_dict()}
        with atomic_path(self._folder / CHECKPOINT) as draft, draft.open("wb") as stream:
            torch.save(state | {"log": self.log}, stream)

    def finish(self) -> None:
        self._policy.adapted.save_pretrained(self._folder, save_embedding_layers=False)
        images = sorted({case.image.digest for case in self._plan.cases})
        record = asdict(self._plan.settings) | {"images": images, "log": self.log}
        with atomic_path(self._folder / TRAINING_RECORD) as draft:
            draft.write_text(json.dumps(record))
        (self._folder / CHECKPOINT).unlink(missing_ok=True)

    def _backward_in_parts(self, requests: list[Request]) -> tuple[Any, Any]:
        """Reads the responses together, and in halves from the time that memory runs out."""
        while True:
            try:
                return self._backward(requests)
            except (MemoryError, RuntimeError) as error:
                self._at_once = halved(self._at_once, error)

    def _backward(self, requests: list[Request]) -> tuple[Any, Any]:
        """Works out this step's gradient, and returns the log probabilities and the loss."""
        settings = self._plan.settings
        self._optimiser.zero_grad()
        log_scores = self._policy.log_probabilities(requests, self._at_once)
        generator = torch.Generator().manual_seed(settings.seed * settings.steps + len(self.log))
        loss = LOSSES[settings.method](log_scores, generator)
        loss.backward()
        return log_scores, loss

    def _resume(self, path: Path) -> None:
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
            for name, weights in self._policy.weights.items():
                weights.data.copy_(saved["weights"][name])
            self._optimiser.load_state_dict(saved["optimiser"])
            self.log = saved["log"]
        except (RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
            message = "is damaged. Delete it to start the run again."
            raise InputError(Problem(message, str(path))) from error


@contextmanager
def _lock_folder(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        if not locks.lock(lock, locks.LOCK_EX | locks.LOCK_NB):
            raise InputError(Problem("is in use by another `venire train`.", str(folder)))
        yield
