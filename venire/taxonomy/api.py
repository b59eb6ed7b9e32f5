"""Free-text answers as categories, and categories as a new question."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.jobs.api import JobStatus, job_accepted
from venire.taxonomy import services
from venire.taxonomy.models import Taxonomy
from venire.taxonomy.proposing import free_text_fields
from venire.taxonomy.question import add_question
from venire.taxonomy.reading import counted_placements, read_answers, summarise
from venire.web.api import StudyView, list_response, page_schema
from venire.web.paging import IdCursor, id_field, page_by_id


class FreeTextQuestion(s.Serializer):
    question = s.CharField()
    grouped_at = s.DateTimeField(allow_null=True)


class SortedAnswer(s.Serializer):
    id = s.IntegerField()
    category = s.IntegerField(allow_null=True)
    item = s.CharField()
    pool = s.CharField()
    text = s.CharField()


class ListedAnswer(SortedAnswer):
    simulated = s.BooleanField()


class PoolShare(s.Serializer):
    pool = s.CharField()
    count = s.IntegerField()
    of = s.IntegerField(help_text="The pool's answers in the taxonomy, sorted or not.")


class AnswerSummary(s.Serializer):
    pools = PoolShare(many=True)
    examples = SortedAnswer(many=True)


class CategorySummary(AnswerSummary):
    id = s.IntegerField(source="category.pk")
    name = s.CharField(source="category.name", allow_blank=True)
    wording = s.DictField(source="category.label", child=s.CharField())
    dropped = s.BooleanField(source="category.dropped")


class TaxonomySummary(s.Serializer):
    question = s.CharField()
    grouped_at = s.DateTimeField()
    by_meaning = s.BooleanField(help_text="Whether the text encoder grouped them, or shared words.")
    answers_found = s.IntegerField()
    sampled = s.BooleanField(help_text="Whether the counts are of a random sample of those.")
    simulated = s.BooleanField()
    added_as = s.ListField(child=s.CharField(), help_text="The questions made from it.")
    categories = CategorySummary(many=True)
    unsorted = AnswerSummary()


class CategoryName(s.Serializer):
    name = s.CharField(help_text="The option's value in tables.")
    wording = s.DictField(child=s.CharField(), help_text="What annotators read, by language.")


class CategoryIds(s.Serializer):
    categories = s.ListField(child=id_field(), max_length=500)


class CategoryDrop(CategoryIds):
    dropped = s.BooleanField(default=True, help_text="False restores them.")


class AnswerMove(s.Serializer):
    answers = s.ListField(child=id_field(), max_length=10_000)
    category = id_field(allow_null=True, help_text="Null makes them unsorted.")


class QuestionOfCategories(s.Serializer):
    name = s.CharField(help_text="One that the form does not have yet.")
    text = s.DictField(child=s.CharField(), help_text="By language.")
    several = s.BooleanField(default=True, help_text="`multi_choice`, or else `choice`.")


class QuestionAdded(s.Serializer):
    form_version = s.IntegerField()


class QuestionsView(StudyView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(operation_id="taxonomies", responses=page_schema(FreeTextQuestion))
    def get(self, request: Request, name: str) -> Response:
        """The form's free-text questions."""
        study = self.access.study
        times = dict(study.taxonomies.values_list("question", "grouped_at"))
        rows = [{"question": q, "grouped_at": times.get(q)} for q in free_text_fields(study)]
        return list_response(rows, FreeTextQuestion)


class TaxonomyBaseView(StudyView):
    rights = {"POST": Right.EDIT}

    def taxonomy(self) -> Taxonomy:
        return services.find_taxonomy(self.access, self.kwargs["question"])

    def summary(self) -> Response:
        *categories, unsorted = summarise(taxonomy := self.taxonomy())
        whole = {**vars(taxonomy), "categories": categories, "unsorted": unsorted}
        return Response(TaxonomySummary(whole).data)


class TaxonomyView(TaxonomyBaseView):
    rights = {"GET": Right.SEE_ALL, "POST": Right.EDIT}

    @extend_schema(operation_id="taxonomy", responses=TaxonomySummary)
    def get(self, request: Request, name: str, question: str) -> Response:
        return self.summary()

    @extend_schema(operation_id="group_answers", request=None, responses={202: JobStatus})
    def post(self, request: Request, name: str, question: str) -> Response:
        """Proposes categories. Those that someone has edited stay, with their answers."""
        return job_accepted(services.start_grouping(self.access, question))


class AnswersView(TaxonomyBaseView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(
        operation_id="taxonomy_answers", parameters=[IdCursor], responses=page_schema(ListedAnswer)
    )
    def get(self, request: Request, name: str, question: str) -> Response:
        """Every answer with its category."""
        taxonomy, cursor = self.taxonomy(), self.query(IdCursor)["cursor"]
        page, next_url = page_by_id(request, counted_placements(taxonomy), cursor)
        if not cursor:
            self.access.record("exported sorted answers", question)
        rows = [vars(a) | {"simulated": taxonomy.simulated} for a in read_answers(taxonomy, page)]
        return list_response(rows, ListedAnswer, next_url=next_url)


class CategoriesView(TaxonomyBaseView):
    @extend_schema(operation_id="add_category", request=CategoryName, responses=TaxonomySummary)
    def post(self, request: Request, name: str, question: str) -> Response:
        """Starts a category that the grouping did not propose."""
        taxonomy, given = self.taxonomy(), self.parsed(CategoryName)
        services.name_category(self.access, taxonomy, None, given["name"], given["wording"])
        return self.summary()


class CategoryView(TaxonomyBaseView):
    rights = {"PUT": Right.EDIT}

    @extend_schema(operation_id="name_category", request=CategoryName, responses=TaxonomySummary)
    def put(self, request: Request, name: str, question: str, category_id: int) -> Response:
        taxonomy, given = self.taxonomy(), self.parsed(CategoryName)
        services.name_category(self.access, taxonomy, category_id, given["name"], given["wording"])
        return self.summary()


class MergeView(TaxonomyBaseView):
    @extend_schema(operation_id="merge_categories", request=CategoryIds, responses=TaxonomySummary)
    def post(self, request: Request, name: str, question: str) -> Response:
        """The first that has a name takes in the others."""
        services.merge_categories(
            self.access, self.taxonomy(), self.parsed(CategoryIds)["categories"]
        )
        return self.summary()


class DropView(TaxonomyBaseView):
    @extend_schema(operation_id="drop_categories", request=CategoryDrop, responses=TaxonomySummary)
    def post(self, request: Request, name: str, question: str) -> Response:
        taxonomy, given = self.taxonomy(), self.parsed(CategoryDrop)
        services.drop_categories(
            self.access, taxonomy, given["categories"], dropped=given["dropped"]
        )
        return self.summary()


class MoveView(TaxonomyBaseView):
    @extend_schema(operation_id="move_answers", request=AnswerMove, responses=TaxonomySummary)
    def post(self, request: Request, name: str, question: str) -> Response:
        taxonomy, given = self.taxonomy(), self.parsed(AnswerMove)
        services.move_answers(self.access, taxonomy, given["answers"], given["category"])
        return self.summary()


class QuestionView(TaxonomyBaseView):
    @extend_schema(
        operation_id="ask_categories", request=QuestionOfCategories, responses={201: QuestionAdded}
    )
    def post(self, request: Request, name: str, question: str) -> Response:
        """Adds a question to the form, with the named categories as its options."""
        taxonomy, given = self.taxonomy(), self.parsed(QuestionOfCategories)
        return Response({"form_version": add_question(self.access, taxonomy, **given)}, 201)


_ONE = "taxonomies/<str:question>/"
urlpatterns = [
    path("taxonomies/", QuestionsView.as_view(), name="taxonomies"),
    path(_ONE, TaxonomyView.as_view(), name="taxonomy"),
    path(f"{_ONE}answers/", AnswersView.as_view(), name="taxonomy-answers"),
    path(f"{_ONE}categories/", CategoriesView.as_view(), name="categories"),
    path(f"{_ONE}categories/<int:category_id>/", CategoryView.as_view(), name="category"),
    path(f"{_ONE}merge/", MergeView.as_view(), name="categories-merge"),
    path(f"{_ONE}drop/", DropView.as_view(), name="categories-drop"),
    path(f"{_ONE}move/", MoveView.as_view(), name="answers-move"),
    path(f"{_ONE}question/", QuestionView.as_view(), name="categories-question"),
]
