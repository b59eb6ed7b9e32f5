"""A pool's entry link. Opening it stores nothing, since chat apps open links to preview them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_http_methods

from venire.annotation.annotators import join_pool
from venire.annotation.models import Pool, new_secret
from venire.annotation.pages.frame import render_page
from venire.annotation.pages.identity import enter_as, last_annotator
from venire.spec.text import translate


@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, entry_key: str) -> HttpResponse:
    pool = get_object_or_404(Pool.objects.select_related("study"), entry_key=entry_key)
    known = last_annotator(request, pool.study)
    is_new = known is None or "_someone_else" in request.POST
    if is_new and not pool.study.is_open:
        return render_page(request, pool, "closed")
    if request.method == "POST":
        if known and not is_new:
            return enter_as(request, known)
        visit = request.POST.get("_visit") or new_secret()
        secret = salted_hmac("venire.join", f"{pool.pk}:{visit}", algorithm="sha256").hexdigest()
        return enter_as(request, join_pool(pool=pool, secret=secret))
    return render_page(
        request,
        pool,
        "entry",
        instructions=translate(pool.study.spec.instructions, pool.spec.language),
        visit=new_secret(),
        known=known,
        in_other_pool=known and known.pool_id != pool.pk,
    )
