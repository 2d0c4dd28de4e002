"""Routes that create, list, audit and erase galleries, and enroll, rename and erase their people."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field
from starlette.convertors import PathConvertor, register_url_convertor

from nearkin.api.auth import REQUIRE_KEY, REQUIRE_KEY_UNLESS_DEMO
from nearkin.api.dependencies import REJECT_BODY, Context, FormReader
from nearkin.api.parameters import PaginationQuery, QueryModel, ResourceId, document_bounds
from nearkin.api.responses import (
    ERASURE_RESPONSES,
    ResultResponse,
    build_erasure_response,
    describe_file_responses,
)
from nearkin.api.schemas import GalleryList, PeoplePage
from nearkin.api.transport.form import BodySpec, Form
from nearkin.errors import BadInput
from nearkin.faces.results import Audit, Enrolment
from nearkin.store.records import FeatureType, GallerySummary, Person

ENROLL_BODY = BodySpec("many", {"name": {"type": "string"}})
MOVE_BODY = BodySpec(None, {"name": {"type": "string"}})
RENAME_BODY = BodySpec(None, {"name": {"type": "string"}, "merge": {"type": "boolean", "default": False}})

router = APIRouter(tags=["galleries"])


class AnyTextConvertor(PathConvertor):
    """Matches the rest of the path, including slashes and line breaks."""

    regex = r"[\s\S]+"


register_url_convertor("text", AnyTextConvertor())


class CreateGalleryQuery(QueryModel):
    features: FeatureType = "photo"


class EraseGalleryQuery(QueryModel):
    confirm: str | None = Field(None, description="The gallery's name again; required unless it is empty")


class EnrollQuery(QueryModel):
    pick: Literal["main"] | None = Field(
        None, description="`main` selects the main face of a photo with several"
    )
    face: int | None = Field(
        None,
        description="Select the Nth face from the left, counting from 1",
        json_schema_extra=document_bounds(1),
    )
    force: bool = Field(
        False, description="Store a face that matches another person, or does not match this one"
    )
    create: FeatureType | None = Field(
        None, description="The `features` of a new gallery; defaults to `photo`"
    )


class PeopleQuery(PaginationQuery):
    search: str = Field("", description="Parts of the name in any order, ignoring case and accents")


@router.get("/galleries", response_model=GalleryList, dependencies=[REQUIRE_KEY, REJECT_BODY])
async def list_galleries(context: Context) -> Response:
    """List the galleries."""
    return ResultResponse(GalleryList(await context.run_storage(context.library.galleries)))


@router.put(
    "/galleries/{gallery}",
    status_code=201,
    response_model=GallerySummary,
    responses={200: {"model": GallerySummary, "description": "The gallery already exists"}},
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
async def create_gallery(
    context: Context, gallery: str, query: Annotated[CreateGalleryQuery, Query()]
) -> Response:
    """Create a gallery: `photo` for ordinary photos, or `classic` for faces that are already cropped."""
    if await context.run_storage(context.library.create_gallery, gallery, features=query.features):
        return ResultResponse(GallerySummary(gallery, query.features, 0, 0), 201)
    summaries = {summary.name: summary for summary in await context.run_storage(context.library.galleries)}
    return ResultResponse(summaries.get(gallery, GallerySummary(gallery, query.features, 0, 0)))


@router.delete(
    "/galleries/{gallery}",
    status_code=204,
    responses=ERASURE_RESPONSES,
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
async def erase_gallery(
    context: Context, gallery: str, query: Annotated[EraseGalleryQuery, Query()]
) -> Response:
    """Erase a gallery and everyone in it."""
    is_purged = await context.run_storage(context.library.erase_gallery, gallery, confirm=query.confirm)
    return build_erasure_response(is_purged)


@router.post(
    "/galleries/{gallery}/faces",
    operation_id="enroll",
    status_code=201,
    response_model=Enrolment,
    dependencies=[REQUIRE_KEY],
    openapi_extra=ENROLL_BODY.to_openapi(),
)
async def enroll_person(
    context: Context,
    gallery: str,
    query: Annotated[EnrollQuery, Query()],
    form: Annotated[Form, Depends(FormReader(ENROLL_BODY))],
) -> Response:
    """Add photos of one person atomically. Creates the gallery if it does not exist."""
    enrollment = await context.run_compute(
        context.library.enroll,
        form.get_field("name"),
        *form.get_images(),
        gallery=gallery,
        **query.model_dump(),
    )
    return ResultResponse(enrollment, 201)


@router.get(
    "/galleries/{gallery}/people",
    response_model=PeoplePage,
    dependencies=[REQUIRE_KEY_UNLESS_DEMO, REJECT_BODY],
)
async def list_people(context: Context, gallery: str, query: Annotated[PeopleQuery, Query()]) -> Response:
    """List people in natural sort order, each with the ids of their faces."""
    people = await context.run_storage(context.library.people, gallery=gallery, search=query.search)
    return ResultResponse(PeoplePage(gallery, query.select_page(people), len(people)))


@router.get(
    "/galleries/{gallery}/audit",
    operation_id="audit",
    response_model=Audit,
    dependencies=[REQUIRE_KEY_UNLESS_DEMO, REJECT_BODY],
)
async def audit_gallery(context: Context, gallery: str) -> Response:
    """Find duplicate identities, mislabeled photos and low-quality photos."""
    return ResultResponse(await context.run_storage(context.library.audit, gallery=gallery))


@router.patch(
    "/galleries/{gallery}/people",
    operation_id="rename_by_query",
    response_model=Person,
    dependencies=[REQUIRE_KEY],
    openapi_extra=RENAME_BODY.to_openapi(),
)
@router.patch(
    "/galleries/{gallery}/people/{name:text}",
    operation_id="rename",
    response_model=Person,
    dependencies=[REQUIRE_KEY],
    openapi_extra=RENAME_BODY.to_openapi(),
)
async def rename_person(
    context: Context, gallery: str, name: str, form: Annotated[Form, Depends(FormReader(RENAME_BODY))]
) -> Response:
    """Rename a person. If the new `name` is in use, `merge` combines the two people."""
    if (merge := form.fields.get("merge", "false").lower()) not in ("true", "false"):
        raise BadInput("bad_form", "`merge` must be true or false.", field="merge")
    person = await context.run_storage(
        context.library.rename, name, form.get_field("name"), gallery=gallery, merge=merge == "true"
    )
    return ResultResponse(person)


@router.delete(
    "/galleries/{gallery}/people",
    operation_id="erase_by_query",
    status_code=204,
    responses=ERASURE_RESPONSES,
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
@router.delete(
    "/galleries/{gallery}/people/{name:text}",
    operation_id="erase",
    status_code=204,
    responses=ERASURE_RESPONSES,
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
async def erase_person(context: Context, gallery: str, name: str) -> Response:
    """Erase a person. Use `?name=` for names that clients normalize in a path, such as `..`."""
    return build_erasure_response(await context.run_storage(context.library.erase, name, gallery=gallery))


@router.get(
    "/galleries/{gallery}/faces/{id}/image",
    operation_id="face_image",
    response_class=Response,
    responses=describe_file_responses("image/png"),
    dependencies=[REQUIRE_KEY_UNLESS_DEMO, REJECT_BODY],
)
async def get_face_image(context: Context, gallery: str, id: ResourceId) -> Response:
    """Return the stored crop of an enrolled face."""
    return Response(
        await context.run_storage(context.library.face_image, id, gallery=gallery), media_type="image/png"
    )


@router.patch(
    "/galleries/{gallery}/faces/{id}",
    response_model=Person,
    dependencies=[REQUIRE_KEY],
    openapi_extra=MOVE_BODY.to_openapi(),
)
async def move_face(
    context: Context, gallery: str, id: ResourceId, form: Annotated[Form, Depends(FormReader(MOVE_BODY))]
) -> Response:
    """Move an enrolled face to the person `name`, who is created if necessary."""
    return ResultResponse(
        await context.run_storage(context.library.move_face, id, form.get_field("name"), gallery=gallery)
    )


@router.delete(
    "/galleries/{gallery}/faces/{id}",
    status_code=204,
    responses=ERASURE_RESPONSES,
    dependencies=[REQUIRE_KEY, REJECT_BODY],
)
async def erase_face(context: Context, gallery: str, id: ResourceId) -> Response:
    """Erase one enrolled face."""
    return build_erasure_response(await context.run_storage(context.library.erase_face, id, gallery=gallery))
