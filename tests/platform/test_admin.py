import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.urls import reverse

from tests.support import team
from tests.support.rating import join, rate
from venire.accounts.credentials import issue_token
from venire.annotation.models import Annotator
from venire.prolific.models import Listing

pytestmark = pytest.mark.django_db
OURS = [model for model in apps.get_models() if model.__module__.startswith("venire.")]


def test_every_model_has_working_pages(load, admin_client):
    rate(join(load(judges=[{"name": "j", "model": "openai/m"}])))
    for model in OURS:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert admin_client.get(reverse(f"{name}_changelist")).status_code == 200
        if row := model.objects.first():
            assert admin_client.get(reverse(f"{name}_change", args=[row.pk])).status_code == 200


def test_the_admin_deletes_no_study_and_no_part_of_one(load, admin_client):
    """Its own deletion would pass by the guards, such as that for a study that Prolific fills."""
    recruiting = load(name="recruiting")
    Listing.objects.create(pool=recruiting.pools.first(), may_be_active=True)
    owner = team.join(recruiting, "owner")
    rate(join(load()))
    for model in [User, *OURS]:
        if row := owner if model is User else model.objects.order_by("pk").first():
            name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
            admin_client.post(reverse(f"{name}_delete", args=[row.pk]), {"post": "yes"})
            in_bulk = {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"}
            admin_client.post(reverse(f"{name}_changelist"), in_bulk)
            assert model.objects.filter(pk=row.pk).exists(), name


def test_the_admin_changes_no_annotator_and_shows_no_secret(load, admin_client):
    annotator = join(load())
    page = f"/admin/annotation/annotator/{annotator.pk}/change/"
    shown = admin_client.get(page).text
    assert (annotator.pseudonym in shown, annotator.secret in shown) == (True, False)
    assert admin_client.post(page, {"exclusion_reason": "a bot"}).status_code == 403


def test_deleting_a_token_revokes_it(admin_client, admin_user):
    issue_token(admin_user)
    token = admin_user.api_tokens.get()
    admin_client.post(f"/admin/accounts/apitoken/{token.pk}/delete/", {"post": "yes"})
    assert not admin_user.api_tokens.exists()


def test_the_list_of_ratings_marks_simulated_ones(load, admin_client):
    rate(annotator := join(load()))
    Annotator.objects.filter(pk=annotator.pk).update(source=Annotator.Source.SIMULATED)
    page = admin_client.get("/admin/annotation/rating/").text
    assert 'class="field-annotator__source">simulated<' in page.lower()
