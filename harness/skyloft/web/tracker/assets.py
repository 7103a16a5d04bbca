"""The page's files, and Plotly's script from the package that its makers publish."""

import asyncio
import gzip
import hashlib
import importlib.util
from functools import cache
from pathlib import Path

from aiohttp import web

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def files() -> dict[str, Path]:
    # Found without importing plotly, of which only this one file is used.
    plotly = importlib.util.find_spec("plotly")
    script = Path(plotly.origin or "" if plotly else "").parent / "package_data" / "plotly.min.js"
    return {path.name: path for path in [*(Path(__file__).parent / "static").iterdir(), script]}


@cache
def _load(path: Path) -> tuple[bytes, str]:
    content = path.read_bytes()
    return content, f'W/"{hashlib.sha256(content).hexdigest()[:16]}"'


@cache
def _packed(path: Path) -> bytes:
    return gzip.compress(_load(path)[0], 3)


async def respond(request: web.Request, path: Path) -> web.Response:
    content, tag = await asyncio.to_thread(_load, path)
    headers = {"ETag": tag, "Cache-Control": "private, no-cache", "Vary": "Accept-Encoding"}
    if request.headers.get("If-None-Match") == tag:
        return web.Response(status=304, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        content = await asyncio.to_thread(_packed, path)
        headers["Content-Encoding"] = "gzip"
    return web.Response(
        body=content, headers=headers, content_type=_TYPES[path.suffix], charset="utf-8"
    )
