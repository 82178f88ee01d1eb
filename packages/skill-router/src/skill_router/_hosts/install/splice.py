"""Add or remove one item in the text of a JSON or YAML file, touching no other character.

Writing the parsed file out again would lose its comments and layout. JSON is YAML too, so PyYAML
finds the places in both. The caller checks the result with the format's own parser.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Node, ScalarNode

from typesafe_client import InputError

from ..._documents import Place, blank_comments


class Splicer:
    """Edits `text`, which is JSON of any dialect, or else YAML."""

    def __init__(self, text: str, *, is_json: bool) -> None:
        self.text = text
        self._is_json = is_json
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def extend(self, keys: Sequence[str], more: list[Any] | dict[str, Any]) -> None:
        """Add `more` to the list or table under `keys`, making what is missing on the way."""
        parent, node, value = None, self._top(), _nested(keys, more)
        for key in keys:
            child = _pairs(node).get(key)
            if child is None:
                break
            parent, node, value = node, child[1], value[key]

        if node is None:
            self._add_at_end(f"{self._written(value)}\n")
        elif isinstance(node, ScalarNode) or not node.value:
            self._fill(parent, node, value)
        elif _is_flow(node):
            self._extend_flow(node, value)
        else:
            margin = _margin(self.text, node)
            lines = margin + _indented(self._written(value), margin)
            if parent is None:
                self._add_at_end(f"{lines}\n")
            else:
                end = self._line_end(node)
                self._replace(end, end, f"\n{lines}")

    def remove(self, place: Place) -> None:
        """Take out the item or key at `place`, with its comma."""
        parent: Any = self._top()
        for step in place[:-1]:
            parent = _pairs(parent)[step][1] if isinstance(step, str) else parent.value[step]
        step = place[-1]
        first, last = _pairs(parent)[step] if isinstance(step, str) else [parent.value[step]] * 2
        start, end = first.start_mark.index, last.end_mark.index
        if not _is_flow(parent):
            line = self.text.rfind("\n", 0, start) + 1
            self._replace(
                line, self.text.find("\n", self._line_end(last)) + 1 or len(self.text), ""
            )
            return
        bare = self._bare()
        before = len(bare[:start].rstrip()) - 1
        if comma := re.compile(r"\s*,").match(bare, end):
            self._replace(comma.end() - 1, comma.end(), "")
            self._replace(len(self.text[:start].rstrip()), end, "")
        elif bare[before] == ",":
            self._replace(len(self.text[:start].rstrip()), end, "")
            self._replace(before, before + 1, "")
        else:
            self._replace(start, end, "")
            inside = before + 1, parent.end_mark.index - 1 - (end - start)
            if self.text[slice(*inside)].isspace():
                self._replace(*inside, "")

    def _add_at_end(self, lines: str) -> None:
        gap = "\n" if self.text and not self.text.endswith("\n") else ""
        self._replace(len(self.text), len(self.text), gap + lines)

    def _fill(self, parent: Node | None, node: Node, value: object) -> None:
        """Put `value` in the place of a null or an empty collection."""
        start, end = node.start_mark.index, node.end_mark.index
        margin = _margin(self.text, node)
        if self._is_json:
            written = _indented(self._written(value), margin)
            if isinstance(node, CollectionNode):  # It may hold a comment.
                written = written[0] + self.text[start + 1 : end - 1].rstrip() + written[1:]
            self._replace(start, end, written)
        elif parent is None or _is_flow(parent):
            self._replace(start, end, json.dumps(value) if start < end else f" {json.dumps(value)}")
        else:
            line_end = self._line_end(node)
            self._replace(line_end, line_end, _indented(f"\n{self._written(value)}", margin + "  "))
            self._replace(len(self.text[:start].rstrip(" ")), end, "")

    def _extend_flow(self, node: Node, value: object) -> None:
        """The comma goes right after the last item, and the new one after any comment on that."""
        last = node.value[-1]
        first, final = last if isinstance(node, MappingNode) else (last, last)
        end = final.end_mark.index
        if self._is_json and first.start_mark.line > node.start_mark.line:
            lines = self._written(value).splitlines()[1:-1]
            step = len(lines[0]) - len(lines[0].lstrip())
            item = "".join(f"\n{line[step:]}" for line in lines)
            close = len(self.text[: node.end_mark.index - 1].rstrip())
            item = _indented(item, _margin(self.text, first))
            if self._bare()[end:].lstrip().startswith(","):  # The file ends its lists with one.
                self._replace(close, close, f"{item},")
            else:
                self._replace(close, close, item)
                self._replace(end, end, ",")
        else:
            self._replace(end, end, f", {json.dumps(value)[1:-1]}")

    def _written(self, value: object) -> str:
        if not self._is_json:
            return yaml.safe_dump(
                value, sort_keys=False, allow_unicode=True, width=1 << 20
            ).rstrip()
        step = re.search(r'(?m)^[ \t]+(?=")', self.text)
        return json.dumps(value, indent=step[0] if step else 2, ensure_ascii=False)

    def _bare(self) -> str:
        """The text, at the same offsets, less what JSON allows and YAML does not."""
        if not self._is_json:
            return self.text
        return re.sub(r"[^\r\n -~]", " ", re.sub(r"\\['\\]", "__", blank_comments(self.text)))

    def _top(self) -> Node | None:
        try:
            top: Node | None = yaml.compose(self._bare(), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            raise InputError(
                "the host's settings are laid out in a way that can't be edited"
            ) from None
        return top

    def _line_end(self, node: Node) -> int:
        """Where a node's last line ends. A block's own end mark lies past any comments."""
        while isinstance(node, CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
        end = len(self.text[: node.end_mark.index].rstrip())
        return end + len(re.split(r"[\r\n]", self.text[end:], maxsplit=1)[0])

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = (
            self.text[:start]
            + text.replace("\r\n", "\n").replace("\n", self._newline)
            + self.text[end:]
        )


def _nested(keys: Sequence[str], value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _pairs(node: Node | None) -> dict[str, tuple[Node, Node]]:
    pairs = node.value if isinstance(node, MappingNode) else []
    return {key.value: (key, value) for key, value in pairs}


def _is_flow(node: Node) -> bool:
    return isinstance(node, CollectionNode) and bool(node.flow_style)


def _margin(text: str, node: Node) -> str:
    """The indentation of the line on which a node starts."""
    line = text[text.rfind("\n", 0, node.start_mark.index) + 1 :]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indented(text: str, margin: str) -> str:
    """Every line but the first."""
    return text.replace("\n", f"\n{margin}")
