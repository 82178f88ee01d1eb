"""The JSON Schemas that each package carries in its `schemas` folder."""

import json
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from referencing import Registry, Resource

if TYPE_CHECKING:
    from referencing._core import Resolver

__all__ = ["load", "problem"]


@cache
def load(package: str, name: str) -> dict[str, Any]:
    """The schema `name` of `package`, with its references filled in, as MCP hosts need it."""

    def retrieve(uri: str) -> Resource[Any]:
        file = resources.files(package).joinpath("schemas", uri)
        return Resource.from_contents(json.loads(file.read_bytes()))

    registry: Registry[Any] = Registry(retrieve=retrieve)  # type: ignore[call-arg]
    schema: dict[str, Any] = _inline({"$ref": f"{name}.schema.json"}, registry.resolver())
    return schema


def problem(instance: object, schema: dict[str, Any]) -> str | None:
    """One line on what is most wrong with `instance`, or None if it passes `schema`.

    It gives the place and the rule, in the schema's `description` if there is one. It never
    quotes a value, which may be secret or huge.
    """
    error = best_match(Draft202012Validator(schema).iter_errors(instance))
    if error is None:
        return None
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {_rule(error)}" if place else _rule(error)


def _rule(error: ValidationError) -> str:
    if error.validator in ("required", "additionalProperties", "dependentRequired"):
        return error.message  # These quote only names.
    rule = f"must satisfy {error.validator} = {json.dumps(error.validator_value)[:200]}"
    description = error.schema.get("description") if isinstance(error.schema, dict) else None
    if description and error.validator in ("pattern", "anyOf", "oneOf", "not"):
        return f"not valid. {description}"
    return f"{rule}. {description}" if description else rule


def _inline(node: Any, resolver: "Resolver[Any]") -> Any:
    if isinstance(node, list):
        return [_inline(item, resolver) for item in node]
    if not isinstance(node, dict):
        return node
    own = {
        k: _inline(v, resolver) for k, v in node.items() if k not in ("$ref", "$defs", "$schema")
    }
    if "$ref" not in node:
        return own
    target = resolver.lookup(node["$ref"])
    return _inline(target.contents, target.resolver) | own
