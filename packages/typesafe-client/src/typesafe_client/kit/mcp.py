"""Serve plain functions as MCP tools over stdio, with the official SDK."""

import asyncio
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._errors import InputError, SettingsError, TypeSafeError
from . import schemas

if TYPE_CHECKING:
    from mcp.server import Server

__all__ = ["Root", "Tool", "build_server", "serve"]


class Root:
    """The one folder in which a model may name paths.

    Args:
        folder: the user's choice. By default it is the working folder, unless that holds the home
            folder: hosts often start a server in ~ or /, which the user never chose.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        real = _real(folder or os.curdir)
        too_wide = real == real.parent or _real(os.path.expanduser("~")).is_relative_to(real)
        self.folder = real if folder or not too_wide else None

    def holds(self, path: str | os.PathLike[str]) -> bool:
        """Whether `path` is inside, once its links are followed."""
        return self.folder is not None and _real(path).is_relative_to(self.folder)

    def confine(self, path: str) -> str:
        """The absolute form of a `path` that a model named. Raises InputError if it is outside."""
        if self.folder is None:
            raise InputError(
                "the server was started in the home folder or above it, so it reads no files: "
                "ask the user to start it with --root FOLDER"
            )
        whole = os.path.abspath(self.folder / os.path.expanduser(path))
        if not self.holds(whole):
            raise InputError(f"{path} is outside {self.folder}: choose a path inside it")
        return whole


def _real(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class Tool:
    """A function that a model may call.

    Args:
        name: what the model calls it.
        schema: of its arguments. The schema's own `description` is the model's manual.
        call: gets the arguments as keywords, once they pass `schema`, in a worker thread.
        read_only: whether the host is told that it changes nothing.
    """

    name: str
    schema: dict[str, Any]
    call: Callable[..., Mapping[str, Any]]
    read_only: bool = True


def serve(
    name: str, version: str, tools: Sequence[Tool], *, errors: tuple[type[Exception], ...] = ()
) -> None:
    """Serve `tools` under a `name` and `version`, until stdin closes.

    The message of a TypeSafeError, an OSError or one of `errors` goes to the model.
    """
    if find_spec("mcp") is None:
        raise SettingsError(
            "the MCP server needs the official SDK: add the [mcp] extra to this install"
        )
    from mcp.server.stdio import stdio_server

    async def run() -> None:
        server = build_server(name, version, tools, errors=errors)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    asyncio.run(run())


def build_server(
    name: str, version: str, tools: Sequence[Tool], *, errors: tuple[type[Exception], ...] = ()
) -> "Server[Any]":
    """The SDK's server object for the arguments of `serve`, which can be driven in process."""
    from mcp import types
    from mcp.server import Server

    by_name = {tool.name: tool for tool in tools}
    mistakes: tuple[type[Exception], ...] = (TypeSafeError, OSError, *errors)

    def refusal(message: str) -> types.CallToolResult:
        return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.name,
                description=tool.schema["description"],
                input_schema={k: v for k, v in tool.schema.items() if k != "description"},
                annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
            )
            for tool in tools
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool, arguments = by_name.get(params.name), params.arguments or {}
        if tool is None:
            return refusal(f"No such tool. There are: {', '.join(by_name)}.")
        if problem := schemas.problem(arguments, tool.schema):
            return refusal(f"Mend the arguments and call again. {problem}")
        try:
            result = dict(await asyncio.to_thread(tool.call, **arguments))
        except mistakes as error:
            return refusal(str(error))
        text = types.TextContent(text=json.dumps(result, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=result)

    return Server(name, version=version, on_list_tools=list_tools, on_call_tool=call_tool)
