"""DeepStack's face API, on the `default` gallery. `min_confidence` is ignored, so it cannot name a stranger."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends

from nearkin.api.auth import HeaderKeys, verify_keys
from nearkin.api.dependencies import Context, FormReader
from nearkin.api.transport.form import BodySpec, Form
from nearkin.errors import BadInput, Conflict, NotFound
from nearkin.faces.galleries.names import DEFAULT_GALLERY
from nearkin.imaging.types import Box

JsonObject = dict[str, Any]  # not a `type` statement, which would become a named OpenAPI schema

USERID_FIELD = {"userid": {"type": "string"}}
describe_body = partial(BodySpec, file_field="image", ignore_unknown_fields=True)
EMPTY_BODY = describe_body()
IMAGE_BODY = describe_body("one")
IMAGE_PAIR_BODY = describe_body("many")
REGISTER_BODY = describe_body("many", USERID_FIELD)
DELETE_BODY = describe_body(None, USERID_FIELD)

EmptyForm = Annotated[Form, Depends(FormReader(EMPTY_BODY))]
ImageForm = Annotated[Form, Depends(FormReader(IMAGE_BODY))]
ImagePairForm = Annotated[Form, Depends(FormReader(IMAGE_PAIR_BODY))]
RegisterForm = Annotated[Form, Depends(FormReader(REGISTER_BODY))]
DeleteForm = Annotated[Form, Depends(FormReader(DELETE_BODY))]

# Each route is also served with a trailing slash, because DeepStack clients do not follow redirects.
router = APIRouter(prefix="/v1/vision/face", tags=["DeepStack"])


async def _verify_request_keys(
    context: Context, header_keys: list[bytes], form: Form, *, allow_predict_key: bool = False
) -> None:
    """Authorize after the body is read, because DeepStack clients send the key as the field `api_key`."""
    form_key = form.fields.get("api_key", "").encode(errors="replace").strip()
    keys = [*header_keys, form_key] if form_key else header_keys
    await verify_keys(context.worker, keys, allow_predict_key=allow_predict_key)


def _build_prediction(box: Box, confidence: float) -> JsonObject:
    edges = {"x_min": box.x, "y_min": box.y, "x_max": box.x + box.width, "y_max": box.y + box.height}
    return edges | {"confidence": confidence}


@router.post("", openapi_extra=IMAGE_BODY.to_openapi())
@router.post("/", include_in_schema=False)
async def deepstack_detect(context: Context, form: ImageForm) -> JsonObject:
    """Detect faces: `predictions`, each with its edges and `confidence`."""

    def detect_faces() -> list[JsonObject]:
        faces = context.library.detect(form.get_image())
        if len(faces) == 1 and context.library.faces.embed_face(faces[0], "photo")[1].is_unusable:
            return []  # clients register each photo in which this route finds exactly one face
        return [_build_prediction(face.box, face.score) for face in faces]

    return {"success": True, "predictions": await context.run_compute(detect_faces)}


@router.post("/recognize", openapi_extra=IMAGE_BODY.to_openapi())
@router.post("/recognize/", include_in_schema=False)
async def deepstack_recognize(context: Context, keys: HeaderKeys, form: ImageForm) -> JsonObject:
    """Identify faces: `predictions`, each with its `userid`, or "unknown" at confidence 0."""
    await _verify_request_keys(context, keys, form, allow_predict_key=True)
    image = form.get_image()
    try:
        reading = await context.run_compute(context.library.identify_all, image, gallery=DEFAULT_GALLERY, k=1)
        context.count_rejections(reading.faces)
        # An unusable face is omitted, because a client would raise a stranger alert for it.
        matches = [
            (face.box, face.identity, face.confidence) for face in reading.faces if face.reason != "unclear"
        ]
    except NotFound:  # nobody is registered yet
        matches = [(face.box, None, 0.0) for face in await context.run_compute(context.library.detect, image)]
    predictions = [
        _build_prediction(box, confidence if name else 0.0) | {"userid": name or "unknown"}
        for box, name, confidence in matches
        if box
    ]
    return {"success": True, "predictions": predictions}


@router.post("/register", openapi_extra=REGISTER_BODY.to_openapi())
@router.post("/register/", include_in_schema=False)
async def deepstack_register(context: Context, keys: HeaderKeys, form: RegisterForm) -> JsonObject:
    """Add photos of `userid` atomically."""
    await _verify_request_keys(context, keys, form)
    enroll_photos = partial(context.library.enroll, form.get_field("userid"), *form.get_images())
    try:
        await context.run_compute(enroll_photos)
    except Conflict as error:
        # These clients cannot confirm, and some skip the rest of a person's photos after one error.
        if error.code != "unlike_this_person":
            raise
        await context.run_compute(enroll_photos, force=True)
    return {"success": True, "message": "face added"}


@router.post("/list")
@router.post("/list/", include_in_schema=False)
async def deepstack_list(context: Context, keys: HeaderKeys, form: EmptyForm) -> JsonObject:
    """List the registered names, as `faces`."""
    await _verify_request_keys(context, keys, form)
    try:
        people = await context.run_storage(context.library.people)
    except NotFound:  # nobody is registered yet
        people = []
    return {"success": True, "faces": [person.name for person in people]}


@router.post("/delete", openapi_extra=DELETE_BODY.to_openapi())
@router.post("/delete/", include_in_schema=False)
async def deepstack_delete(context: Context, keys: HeaderKeys, form: DeleteForm) -> JsonObject:
    """Erase `userid`. An unknown name also succeeds, because clients delete a person before they register one."""
    await _verify_request_keys(context, keys, form)
    with suppress(NotFound):
        await context.run_storage(context.library.erase, form.get_field("userid"))
    return {"success": True}


@router.post("/match", openapi_extra=IMAGE_PAIR_BODY.to_openapi())
@router.post("/match/", include_in_schema=False)
async def deepstack_match(context: Context, form: ImagePairForm) -> JsonObject:
    """Compare two photos: `similarity` is above 0.6 if they show the same person."""
    verification = await context.run_compute(context.library.verify, *form.get_image_pair())
    if verification.reason == "no_face":
        raise BadInput("no_face", "No face was detected in one of the two photos. Send clearer photos.")
    return {"success": True, "similarity": verification.confidence}
