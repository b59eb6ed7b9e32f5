"""What Venire adds to the OpenAPI schema that drf-spectacular generates."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from venire.web.api_errors import CODES

# The reference's sections in the order of a study's work: a title, a summary, and the apps in it.
SECTIONS = (
    ("Studies", "Create, load, edit, open and clone a study", ("studies",)),
    ("Items", "Browse items, and write, review and translate them", ("item_browser", "authoring")),
    ("Annotators", "Invite, exclude and pay, and ask for more ratings", ("crowd", "extra_ratings")),
    ("Judges", "Run judges, estimate the cost, compare versions", ("judges", "judge_browser")),
    ("Fitted judges", "Fit a judge to each pool, and score new items", ("fitting",)),
    ("Reports", "The report, and the benchmark of systems", ("analytics", "systems")),
    ("Tables", "Export ratings, judgments and decisions, or import", ("exports", "imports")),
    ("Free text", "Sort written answers into categories", ("taxonomy",)),
    ("Releases", "Freeze, download and verify a version", ("releases",)),
    ("Jobs", "Follow long work", ("jobs",)),
    ("Access", "The team, its log, and your tokens", ("teams", "accounts")),
)


class SchemaByApp(AutoSchema):
    """Puts an operation in its app's section. An app that is in none gets one of its own."""

    def get_tags(self) -> list[str]:
        app = type(self.view).__module__.split(".")[1]
        return [title for title, _, apps in SECTIONS if app in apps] or [app]


def describe_sections(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Lists the sections in the OpenAPI schema, which gives them their order."""
    return result | {"tags": [{"name": title, "description": text} for title, text, _ in SECTIONS]}


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = "venire.web.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "`Token ` and then a token from your account page or `venire token`."
        return {
            "type": "apiKey",
            "in": "header",
            "name": "Authorization",
            "description": description,
        }


def describe_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Adds the error shape to every operation of the OpenAPI schema."""
    text = {"type": "string"}
    problem = _object(message=text, file=text, place=text)
    error = _object(
        code={**text, "enum": list(CODES.values())},
        message=text,
        problems={"type": "array", "items": problem},
    )
    result["components"]["schemas"]["Error"] = _object(error=error)
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            responses = operation["responses"]
            responses.setdefault("4XX", {"description": "A mistake in the request."})
            for status, response in responses.items():
                if status.startswith("4"):
                    response["content"] = content
    return result


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}
