"""Works through what a judge has not answered yet, under a lease on the judge.

If the worker dies, the next one repeats only the calls that were in flight.
"""

import logging
import time
from collections.abc import Iterator

from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Max

from venire.annotation.chunks import in_chunks
from venire.annotation.locks import lock_study_shared
from venire.annotation.models import Item
from venire.jobs.leases import LOCAL_QUEUE, REMOTE_QUEUE, Lease, WorkType, shutting_down
from venire.judges.calls import Task
from venire.judges.conditions.demonstrations import freeze_examples
from venire.judges.costs import with_cost
from venire.judges.endings import end_runs
from venire.judges.engine import Engine, describe_error
from venire.judges.evaluator import Evaluator
from venire.judges.ledger import LEASE, RENEW_SECONDS, Ledger, Spending
from venire.judges.models import Judge, Judgment
from venire.judges.pending import PendingItem, Topic, pending_items, topics_of
from venire.judges.reply_monitor import IDENTICAL_DRAWS, ReplyMonitor, draws_never_differ
from venire.judges.trials import items_to_ask

STORE_SECONDS = 0.5

logger = logging.getLogger(__name__)


def run_judge(judge_id: int) -> None:
    """Asks for a judge's missing judgments, if it is wanted and no other worker holds it."""
    if not (lease := JUDGE_RUNS.claim(judge_id)):
        return
    try:
        if judge := lease.row.filter(is_current=True).select_related("study").first():
            Runner(judge, lease).run()
    except DatabaseError:
        raise  # the judge stays wanted, and is picked up when the database is back
    except ConnectionError as error:
        logger.warning("Judge %s waits for the file store: %s", judge_id, error)
    except Exception as error:
        end_runs(lease.row, "failed", stop_reason=describe_error(error))
    lease.release()


JUDGE_RUNS = WorkType(
    name="Judge",
    wanted=Judge.objects.filter(is_wanted=True).select_related("study").defer("notes", "examples"),
    lease_duration=LEASE,
    queue_of=lambda judge: LOCAL_QUEUE if judge.spec.is_local else REMOTE_QUEUE,
    run=run_judge,
)


class Runner:
    def __init__(self, judge: Judge, lease: Lease) -> None:
        self._judge, self._lease, spec = judge, lease, judge.spec
        if spec.demonstrations:
            judge.examples = freeze_examples(judge.study, spec.demonstrations, judge.examples)
            lease.row.update(examples=judge.examples)
        self._evaluator, self._topics = Evaluator(judge), topics_of(spec, judge.study.spec.form)
        self._monitor = ReplyMonitor(judge.answered_by, judge.warnings)
        self._engine = Engine(Ledger(judge, Spending()), spec.calls_at_once, self._monitor)
        self._is_wanted = True
        self._unsaved: list[Judgment] = []
        self._renewed = self._stored = time.monotonic()

    def run(self) -> None:
        items = pending_items(self._judge, items_to_ask(self._judge))
        tasks = (task for pending in items for task in self._tasks(pending))
        try:
            is_complete = self._engine.run(tasks, self._should_stop)
        finally:
            self._store()
        wanted = self._lease.row.filter(is_wanted=True)
        if self._engine.stop_reason:
            end_runs(wanted, "failed", stop_reason=self._engine.stop_reason)
        elif is_complete:
            if draws_never_differ(self._judge):
                self._monitor.warn(IDENTICAL_DRAWS)
                self._monitor.save_to(self._judge)
            # The study may have been loaded again during the run.
            again = wanted.select_related("study").first()
            if again and next(pending_items(again, items_to_ask(again)), None) is None:
                self._finish(again)

    def _finish(self, judge: Judge) -> None:
        """Ends the run. A trial finishes the judge only if it leaves nothing else to ask."""
        same_run = self._lease.row.filter(item_limit=judge.item_limit)
        if judge.item_limit and next(pending_items(judge), None):
            end_runs(same_run, "tried")
        else:
            last = judge.judgments.aggregate(last=Max("pk", default=0))["last"]
            with transaction.atomic():
                same_run.update(finished_through=last)
                end_runs(same_run, "done", item_limit=0)

    def _tasks(self, pending: PendingItem) -> Iterator[Task]:
        """Returns a task for each topic that the item's answers so far call for."""
        due = [(t, {f.name for f in t} - pending.asked) for t in pending.due(self._topics)]
        pending.asked.update(*(wanted for _, wanted in due))
        return (self._judge_topic(pending, topic, wanted) for topic, wanted in due)

    def _judge_topic(self, pending: PendingItem, topic: Topic, wanted: set[str]) -> Task:
        steps = self._evaluator.evaluate(pending.item, topic, dict(pending.answers))
        made = yield from with_cost(steps, self._judge.study.spec)
        judgments = [judgment for judgment in made if judgment.question in wanted]
        self._unsaved += judgments
        pending.answers |= {j.question: j.answer for j in judgments if j.answer is not None}
        return self._tasks(pending)

    def _should_stop(self) -> bool:
        """Tells whether to stop. It also stores judgments and renews the lease, when due."""
        if time.monotonic() - self._stored > STORE_SECONDS:
            self._store()
        if time.monotonic() - self._renewed >= RENEW_SECONDS:
            self._renewed = time.monotonic()
            self._lease.renew()
            # A run that was stopped and at once started as a trial must not go on through all.
            same_run = self._lease.row.filter(item_limit=self._judge.item_limit)
            self._is_wanted = same_run.filter(is_wanted=True).exists()
        return shutting_down.is_set() or not self._is_wanted

    def _store(self) -> None:
        """Stores the new judgments, unless the run was cancelled or their item was edited."""
        self._stored = time.monotonic()
        self._monitor.save_to(self._judge)
        judgments, self._unsaved = self._unsaved, []
        if not judgments:
            return
        with lock_study_shared(self._judge.study_id):
            if Judge.objects.filter(pk=self._judge.pk, is_cancelled=True).exists():
                return
            for batch in in_chunks(judgments):
                now = Item.objects.in_bulk({judgment.item_id for judgment in batch})
                unedited = [j for j in batch if _content(now.get(j.item_id)) == _content(j.item)]
                Judgment.objects.bulk_create(unedited, ignore_conflicts=True)


def _content(item: Item | None) -> object:
    return item and (item.texts, item.images_json, item.group, item.metadata)
