"""The same events as each provider's server words them."""

import math

from tests.support.model_server import completion, failure


class OpenAI:
    model, url_variable, key_variable = "openai/gpt-4o", "OPENAI_BASE_URL", "OPENAI_API_KEY"
    root, path = "/v1", "/v1/chat/completions"

    @staticmethod
    def says(text):
        return completion(text, usage=(100, 10))

    @staticmethod
    def slow_down(seconds):
        return failure(429, "Rate limit reached", "rate_limit_exceeded", Retry_After=str(seconds))

    @staticmethod
    def wrong_key(key):
        return failure(401, f"Incorrect API key provided: {key}", "invalid_api_key")

    out_of_credit = failure(429, "You exceeded your current quota", "insufficient_quota")
    overloaded = failure(503, "Overloaded")
    no_model = failure(404, "No such model", "model_not_found")
    refusals = [completion(None, refusal="No."), completion(None, finish_reason="content_filter")]
    cut_offs = [completion("4", finish_reason="length"), completion(None, finish_reason="length")]


def message(text, stop_reason="end_turn"):
    body = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": text}] if text else [],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }
    return 200, body, {}


def anthropic_error(status, kind, text, **headers):
    return status, {"type": "error", "error": {"type": kind, "message": text}}, headers


class Anthropic:
    model, url_variable, key_variable = (
        "anthropic/claude",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
    )
    root, path = "", "/v1/messages"
    says = staticmethod(message)

    @staticmethod
    def slow_down(seconds):
        return anthropic_error(429, "rate_limit_error", "Slow", **{"retry-after": str(seconds)})

    @staticmethod
    def wrong_key(key):
        return anthropic_error(401, "authentication_error", f"invalid x-api-key {key}")

    out_of_credit = anthropic_error(400, "invalid_request_error", "Your credit balance is too low")
    overloaded = anthropic_error(529, "overloaded_error", "Overloaded")
    no_model = anthropic_error(404, "not_found_error", "model: claude")
    refusals = [message("", "refusal"), message("4", "refusal")]
    cut_offs = [message("4", "max_tokens"), message("", "max_tokens")]


def candidate(text, finish_reason="STOP", top=None):
    """`top` is {token: probability} at the reply's one token."""
    written = {"finishReason": finish_reason}
    if text:
        written["content"] = {"role": "model", "parts": [{"text": text}]}
    if top:
        tokens = [{"token": token, "logProbability": math.log(p)} for token, p in top.items()]
        written["logprobsResult"] = {
            "chosenCandidates": tokens[:1],
            "topCandidates": [{"candidates": tokens}],
        }
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 1, "thoughtsTokenCount": 9}
    return 200, {"candidates": [written], "usageMetadata": usage}, {}


def google_error(code, status, text, **details):
    listed = [{"@type": f"type.googleapis.com/google.rpc.{k}", **v} for k, v in details.items()]
    return code, {"error": {"code": code, "status": status, "message": text, "details": listed}}, {}


def _over_quota(period, seconds):
    return google_error(
        *(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota"),
        QuotaFailure={
            "violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]
        },
        RetryInfo={"retryDelay": f"{seconds}s"},
    )


class Gemini:
    model, url_variable, key_variable = "gemini/flash", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"
    root, path = "", "/models/flash:generateContent"
    says = staticmethod(candidate)

    @staticmethod
    def slow_down(seconds):
        return _over_quota("Minute", seconds)

    @staticmethod
    def wrong_key(key):
        reason = {"reason": "API_KEY_INVALID"}
        return google_error(400, "INVALID_ARGUMENT", f"API key not valid: {key}", ErrorInfo=reason)

    out_of_credit = _over_quota("Day", 1)
    overloaded = google_error(503, "UNAVAILABLE", "The model is overloaded")
    no_model = google_error(404, "NOT_FOUND", "models/flash is not found")
    refusals = [(200, {"promptFeedback": {"blockReason": "SAFETY"}}, {}), candidate("", "SAFETY")]
    cut_offs = [candidate("4", "MAX_TOKENS"), candidate("", "MAX_TOKENS")]
