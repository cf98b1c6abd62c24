"""Grouping a section's blocks by heading."""

from dataclasses import dataclass, field
from typing import Any

Block = dict[str, Any]


@dataclass
class Topic:
    """A heading and the blocks up to the next one. A section's first topic has no heading."""

    heading: str = ""
    is_collapsed: bool = False
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Outline:
    topics: list[Topic]
    files: list[Block]  # tables that are offered only as CSV


def build_outline(blocks: list[Block]) -> Outline:
    topics, files = [Topic()], []
    for block in blocks:
        if block["kind"] == "heading":
            topics.append(Topic(block["text"], block.get("folded", False)))
        elif block["kind"] != "table" or block["rows"]:
            topics[-1].blocks.append(block)
        elif block["shape"][0]:  # empty tables are omitted
            files.append(block)
    return Outline([topic for topic in topics if topic.blocks], files)
