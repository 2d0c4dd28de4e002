"""Recognition of the single digit in each image of a batch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from nearkin.core.arrays import Floats, Ints, Pixels
from nearkin.core.jit import jit
from nearkin.errors import BadInput, catch_bad_input
from nearkin.imaging.types import DecodedImage, ImageSource
from nearkin.ocr.characters.crops import (
    DECODE_SIDE_PX,
    DigitCrop,
    extract_initial_crop,
    generate_fallback_crops,
)
from nearkin.ocr.characters.ensemble import CropResult, can_exit_early, combine_crop_votes
from nearkin.ocr.characters.layout import Layout, is_filled_ring
from nearkin.ocr.digits.normalization import TILE_SIDE_PX
from nearkin.ocr.digits.recognizer import DEFAULT_OPTIONS, DigitOptions, DigitRecognizer
from nearkin.ocr.digits.results import DigitReading
from nearkin.ocr.digits.tuned import TunedModel, classify_tuned
from nearkin.ocr.digits.voting import Votes
from nearkin.ocr.preprocessing.polarity import convert_to_gray
from nearkin.runtime.scheduler import iter_with_checkpoints, run_checkpoint


def read_digits(
    recognizer: DigitRecognizer,
    sources: Sequence[ImageSource | BadInput],
    options: DigitOptions = DEFAULT_OPTIONS,
) -> list[DigitReading | BadInput]:
    """Return each image's reading, or its error."""
    results = _recognize_sources(recognizer, sources, options)
    return [result if isinstance(result, BadInput) else result.reading for result in results]


def extract_example_tiles(
    recognizer: DigitRecognizer, sources: Sequence[ImageSource]
) -> Iterator[tuple[Pixels, DigitReading]]:
    """Yield the tile (28, 28) that recognition selects for each image, and its reading."""
    for source, result in zip(sources, _recognize_sources(recognizer, sources, DEFAULT_OPTIONS), strict=True):
        if isinstance(result, BadInput):
            raise result
        if result.crop is None:
            raise BadInput(
                "no_ink", f"{source.name} is blank. Send an image of one digit.", source=source.name
            )
        if result.crop.layout == Layout.MULTIPLE_CHARACTERS:
            raise BadInput(
                "several_digits",
                f"{source.name} has several characters. Crop it to one digit.",
                source=source.name,
            )
        yield result.crop.tile, result.reading


def _recognize_sources(
    recognizer: DigitRecognizer, sources: Sequence[ImageSource | BadInput], options: DigitOptions
) -> list[CropResult | BadInput]:
    """Classify all initial crops as one batch, then the fallback crops of all uncertain images as another."""
    results: dict[int, CropResult | BadInput] = {}
    decoded, uncertain = [], []
    for index, source in enumerate(iter_with_checkpoints(sources)):
        if isinstance(source, BadInput):
            results[index] = source
        elif isinstance(image := catch_bad_input(source.decode, side=DECODE_SIDE_PX, color=False), BadInput):
            results[index] = image
        else:
            decoded.append((index, source, image))
    crops, readings = _read_initial_crops(recognizer, [image for _, _, image in decoded], options)
    for (index, source, image), crop, reading in zip(decoded, crops, readings, strict=True):
        results[index] = result = _reject_multiple_characters(crop, reading)
        if not can_exit_early(crop.layout, result.reading):
            run_checkpoint()
            if isinstance(
                fallbacks := catch_bad_input(list, generate_fallback_crops(source, image, crop)), BadInput
            ):
                results[index] = fallbacks
            else:
                uncertain.append((index, result, fallbacks))
    if uncertain:
        crops = [crop for _, _, fallbacks in uncertain for crop in fallbacks]
        readings = recognizer.read_tiles([crop.tile for crop in crops], [crop.box for crop in crops], options)
        fallback_results = map(_reject_multiple_characters, crops, readings, strict=True)
        for index, result, fallbacks in uncertain:
            results[index] = combine_crop_votes(result, list(islice(fallback_results, len(fallbacks))))
    return [results[index] for index in range(len(sources))]


def _read_initial_crops(
    recognizer: DigitRecognizer, images: Sequence[DecodedImage], options: DigitOptions
) -> tuple[list[DigitCrop], list[DigitReading]]:
    if not images:
        return [], []
    grays = [convert_to_gray(image) for image in images]
    pixels, shapes = np.concatenate(grays, axis=None), np.array([gray.shape for gray in grays])
    reductions = np.array([image.width / image.pixels.shape[1] for image in images])
    tiles, geometries, votes = _classify_images(recognizer.tuned, pixels, shapes, reductions, options.k)
    if options.model != "tuned":  # the discarded vote costs less than compiling a second pipeline
        votes = recognizer.classify_tiles(tiles, options)
    crops = [
        DigitCrop(tiles[index], images[index].map_box(left, top, right, bottom), layout)
        for index, (layout, left, top, right, bottom) in enumerate(geometries.tolist())
    ]
    return crops, recognizer.build_readings(votes, tiles, [crop.box for crop in crops], options)


@jit
def _classify_images(
    model: TunedModel, pixels: Pixels, shapes: Ints, reductions: Floats, k: int
) -> tuple[Pixels, Ints, Votes]:
    """Return tiles (n, 28, 28), CropGeometry rows (n, 5) and votes for n gray images, without holding the GIL.

    `pixels` holds the images flattened end to end, `shapes` (n, 2) their heights and widths, and `reductions` (n,)
    their source pixels per decoded pixel.
    """
    tiles = np.zeros((len(shapes), TILE_SIDE_PX, TILE_SIDE_PX), np.uint8)
    geometries, end = np.empty((len(shapes), 5), np.int64), 0
    for index in range(len(shapes)):
        height, width = shapes[index, 0], shapes[index, 1]
        start, end = end, end + height * width
        geometry = extract_initial_crop(
            pixels[start:end].reshape(height, width), reductions[index], tiles[index]
        )
        for column in range(5):
            geometries[index, column] = geometry[column]
    return tiles, geometries, classify_tuned(model, tiles, k)


def _reject_multiple_characters(crop: DigitCrop, reading: DigitReading) -> CropResult:
    is_circled = reading.guess == 0 and crop.layout != Layout.TILE and is_filled_ring(crop.tile)
    if is_circled or crop.layout == Layout.MULTIPLE_CHARACTERS:
        reading = replace(reading, digit=None, reason="several_digits", confidence=0.0)
    return CropResult(crop, reading)
