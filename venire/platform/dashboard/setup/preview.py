from django.http import HttpRequest, HttpResponse

from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.pages import needs


@needs(Right.SEE_POOL, post=Right.SEE_POOL)
def preview(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    raise NotImplementedError
