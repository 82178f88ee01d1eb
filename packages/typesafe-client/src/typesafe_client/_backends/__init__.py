"""The wire formats. `auto` tries them in this order."""

from .base import Backend
from .chat import Chat
from .openrouter import OpenRouter
from .typesafe import TypeSafe
from .vercel import Vercel

BACKENDS: dict[str, Backend] = {
    backend.name: backend for backend in (TypeSafe(), OpenRouter(), Vercel(), Chat())
}
BACKEND_NAMES = tuple(BACKENDS)
