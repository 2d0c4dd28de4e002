"""The format of a backup's `index.json`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from nearkin.store.records import FeatureType

INDEX_FILENAME = "index.json"


class Entry(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", extra="forbid")


class FaceEntry(Entry):
    name: str
    features: bytes
    crop: str


class GalleryEntry(Entry):
    name: str
    features: FeatureType
    faces: list[FaceEntry]


class ExampleEntry(Entry):
    label: Annotated[int, Field(ge=0, le=9)]
    tile: Annotated[bytes, Field(min_length=28 * 28, max_length=28 * 28)]


class BackupIndex(Entry):
    version: Literal[1]
    galleries: list[GalleryEntry]
    examples: list[ExampleEntry]


@dataclass(frozen=True, slots=True)
class Counts:
    """The number of items that were exported, or newly imported."""

    galleries: int
    faces: int
    lessons: int

    def __str__(self) -> str:
        return f"{self.galleries} galleries, {self.faces} faces and {self.lessons} taught digits"
