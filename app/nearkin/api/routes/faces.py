"""Routes that identify and verify faces."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from nearkin.api.auth import REQUIRE_KEY, REQUIRE_PREDICT_KEY, AuthorizedGallery
from nearkin.api.dependencies import Context, ManyImagesForm, OneImageForm
from nearkin.api.parameters import GalleryName, QueryModel, document_bounds
from nearkin.api.responses import ResultResponse, describe_file_responses
from nearkin.api.routes.documents import MEDIA_TYPES, build_download
from nearkin.api.schemas import FaceBatch, wrap_failures
from nearkin.api.transport.form import MANY_IMAGES, ONE_IMAGE
from nearkin.documents.document import OutputFormat
from nearkin.faces.galleries.names import DEFAULT_GALLERY
from nearkin.faces.parameters import MAX_NEIGHBORS
from nearkin.faces.results import FaceReading, FacesReading, SequenceReading, Verification
from nearkin.library.attendance import Attendance
from nearkin.store.records import FeatureType

router = APIRouter(tags=["faces"])


class IdentifyQuery(QueryModel):
    gallery: GalleryName = None  # handlers use AuthorizedGallery, which is this value after authorization
    k: int = Field(
        5,
        description="The number of nearest people and enrolled faces to list",
        json_schema_extra=document_bounds(1, MAX_NEIGHBORS),
    )


class SequenceQuery(QueryModel):
    gallery: GalleryName = None


class AttendanceQuery(QueryModel):
    gallery: str = DEFAULT_GALLERY
    format: OutputFormat = "json"


class VerifyQuery(QueryModel):
    features: FeatureType = "photo"


@router.post(
    "/predict/face",
    operation_id="identify",
    response_model=FaceReading,
    dependencies=[REQUIRE_PREDICT_KEY],
    openapi_extra=ONE_IMAGE.to_openapi(),
)
async def identify_face(
    context: Context, gallery: AuthorizedGallery, query: Annotated[IdentifyQuery, Query()], form: OneImageForm
) -> Response:
    """Identify the main face. If nobody matches, `identity` is null and `reason` says why."""
    reading = await context.run_compute(
        context.library.identify, form.get_image(), gallery=gallery, k=query.k
    )
    context.count_rejections([reading])
    return ResultResponse(reading)


@router.post(
    "/predict/faces",
    operation_id="identify_all",
    response_model=FacesReading,
    dependencies=[REQUIRE_PREDICT_KEY],
    openapi_extra=ONE_IMAGE.to_openapi(),
)
async def identify_all_faces(
    context: Context, gallery: AuthorizedGallery, query: Annotated[IdentifyQuery, Query()], form: OneImageForm
) -> Response:
    """Identify every face in the photo."""
    reading = await context.run_compute(
        context.library.identify_all, form.get_image(), gallery=gallery, k=query.k
    )
    context.count_rejections(reading.faces)
    return ResultResponse(reading)


@router.post(
    "/predict/face/batch",
    operation_id="identify_each",
    response_model=FaceBatch,
    dependencies=[REQUIRE_PREDICT_KEY],
    openapi_extra=MANY_IMAGES.to_openapi(),
)
async def identify_face_batch(
    context: Context,
    gallery: AuthorizedGallery,
    query: Annotated[IdentifyQuery, Query()],
    form: ManyImagesForm,
) -> Response:
    """Identify the main face of each file. An invalid file fails only its own entry."""
    results = await context.run_compute(
        context.library.identify_each, form.get_images(), gallery=gallery, k=query.k
    )
    context.count_rejections(results)
    return ResultResponse(FaceBatch(wrap_failures(results)))


@router.post(
    "/predict/faces/sequence",
    response_model=SequenceReading,
    dependencies=[REQUIRE_PREDICT_KEY],
    openapi_extra=MANY_IMAGES.to_openapi(),
)
async def identify_sequence(
    context: Context,
    gallery: AuthorizedGallery,
    query: Annotated[SequenceQuery, Query()],
    form: ManyImagesForm,
) -> Response:
    """Identify each person in one event once. Send its frames in order, or one animated image."""
    reading = await context.run_compute(context.library.identify_sequence, form.get_images(), gallery=gallery)
    context.count_rejections(reading.people)
    return ResultResponse(reading)


@router.post(
    "/predict/attendance",
    response_model=Attendance,
    responses=describe_file_responses(*MEDIA_TYPES.values()),
    dependencies=[
        REQUIRE_KEY
    ],  # the response lists everyone in the gallery, which the predict-only key may not
    openapi_extra=MANY_IMAGES.to_openapi(),
)
async def take_attendance(
    context: Context, query: Annotated[AttendanceQuery, Query()], form: ManyImagesForm
) -> Response:
    """List each enrolled person as present in the photos or absent, and each unidentified face."""
    attendance = await context.run_compute(
        context.library.take_attendance, form.get_images(), gallery=query.gallery
    )
    context.count_rejections(attendance.rows)
    if query.format == "json":
        return ResultResponse(attendance)
    return build_download(
        await context.run_compute(attendance.export, query.format), "attendance", query.format
    )


@router.post(
    "/verify", operation_id="verify", response_model=Verification, openapi_extra=MANY_IMAGES.to_openapi()
)
async def verify_faces(
    context: Context, query: Annotated[VerifyQuery, Query()], form: ManyImagesForm
) -> Response:
    """Decide whether the main faces of two photos are the same person. No gallery is read."""
    verification = await context.run_compute(
        context.library.verify, *form.get_image_pair(), features=query.features
    )
    context.count_rejections([verification])
    return ResultResponse(verification)
