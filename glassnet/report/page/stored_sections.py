"""Copying stored sections to reports/, and embedding their CSV and PNG files in the page."""

import shutil
from base64 import b64encode
from pathlib import Path
from typing import Any

from PIL import Image

from glassnet.report.sections.storage import build_missing_file_error

type StoredSection = dict[str, Any]  # the fields of section.json
type StoredSections = dict[str, StoredSection]  # by stage

MAX_EMBEDDED_BYTES = {"table": 200_000, "figure": 1_000_000}


def copy_section_files(section_directory: Path, output_directory: Path) -> None:
    """Copy contents only, because DVC may have checked the sources out as read-only links."""
    for pattern in ("[!.]*.csv", "[!.]*.json"):
        for path in section_directory.glob(pattern):
            shutil.copyfile(path, output_directory / path.name)


def embed_files(sections: StoredSections, reports_directory: Path) -> None:
    """Add data URLs to each table and figure block. Files that no block names are not read."""
    try:
        for stage, section in sections.items():
            for block in section["blocks"]:
                if "name" in block:
                    directory = reports_directory / block.get("stage", stage)
                    block |= _read_block_files(directory, block)
    except FileNotFoundError as error:
        raise build_missing_file_error(error) from None


def _read_block_files(directory: Path, block: dict[str, Any]) -> dict[str, Any]:
    """A CSV file above MAX_EMBEDDED_BYTES is linked by its relative path instead."""
    csv_path = directory / f"{block['name']}.csv"
    size = csv_path.stat().st_size
    is_embedded = size <= MAX_EMBEDDED_BYTES[block["kind"]]
    fields: dict[str, Any] = {
        "csv": _encode_data_url("text/csv", csv_path.read_bytes()) if is_embedded else None,
        "path": f"{directory.name}/{csv_path.name}",
        "megabytes": f"{size / 1e6:,.1f}",
    }
    if block["kind"] != "figure":
        return fields
    png_path = csv_path.with_suffix(".png")
    with Image.open(png_path) as image:
        description = image.info.get("Description") or block["caption"]
        fields |= {"width": image.width, "height": image.height, "description": description}
    return fields | {"png": _encode_data_url("image/png", png_path.read_bytes())}


def _encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
