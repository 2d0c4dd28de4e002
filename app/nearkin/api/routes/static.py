"""The web page at /, the API reference at /docs, and their files. Links are relative, to work under a sub-path."""

import mimetypes

from fastapi import APIRouter, FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from nearkin.settings import BUNDLED_DIRECTORY, PACKAGE_DIRECTORY

WEB_DIRECTORY = PACKAGE_DIRECTORY / "api/web"
SWAGGER_PATH = "static-offline-docs"  # where fastapi-offline mounts Swagger UI's files
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

router = APIRouter(include_in_schema=False)


@router.get("/")
async def get_index_page() -> FileResponse:
    return FileResponse(
        WEB_DIRECTORY / "index.html", headers={"Content-Security-Policy": CONTENT_SECURITY_POLICY}
    )


@router.get("/docs")
async def get_docs_page() -> HTMLResponse:
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="nearkin's API",
        swagger_js_url=f"{SWAGGER_PATH}/swagger-ui-bundle.js",
        swagger_css_url=f"{SWAGGER_PATH}/swagger-ui.css",
        swagger_favicon_url="web/icon.svg",
        swagger_ui_parameters={"validatorUrl": None},
    )


def mount_static_files(app: FastAPI) -> None:
    # The Windows registry may map these suffixes to other media types, which browsers then refuse to load.
    for suffix, media_type in ((".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")):
        mimetypes.add_type(media_type, suffix)
    app.mount("/web", StaticFiles(directory=WEB_DIRECTORY))
    app.mount("/samples", StaticFiles(directory=BUNDLED_DIRECTORY / "samples"))
