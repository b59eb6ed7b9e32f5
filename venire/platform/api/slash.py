from django.http import Http404, HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.urls import is_valid_path
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def add_slash(request: HttpRequest) -> HttpResponse:
    """Django's own redirect would turn a POST into a GET, which then seems to succeed."""
    if not is_valid_path(request.path_info + "/"):
        raise Http404
    with_slash = request.get_full_path(force_append_slash=True)
    return HttpResponsePermanentRedirect(with_slash, preserve_request=True)
