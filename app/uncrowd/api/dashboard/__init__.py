"""The operator's page. Its files hold no data, and it loads nothing from other hosts."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, RedirectResponse

from uncrowd.errors import NotFound

FOLDER = Path(__file__).parent
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
FILES = {file.name: file for file in FOLDER.iterdir() if file.suffix in MEDIA_TYPES}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> Response:
    return RedirectResponse("dashboard")


@router.get("/dashboard/")
async def page_with_slash() -> Response:
    return RedirectResponse("../dashboard")


@router.get("/dashboard")
async def page() -> Response:
    return await asset("index.html")


@router.get("/dashboard/{name}")
async def asset(name: str) -> Response:
    if name not in FILES:
        raise NotFound("The dashboard has no such file.")
    return FileResponse(FILES[name], headers=HEADERS, media_type=MEDIA_TYPES[FILES[name].suffix])
