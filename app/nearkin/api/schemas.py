"""Response bodies that exist only in the API. Their class names are the OpenAPI schema names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from nearkin.api.problems import Problem, build_problem
from nearkin.errors import NearkinError
from nearkin.faces.results import FaceReading
from nearkin.ocr.digits.results import DigitReading
from nearkin.ocr.numbers.results import NumberReading
from nearkin.runtime.model_registry import ModelFile
from nearkin.store.records import GallerySummary, Lesson, Person


@dataclass(frozen=True, slots=True)
class Status:
    """`photo_galleries` is true if the face networks are present, and `downloads_weights` if first use gets them."""

    status: Literal["ok"]
    version: str
    models: list[ModelFile]
    photo_galleries: bool
    downloads_weights: bool


@dataclass(frozen=True, slots=True)
class Failure:
    """A file of a batch that could not be read."""

    error: Problem


@dataclass(frozen=True, slots=True)
class DigitBatch:
    """One result for each file, in order."""

    results: list[DigitReading | Failure]


@dataclass(frozen=True, slots=True)
class NumberBatch:
    """One result for each file, in order."""

    results: list[NumberReading | Failure]


@dataclass(frozen=True, slots=True)
class FaceBatch:
    """One result for each file, in order."""

    results: list[FaceReading | Failure]


@dataclass(frozen=True, slots=True)
class Teaching:
    """The id of each file's example, and how many of them are new."""

    label: int
    examples: list[int]
    added: int


@dataclass(frozen=True, slots=True)
class ExamplePage:
    """One page of the users' digit examples, out of `total`."""

    examples: list[Lesson]
    total: int


@dataclass(frozen=True, slots=True)
class GalleryList:
    """Every gallery, `demo` included."""

    galleries: list[GallerySummary]


@dataclass(frozen=True, slots=True)
class PeoplePage:
    """One page of a gallery's people, out of `total`."""

    gallery: str
    people: list[Person]
    total: int


def wrap_failures[T](results: Iterable[T | NearkinError]) -> list[T | Failure]:
    """Replace each error in a batch's results with a Failure."""
    return [
        Failure(build_problem(result)) if isinstance(result, NearkinError) else result for result in results
    ]
