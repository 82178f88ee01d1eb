"""The services that can judge. To add one, add a row; a new wire format goes in `_backends`."""

from typing import Literal, NamedTuple


class Backend(NamedTuple):
    """A service, and its defaults."""

    name: str  # in settings and flags
    title: str  # in messages
    variable: str  # that may hold its key
    wire_format: Literal["systemone", "decisions", "chat"]
    judge_path: str
    models_path: str
    key_path: str  # costs nothing, and needs the key
    base_url: str = ""
    model: str = ""
    price: float | None = None  # US dollars for a million input tokens
    automatic: bool = True  # whether "auto" takes it for no more than a key in the environment


TYPESAFE = Backend(
    name="typesafe",
    title="TypeSafe",
    variable="TYPESAFE_API_KEY",
    wire_format="systemone",
    judge_path="/v1/systemone",
    models_path="/v1/models",
    key_path="/v1/models",
    base_url="https://api.typesafe.ai",
    model="jev-latest",
    price=0.042,
)
OPENROUTER = Backend(
    name="openrouter",
    title="OpenRouter",
    variable="OPENROUTER_API_KEY",
    wire_format="systemone",
    judge_path="/api/alpha/decisions",
    models_path="/api/v1/models?output_modalities=decisions",
    key_path="/api/v1/key",
    base_url="https://openrouter.ai",
    model="~typesafe/jev-latest",
    price=TYPESAFE.price,
)
VERCEL = Backend(
    name="vercel",
    title="the Vercel AI Gateway",
    variable="AI_GATEWAY_API_KEY",
    wire_format="systemone",
    judge_path="/typesafe/v1/systemone",
    models_path="/typesafe/v1/models",
    key_path="/v1/credits",
    base_url="https://ai-gateway.vercel.sh",
    model="typesafe-ai/jev",
    price=TYPESAFE.price,
)
OPENAI = Backend(
    name="openai",
    title="OpenAI",
    variable="OPENAI_API_KEY",
    wire_format="decisions",
    judge_path="/decisions",
    models_path="/models",
    key_path="/models",
    base_url="https://api.openai.com/v1",
    model="gpt-6-luna",
    automatic=False,
)
CHAT = Backend(
    name="chat",
    title="the chat model",
    variable="TYPESAFE_CHAT_API_KEY",
    wire_format="chat",
    judge_path="/chat/completions",
    models_path="/models",
    key_path="/models",
)

# In the order in which "auto" tries them.
BACKENDS = {backend.name: backend for backend in (TYPESAFE, OPENROUTER, VERCEL, OPENAI, CHAT)}
BACKEND_NAMES = tuple(BACKENDS)
