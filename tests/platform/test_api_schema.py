"""Schemathesis, on every operation. `VENIRE_TEST_EXAMPLES=100` makes it look harder."""

import os
from contextlib import contextmanager

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.full_study import full_study
from venire.accounts.credentials import get_or_create_owner, issue_token

CHECKS = [
    *(not_a_server_error, status_code_conformance),
    *(content_type_conformance, response_schema_conformance),
]
EXAMPLES = int(os.environ.get("VENIRE_TEST_EXAMPLES", "3"))
# No made-up query names two judges that exist.
QUERIES = {"judge_comparison": {"before": "secret-judge", "after": "a-model"}}


@contextmanager
def one_connection():
    """As Django's own test client does, so that the test's transaction lives on."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        yield
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


def batches_for(operation, real):
    """Yields modes, strategies and counts. Made-up paths get few, since they end as a 404."""
    path = {each.name: str(real[each.name]) for each in operation.path_parameters}
    positive, negative = GenerationMode.POSITIVE, GenerationMode.NEGATIVE
    yield positive, operation.as_strategy(positive), max(1, EXAMPLES // 5)
    if query := QUERIES.get(operation.definition.raw["operationId"]):
        yield positive, operation.as_strategy(positive, path_parameters=path, query=query), 1
    if len(operation.query) or len(operation.body):
        for mode in (positive, negative):
            yield mode, operation.as_strategy(mode, path_parameters=path), EXAMPLES
    else:
        yield positive, operation.as_strategy(positive, path_parameters=path), 1


@pytest.mark.django_db
def test_no_request_gives_a_server_error_or_breaks_the_schema(load):
    real = full_study(load).arguments
    headers = {"Authorization": f"Token {issue_token(get_or_create_owner())}"}
    faults, succeeded = [], set()

    def send(case):
        with transaction.atomic():
            response = case.call(headers=headers)
            transaction.set_rollback(True)
        case.validate_response(response, checks=CHECKS)
        if response.status_code < 300:
            succeeded.add(case.operation.label)

    with one_connection():
        schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", get_wsgi_application())
        operations = [result.ok() for result in schema.get_all_operations()]
        for operation in operations:
            for mode, cases, count in batches_for(operation, real):
                run = settings(
                    max_examples=count,
                    derandomize=True,
                    deadline=None,
                    phases=[Phase.generate],
                    suppress_health_check=list(HealthCheck),
                )(given(cases)(send))
                try:
                    run()
                except (Unsatisfiable, schemathesis.core.control.SkipTest):
                    assert mode is GenerationMode.NEGATIVE
                except BaseException as error:  # Schemathesis's failures are no Exceptions
                    faults.append(f"{operation.label}: {error!r:.1500}")
    assert not faults, "\n".join(map(str, faults))
    readable = {operation.label for operation in operations if operation.method.upper() == "GET"}
    assert readable <= succeeded
