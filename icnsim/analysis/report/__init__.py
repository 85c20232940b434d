"""One HTML page that works offline, with its tables and figures as files of their own."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import Any

import jinja2

from icnsim.analysis import tables
from icnsim.analysis.report.figures import picture, sections
from icnsim.analysis.report.slider import slider_data
from icnsim.analysis.results import Results
from icnsim.errors import InputError

PAGE = "report.html"
FORMATS = ("png", "svg", "pdf")
MOST_LISTED = 50  # Failures.


def report_files(results: Results, figures: str = "png") -> dict[str, bytes]:
    """The contents of each file by its name, the page last."""
    if figures not in FORMATS:
        raise InputError(f"figures are one of {', '.join(FORMATS)}, not {figures!r}")
    made = {
        "table.csv": tables.as_csv(results.table).encode("utf-8-sig"),
        "runs.csv": tables.as_csv(results.by_run).encode("utf-8-sig"),
    }
    shown: list[dict[str, Any]] = []
    for section in sections(results):
        images = []
        for name, caption, figure in section.figures:
            made[f"{name}.{figures}"] = picture(figure, figures)
            images.append({"caption": caption, "svg": _base64(picture(figure, "svg"))})
        shown.append({"title": section.title, "text": section.text, "images": images})
    return made | {PAGE: _page(results, shown).encode()}


def _page(results: Results, shown: list[dict[str, Any]]) -> str:
    page, style, script = (
        files(__name__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", "slider.js")
    )
    config = results.runs[0].summary.get("config") if results.runs else None
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(page).render(
        name=tables.plain(results.name),
        table=tables.as_html(results),
        failures=[(tables.describe_failure(f), f.error) for f in results.failures[:MOST_LISTED]],
        sections=shown,
        slider=slider_data(results),
        config=config and json.dumps(config, indent=2, ensure_ascii=False),
        style=style,
        script=script,
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
