"""The Vercel AI Gateway's TypeSafe-compatible route."""

from .base import Send
from .typesafe import TypeSafe


class Vercel(TypeSafe):
    name = "vercel"
    title = "the Vercel AI Gateway"
    variable = "AI_GATEWAY_API_KEY"
    base_url = "https://ai-gateway.vercel.sh"
    model = "typesafe-ai/jev"

    judge_path = "/typesafe/v1/systemone"
    models_path = "/typesafe/v1/models"
    cost_field = ("provider_metadata", "gateway", "cost")

    def check_key(self, send: Send) -> None:
        send("/v1/credits")  # The list of models needs no key.
