"""Serve plain functions as MCP tools over stdio, with the official SDK."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from .._errors import SettingsError, TypeSafeError
from . import schemas

if TYPE_CHECKING:
    from mcp.server import Server


@dataclass(frozen=True)
class Tool:
    """`call` gets the arguments as keywords, once they pass `schema`, in a worker thread.

    The schema's own `description` is the tool's: the model's manual.
    """

    name: str
    schema: dict[str, Any]
    call: Callable[..., Mapping[str, Any]]
    read_only: bool = True


def serve(
    name: str, version: str, tools: Sequence[Tool], *, errors: tuple[type[Exception], ...] = ()
) -> None:
    """Serve until stdin closes. A TypeSafeError, OSError or one of `errors` goes to the model."""
    if find_spec("mcp") is None:
        raise SettingsError('the MCP server needs the official SDK: pip install "mcp>=2,<3"')
    from mcp.server.stdio import stdio_server

    async def run() -> None:
        server = build_server(name, version, tools, errors=errors)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    asyncio.run(run())


def build_server(
    name: str, version: str, tools: Sequence[Tool], *, errors: tuple[type[Exception], ...] = ()
) -> "Server[Any]":
    """The SDK's server object, which its `Client` can also drive in process."""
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
