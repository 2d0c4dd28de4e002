"""Authorization, as FastAPI dependencies.

A route lists one of them in its decorator's `dependencies`, which FastAPI resolves before the handler's own
parameters and therefore before the body is read.
"""

import asyncio
import hmac
from typing import Annotated

from fastapi import Depends, Request, Security
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer

from nearkin.api.dependencies import Worker, get_worker
from nearkin.api.parameters import ResourceId
from nearkin.api.worker_state import WorkerState
from nearkin.errors import Forbidden, Unauthorized
from nearkin.faces.galleries.names import DEMO_GALLERY
from nearkin.store.records import FIRST_USER_EXAMPLE_ID

AUTHORIZED_GALLERY_SCOPE_KEY = "nearkin.authorized_gallery"
BEARER_SCHEME = HTTPBearer(scheme_name="bearer", auto_error=False)
HEADER_SCHEME = APIKeyHeader(name="X-API-Key", scheme_name="header", auto_error=False)


async def extract_header_keys(
    bearer: Annotated[HTTPAuthorizationCredentials | None, Security(BEARER_SCHEME)],
    header_value: Annotated[str | None, Security(HEADER_SCHEME)],
) -> list[bytes]:
    """Return the API keys in the request's headers, as the bytes that the client sent."""
    values = (bearer.credentials if bearer else "", header_value or "")
    return [key for value in values if (key := value.encode("latin-1").strip())]


HeaderKeys = Annotated[list[bytes], Depends(extract_header_keys)]


async def verify_keys(worker: WorkerState, keys: list[bytes], *, allow_predict_key: bool = False) -> None:
    """Raise unless `keys` contains the full key or, if `allow_predict_key`, the predict-only key."""
    if not keys:
        raise Unauthorized(
            "key_required",
            'This request needs the API key. Send the header "Authorization: Bearer KEY", where KEY is the output '
            'of `nearkin key` on the server: curl -H "Authorization: Bearer $(nearkin key)". '
            "The `demo` gallery needs no key.",
            header="Authorization: Bearer KEY",
        )
    full_key, predict_key = await worker.load_api_keys()
    if _contains_key(keys, full_key):
        return
    if not _contains_key(keys, predict_key):
        raise Unauthorized("wrong_key", "The API key is incorrect. `nearkin key` on the server prints it.")
    if not allow_predict_key:
        raise Forbidden("predict_only_key", "This key can only predict. `nearkin key` prints the full key.")


async def require_key(worker: Worker, keys: HeaderKeys) -> None:
    """Require the full key."""
    await verify_keys(worker, keys)


async def require_key_unless_demo(worker: Worker, keys: HeaderKeys, gallery: str) -> None:
    """Require the full key unless the path's `gallery` is the bundled one."""
    if gallery != DEMO_GALLERY:
        await verify_keys(worker, keys)


async def require_key_unless_bundled_example(worker: Worker, keys: HeaderKeys, id: ResourceId) -> None:
    """Require the full key if the path's `id` is that of a user's digit example."""
    if id >= FIRST_USER_EXAMPLE_ID:
        await verify_keys(worker, keys)


async def authorize_prediction(request: Request, keys: HeaderKeys) -> None:
    """Require either key unless the query's `gallery` resolves to `demo`, and record the gallery to search."""
    gallery = request.query_params.get("gallery")
    if gallery != DEMO_GALLERY:
        worker = await get_worker(request)
        try:
            await verify_keys(worker, keys, allow_predict_key=True)
        except Unauthorized:
            if gallery is not None or await asyncio.to_thread(worker.library.gallery_service.has_default):
                raise
            gallery = DEMO_GALLERY  # explicit, because `default` may be created while this request is queued
    request.scope[AUTHORIZED_GALLERY_SCOPE_KEY] = gallery


async def get_authorized_gallery(request: Request) -> str | None:
    """Return the gallery that `authorize_prediction` recorded. Fails on a route without REQUIRE_PREDICT_KEY."""
    gallery: str | None = request.scope[AUTHORIZED_GALLERY_SCOPE_KEY]
    return gallery


def _contains_key(keys: list[bytes], expected_key: str) -> bool:
    return any(hmac.compare_digest(key, expected_key.encode()) for key in keys)


REQUIRE_KEY = Security(require_key)
REQUIRE_KEY_UNLESS_DEMO = Security(require_key_unless_demo)
REQUIRE_KEY_UNLESS_BUNDLED_EXAMPLE = Security(require_key_unless_bundled_example)
REQUIRE_PREDICT_KEY = Security(authorize_prediction)
AuthorizedGallery = Annotated[str | None, Depends(get_authorized_gallery)]
