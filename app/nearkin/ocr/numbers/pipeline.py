"""The `read_number` pipeline: decode an image, detect its line, and recognize it."""

from collections.abc import Iterator
from dataclasses import replace

from nearkin.errors import BadInput
from nearkin.imaging.roi import RegionOfInterest
from nearkin.imaging.types import ImageSource
from nearkin.ocr.digits.recognizer import DigitOptions
from nearkin.ocr.numbers.constraints import FieldConstraints
from nearkin.ocr.numbers.line_crops import LineGeometry
from nearkin.ocr.numbers.line_detection import detect_lines
from nearkin.ocr.numbers.recognizer import LineRecognizer, LineRegion, RecognitionState
from nearkin.ocr.numbers.results import NumberReading
from nearkin.ocr.numbers.scoring import build_results
from nearkin.ocr.numbers.vocabulary import CROP_HEIGHT_PX
from nearkin.ocr.preprocessing.components import MIN_DIGIT_HEIGHT_PX
from nearkin.ocr.preprocessing.polarity import PolarityEstimate, convert_to_gray, normalize_polarity

DECODE_SIDE_PX = 640  # large images are decoded at one to two times this size
MAX_SINGLE_LINE_HEIGHT_PX = 2 * CROP_HEIGHT_PX  # line detection is skipped up to this image height
MIN_FULL_HEIGHT_FRACTION = 0.6  # a single line that spans this much of the image height is read uncropped
MAX_ASPECT_RATIO_PER_DIGIT = 4  # bounds the crop width, and so the inference time
MIN_LINE_PROBABILITY = 0.5  # from this probability, a detected line counts as a number
BLANK_READING = NumberReading(None, None, None, None, "blank", 0.0, [], [], None)


def read_number(
    recognizer: LineRecognizer,
    source: ImageSource,
    constraints: FieldConstraints,
    options: DigitOptions,
    *,
    max_digits: int,
) -> NumberReading:
    """Read the single line in an image, or reject it with a `reason`."""
    state, has_several_lines = recognize_main_line(recognizer, source, constraints, max_digits)
    if state is None:
        return BLANK_READING
    (reading,) = build_results(recognizer, [state], options)
    if len(reading.digits) > max_digits:
        raise _build_length_error(source, max_digits)
    if has_several_lines:
        return replace(reading, number=None, value=None, reason="several_lines", confidence=0.0)
    return reading


def recognize_main_line(
    recognizer: LineRecognizer, source: ImageSource, constraints: FieldConstraints, max_digits: int
) -> tuple[RecognitionState | None, bool]:
    """Return the state of the first line with a number (else of the strongest line), and whether there is a second."""
    roi = RegionOfInterest.from_image(source.decode(side=DECODE_SIDE_PX))
    if min(roi.image.width, roi.image.height) < MIN_DIGIT_HEIGHT_PX:
        return None, False
    estimate, all_states = normalize_polarity(convert_to_gray(roi.crop)), list[RecognitionState]()
    for image in (estimate,) if estimate.is_certain else (estimate, estimate.invert_polarity()):
        regions = list(_extract_regions(source, roi, image, is_inverted=image is not estimate))
        for geometry in (region.geometry for region in regions):
            if geometry.right - geometry.left > MAX_ASPECT_RATIO_PER_DIGIT * max_digits * geometry.height:
                raise _build_length_error(source, max_digits)
        states = recognizer.run_first_pass(regions, constraints)
        recognizer.run_refinement_passes(states)
        if numbers := [
            state
            for state in states
            if state.transcription.text and state.hypotheses[0].probability >= MIN_LINE_PROBABILITY
        ]:
            return numbers[0], len(numbers) > 1
        all_states += states
    return next((state for state in all_states if state.transcription.text), all_states[0]), False


def _extract_regions(
    source: ImageSource, roi: RegionOfInterest, image: PolarityEstimate, *, is_inverted: bool
) -> Iterator[LineRegion]:
    image_height = len(image.gray)
    lines = detect_lines(image) if image_height * roi.reduction > MAX_SINGLE_LINE_HEIGHT_PX else []
    if not lines or (
        len(lines) == 1 and lines[0].height >= MIN_FULL_HEIGHT_FRACTION * image_height and not lines[0].slope
    ):
        lines = [LineGeometry.from_image(image.gray)]
    for line in lines:
        if line.height >= 1.5 * CROP_HEIGHT_PX or roi.reduction < 1.5:
            yield LineRegion(image.gray, line, roi.map_box)
            continue
        # The line is small in the reduced image, so decode it again at a higher resolution.
        end_ys = [line.center_y + line.slope * x for x in (line.left, line.right)]
        box = roi.map_box(line.left, min(end_ys) - line.height / 2, line.right, max(end_ys) + line.height / 2)
        detail = roi.decode_at_scale(source, box, scale=2 * CROP_HEIGHT_PX / (line.height * roi.reduction))
        gray = normalize_polarity(convert_to_gray(detail.crop)).gray
        height, width = gray.shape
        line_height = line.height * roi.reduction / detail.reduction
        geometry = LineGeometry(0, width, height / 2 - line.slope * width / 2, line_height, line.slope)
        yield LineRegion(~gray if is_inverted else gray, geometry, detail.map_box)


def _build_length_error(source: ImageSource, max_digits: int) -> BadInput:
    return BadInput(
        "too_many_digits",
        f"{source.name} has a line longer than the limit of {max_digits} digits (NEARKIN_MAX_DIGITS). "
        "Crop the image to one number.",
    )
