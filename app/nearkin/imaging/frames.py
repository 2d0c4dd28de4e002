"""The frames of an event: still images, animated images and video files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from nearkin.errors import TooLarge, UnsupportedFormat
from nearkin.imaging.decoder import Decoder, EncodedFile, ImageInput
from nearkin.imaging.formats import SIGNATURES, FileSource, open_with_pillow, translate_decode_errors
from nearkin.imaging.types import ImageSource
from nearkin.imaging.video import VIDEO_SIGNATURE, is_video_file, iter_video_frames

ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
MAX_ANIMATION_PIXELS = 4096 * 2160  # per frame; a small file can hold hundreds of frames of any size


def iter_frames(
    decoder: Decoder, inputs: Iterable[ImageInput], max_count: int
) -> Iterator[tuple[int, ImageSource]]:
    """Yield each frame with its 0-based index in the event. A video is subsampled, so its indices have gaps."""
    frame_count, first_index = 0, 0
    for item in inputs:
        index = -1
        for index, frame in _iter_input_frames(decoder, item, max_count):
            if (frame_count := frame_count + 1) > max_count:
                raise _build_frame_limit_error(max_count)
            yield first_index + index, frame
        first_index += index + 1


def _iter_input_frames(
    decoder: Decoder, item: ImageInput, max_count: int
) -> Iterator[tuple[int, ImageSource]]:
    if isinstance(item, str | os.PathLike) and is_video_file(path := Path(item)):
        for index, pixels in iter_video_frames(path, max_count):
            yield index, decoder.open(pixels)
        return
    try:
        source = decoder.open(item)
    except UnsupportedFormat as error:
        data = item.data if isinstance(item, EncodedFile) else item
        if isinstance(data, bytes) and VIDEO_SIGNATURE.match(data):
            detail = "A video is read only from a path: use `nearkin face --sequence`, or send its frames as images."
            raise UnsupportedFormat(error.code, detail, **error.fields) from None
        raise
    if animation := _open_animation(item, source):
        yield from enumerate(_iter_animation_frames(decoder, animation, source.name, max_count))
    else:
        yield 0, source


def _open_animation(item: ImageInput, source: ImageSource) -> Image.Image | None:
    """Return `item`, which opened as `source`, as a Pillow image if it is animated and at its first frame."""
    if (
        isinstance(source, FileSource)
        and (match := SIGNATURES.match(source.data))
        and match.lastgroup in ANIMATED_FORMATS
    ):
        with translate_decode_errors(source.name):
            image = open_with_pillow(source.data, source.name)
    elif isinstance(item, Image.Image) and item.format in ANIMATED_FORMATS:
        image = item
    else:
        return None
    with translate_decode_errors(source.name):
        return image if getattr(image, "is_animated", False) and not image.tell() else None


def _iter_animation_frames(
    decoder: Decoder, animation: Image.Image, name: str, max_count: int
) -> Iterator[ImageSource]:
    try:
        with translate_decode_errors(name):
            frame_count = getattr(animation, "n_frames", 1)
        if frame_count > max_count:
            raise _build_frame_limit_error(max_count)
        for index in range(frame_count):
            with translate_decode_errors(name):
                animation.seek(index)  # a GIF frame can enlarge the canvas
                if animation.width * animation.height > MAX_ANIMATION_PIXELS:
                    detail = (
                        f"{name} is an animation of more than {MAX_ANIMATION_PIXELS:,} pixels. Scale it down."
                    )
                    raise TooLarge("too_many_pixels", detail, source=name)
                frame = animation.copy()
            yield decoder.open(frame)
    finally:
        with translate_decode_errors(name):
            animation.seek(0)


def _build_frame_limit_error(max_count: int) -> TooLarge:
    return TooLarge(
        "too_many_frames",
        f"The event has more than {max_count} frames (NEARKIN_MAX_FILES). Send every second or third frame.",
        limit=max_count,
    )
