"""Routes that group faces by person, in two steps so that any number of photos fits the request limits."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response, Security
from pydantic import FailFast, TypeAdapter, ValidationError

from nearkin.api.auth import HeaderKeys, verify_keys
from nearkin.api.dependencies import Context, FormReader, OneImageForm, Worker
from nearkin.api.responses import ResultResponse
from nearkin.api.transport.form import ONE_IMAGE, BodySpec, Form
from nearkin.errors import BadInput, TooLarge
from nearkin.faces.galleries.config import PHOTO_EMBEDDING_SIZE
from nearkin.faces.results import EmbeddedFace
from nearkin.imaging.png import encode_data_url
from nearkin.imaging.preview import encode_jpeg
from nearkin.imaging.types import Box

MAX_EMBEDDINGS = 10_000
EMBEDDING_DECIMALS = 4  # changes a cosine by under 0.001, and keeps 10,000 embeddings near 10 MB of JSON


@dataclass(frozen=True, slots=True)
class FaceEmbedding:
    """`position` counts from the left, as `?face=N` does at enrollment. `crop` is a JPEG data URL.

    If `reason` is `unclear`, the unit `embedding` does not describe the person, so leave it out of clustering.
    """

    position: int
    box: Box
    reason: Literal["unclear"] | None
    crop: str
    embedding: list[float]


@dataclass(frozen=True, slots=True)
class FaceEmbeddings:
    """Every face in a photo, from left to right."""

    faces: list[FaceEmbedding]


@dataclass(frozen=True, slots=True)
class ClusterRequest:
    """Embeddings from /faces/embed."""

    embeddings: Annotated[list[Annotated[list[float], FailFast()]], FailFast()]


@dataclass(frozen=True, slots=True)
class ClusterAssignment:
    """Each embedding's cluster, from 1 for the largest; null for a face that matches no other."""

    clusters: list[int | None]


CLUSTER_BODY = BodySpec(json_model=ClusterRequest)
CLUSTER_REQUEST_ADAPTER = TypeAdapter(ClusterRequest)
# Inline, since FastAPI lists only the schemas of responses and of the bodies that it parses itself.
CLUSTER_BODY_CONTENT = {"application/json": {"schema": CLUSTER_REQUEST_ADAPTER.json_schema()}}

router = APIRouter(tags=["faces"])


async def require_either_key(worker: Worker, keys: HeaderKeys) -> None:
    await verify_keys(worker, keys, allow_predict_key=True)


@router.post("/faces/embed", response_model=FaceEmbeddings, openapi_extra=ONE_IMAGE.to_openapi())
async def embed_faces(context: Context, form: OneImageForm) -> Response:
    """Return the box, the aligned crop and the embedding of every face. No gallery is read."""

    def embed_and_convert() -> FaceEmbeddings:
        return FaceEmbeddings(list(map(_convert_face, context.library.embed_faces(form.get_image()))))

    return ResultResponse(await context.run_compute(embed_and_convert))


@router.post(
    "/faces/cluster",
    response_model=ClusterAssignment,
    dependencies=[Security(require_either_key)],  # a request can take hundreds of megabytes
    openapi_extra={"requestBody": {"required": True, "content": CLUSTER_BODY_CONTENT}},
)
async def cluster_embeddings(
    context: Context, form: Annotated[Form, Depends(FormReader(CLUSTER_BODY))]
) -> Response:
    """Group up to 10,000 embeddings by person."""

    def parse_and_cluster() -> ClusterAssignment:
        return ClusterAssignment(context.library.cluster_embeddings(_parse_embeddings(form.get_image().data)))

    return ResultResponse(await context.run_compute(parse_and_cluster))


def _convert_face(face: EmbeddedFace) -> FaceEmbedding:
    crop = encode_data_url(encode_jpeg(face.crop), "jpeg")
    embedding = [round(value, EMBEDDING_DECIMALS) for value in face.embedding.tolist()]
    return FaceEmbedding(face.position, face.box, face.reason, crop, embedding)


def _parse_embeddings(body: bytes) -> list[list[float]]:
    # Parsed values take many times their size in the body, so bound their number first.
    if body.count(b",") >= MAX_EMBEDDINGS * PHOTO_EMBEDDING_SIZE:
        detail = f"The request has more than {MAX_EMBEDDINGS:,} embeddings. Use `nearkin cluster` for more."
        raise TooLarge("too_many_faces", detail, limit=MAX_EMBEDDINGS)
    try:
        return CLUSTER_REQUEST_ADAPTER.validate_json(body, strict=True).embeddings
    except ValidationError:
        raise BadInput("bad_json", 'The body must be JSON {"embeddings": [[128 numbers], ...]}.') from None
