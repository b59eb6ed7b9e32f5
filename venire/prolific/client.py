"""The calls that Venire makes to Prolific's API. Amounts here are in whole units, not in cents."""

import time
from collections.abc import Mapping
from decimal import ROUND_UP, Decimal
from functools import cache
from itertools import count
from ssl import SSLContext
from typing import Annotated, Any, Self, TypeVar

from django.conf import settings
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from venire.problems import InputError

TIMEOUT_SECONDS = 20
PAGE_SIZE = 200
MAX_PAGES = 1000
THROTTLED_WAITS = (1, 4, 10)
MAX_ERROR_LENGTH = 500
COUNTRY_FILTER = "current-country-of-residence"
ID_PATTERN = r"[A-Za-z0-9-]{1,64}"

CENT = Decimal("0.01")
Id = Annotated[str, Field(pattern=f"^{ID_PATTERN}$")]
Cents = Annotated[Decimal, AfterValidator(lambda cents: (cents / 100).quantize(CENT, ROUND_UP))]
"""Prolific answers in cents, and this is the same amount in whole units."""
Reply = TypeVar("Reply", bound=BaseModel)


class ProlificError(InputError):
    """Prolific did not do what it was asked."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class UncertainError(ProlificError):
    """Prolific may or may not have done what it was asked."""


class StudySummary(BaseModel):
    id: Id
    status: str = ""
    internal_name: str | None = None


class RemoteStudy(StudySummary):
    external_study_url: str | None = None
    total_available_places: int
    reward: Cents
    total_cost: Cents | None = None
    currency_code: str | None = None
    completion_codes: list[dict[str, Any]] | None = None
    filters: list[dict[str, Any]] | None = None


class Submission(BaseModel):
    id: Id
    participant_id: str
    status: str
    bonus_payments: list[Any] | None = None


class BonusBatch(BaseModel):
    id: Id
    amount: Cents
    total_amount: Cents


class _SubmissionDetail(BaseModel):
    bonus_payments: list[Cents] | None = None


class _Cost(BaseModel):
    total_cost: Cents


class _Filter(BaseModel):
    choices: dict[str, str]


class _Page(BaseModel):
    results: list[dict[str, Any]]
    meta: dict[str, Any] | None = None


def in_cents(amount: Decimal) -> int:
    return int(amount * 100)


@cache
def _certificates() -> SSLContext:
    """Loads the trusted certificates once. That takes longer than most calls."""
    import httpx2

    return httpx2.create_ssl_context()


class Prolific:
    """A connection with the installation's token. Only calls that read are ever repeated."""

    def __init__(self) -> None:
        import httpx2  # it would slow every command's start

        if not settings.PROLIFIC_TOKEN:
            raise InputError("This installation has no Prolific token. Set VENIRE_PROLIFIC_TOKEN.")
        self._http = httpx2.Client(
            base_url=f"{settings.PROLIFIC_URL.rstrip('/')}/api/v1/",
            headers={"Authorization": f"Token {settings.PROLIFIC_TOKEN}"},
            timeout=TIMEOUT_SECONDS,
            verify=_certificates(),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def check_token(self) -> None:
        self._call("GET", "users/me/")

    def countries(self) -> dict[str, str]:
        """Returns the id of each country that a study can be limited to, by its name."""
        filters = {row.get("filter_id"): row for row in self._rows("filters/", "filter_id")}
        choices = _read(_Filter, filters.get(COUNTRY_FILTER)).choices
        return {name: choice for choice, name in choices.items()}

    def studies(self) -> list[StudySummary]:
        project = settings.PROLIFIC_PROJECT
        rows = self._rows(f"projects/{project}/studies/" if project else "studies/", "id")
        return [_read(StudySummary, row) for row in rows]

    def study(self, study_id: str) -> RemoteStudy | None:
        """Returns the study, or None if it is deleted or belongs to another account."""
        try:
            return _read(RemoteStudy, self._call("GET", f"studies/{study_id}/"))
        except ProlificError as error:
            if error.status in (403, 404):
                return None
            raise

    def create_study(self, fields: Mapping[str, Any]) -> RemoteStudy:
        project = {"project": settings.PROLIFIC_PROJECT} if settings.PROLIFIC_PROJECT else {}
        return _read(RemoteStudy, self._call("POST", "studies/", json={**fields, **project}))

    def update_study(self, study_id: str, fields: Mapping[str, Any]) -> RemoteStudy:
        return _read(RemoteStudy, self._call("PATCH", f"studies/{study_id}/", json=fields))

    def delete_draft(self, study_id: str) -> None:
        self._call("DELETE", f"studies/{study_id}/")

    def transition(self, study_id: str, action: str) -> None:
        self._call("POST", f"studies/{study_id}/transition/", json={"action": action})

    def currency_of(self, study: RemoteStudy) -> str:
        if study.currency_code:
            return study.currency_code
        match self._call("GET", f"studies/{study.id}/cost/", params={"is_projected": "true"}):
            case {"rewards": {"rewards": {"currency": str(currency)}}}:
                return currency
        raise ProlificError("Prolific does not say in which currency this study pays.")

    def cost_with_fees(self, reward: Decimal, places: int) -> Decimal:
        order = {"reward": in_cents(reward), "total_available_places": places}
        return _read(_Cost, self._call("POST", "study-cost-calculator/", json=order)).total_cost

    def submissions(self, study_id: str) -> list[Submission]:
        rows = self._rows("submissions/", "id", study=study_id, ordering="started_at")
        return [_read(Submission, row) for row in rows]

    def bonus_paid(self, submission: Submission) -> Decimal:
        """Adds up a submission's bonuses. The reference gives their unit only for this call."""
        if submission.bonus_payments == []:
            return Decimal(0)
        detail = _read(_SubmissionDetail, self._call("GET", f"submissions/{submission.id}/"))
        return sum(detail.bonus_payments or (), Decimal(0))

    def approve(self, submission_ids: list[str]) -> None:
        self._call("POST", "submissions/bulk-approve/", json={"submission_ids": submission_ids})

    def set_up_bonuses(self, study_id: str, amounts: Mapping[str, Decimal]) -> BonusBatch:
        """Has Prolific price these submissions' bonuses. It pays nothing."""
        lines = "\n".join(f"{submission},{amount:.2f}" for submission, amount in amounts.items())
        order = {"study_id": study_id, "csv_bonuses": lines}
        batch = _read(BonusBatch, self._call("POST", "submissions/bonus-payments/", json=order))
        if batch.amount != (meant := sum(amounts.values())):
            raise ProlificError(
                f"Prolific read bonuses of {meant} as {batch.amount}. None is paid."
            )
        return batch

    def pay_bonuses(self, batch_id: str) -> None:
        """Pays a batch. Prolific pays it again each time that this is called."""
        self._call("POST", f"bulk-bonus-payments/{batch_id}/pay/")

    def _rows(self, path: str, key: str, **query: str) -> list[dict[str, Any]]:
        """Reads all pages of a list. Some lists ignore the page, and always come whole."""
        rows: dict[object, dict[str, Any]] = {}
        for number in range(1, MAX_PAGES + 1):
            paging = {"page": number, "page_size": PAGE_SIZE}
            try:
                page = _read(_Page, self._call("GET", path, params=query | paging))
            except ProlificError as error:
                if error.status == 404 and number > 1:
                    return list(rows.values())
                raise
            known = len(rows)
            rows |= {row.get(key): row for row in page.results}
            if len(rows) in (known, (page.meta or {}).get("count")):
                return list(rows.values())
        raise ProlificError(f"Prolific's list has more than {MAX_PAGES:,} pages.")

    def _call(self, method: str, path: str, **request: Any) -> Any:
        for attempt in count():
            response = self._send(method, path, **request)
            if (method, response.status_code) != ("GET", 429) or attempt == len(THROTTLED_WAITS):
                break
            time.sleep(THROTTLED_WAITS[attempt])
        status = response.status_code
        try:
            body = response.json()
        except ValueError:
            body = None
        if response.is_success:
            return body
        if status == 401:
            raise ProlificError("Prolific does not accept VENIRE_PROLIFIC_TOKEN.", status)
        if response.is_client_error and status not in (408, 409):
            raise ProlificError(f"Prolific refused ({status}). {_explain(body)}".strip(), status)
        raise UncertainError(f"Prolific failed ({status}). {_explain(body)}".strip(), status)

    def _send(self, method: str, path: str, **request: Any) -> Any:
        import httpx2

        # Only the errors' types are told, because their text may quote the token's header.
        try:
            return self._http.request(method, path, **request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise ProlificError(f"Prolific cannot be reached ({type(error).__name__}).") from None
        except httpx2.HTTPError as error:
            raise UncertainError(f"Prolific did not answer ({type(error).__name__}).") from None


def _read(reply: type[Reply], body: object) -> Reply:
    try:
        return reply.model_validate(body)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "body"
        raise UncertainError(f"Prolific's answer has a {place} that Venire cannot read.") from None


def _explain(body: object) -> str:
    """Returns the words of an error, whose `detail` is a text, a list, or lists by field."""
    error = body.get("error", body) if isinstance(body, dict) else body
    if isinstance(error, dict):
        error = error.get("detail") or error.get("message") or error.get("title")
    words = _words(error).replace(settings.PROLIFIC_TOKEN, "[removed]")
    return "".join(char if char.isprintable() else " " for char in words[:MAX_ERROR_LENGTH])


def _words(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {_words(inner)}" for field, inner in detail.items())
    return " ".join(map(_words, detail)) if isinstance(detail, list) else str(detail or "")
