"""Sampling the frames of a video file, with OpenCV's FFmpeg backend."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import cv2

from nearkin.core.arrays import Pixels, as_pixels
from nearkin.errors import BadInput, TooLarge
from nearkin.imaging.formats import SIGNATURES

# Only these containers reach FFmpeg, which would otherwise also open playlists that name other files and URLs.
# MP4, QuickTime and AVI state their frame count.
INDEXED_CONTAINERS = rb"....(ftyp|moov|mdat|wide)|RIFF....AVI "
VIDEO_SIGNATURE = re.compile(
    rb"(?P<indexed>%s)|\x1a\x45\xdf\xa3|FLV\x01|\x30\x26\xb2\x75|G.{187}G.{187}G" % INDEXED_CONTAINERS,
    re.DOTALL,
)  # then Matroska and WebM, FLV, ASF, and MPEG transport streams
HEADER_BYTES = 512
SAMPLE_RATE_FPS = 5  # frames closer together add little, since they are almost identical
MIN_SAMPLE_RATE_FPS = 1  # a person who passes the camera could be missed at a lower rate
MIN_SAMPLE_COUNT = 32  # a short clip is sampled more densely, up to this many frames
MIN_DECODED_FRACTION = 0.9  # of the stated frame count; an edit list can hide a few frames


def is_video_file(path: Path) -> bool:
    return _match_container(path) is not None


def iter_video_frames(path: Path, max_count: int) -> Iterator[tuple[int, Pixels]]:
    """Yield the index and the upright RGB pixels of about `max_count` evenly spaced frames at most."""
    capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    try:
        stated_count = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        step = _choose_frame_step(path, stated_count, capture.get(cv2.CAP_PROP_FPS), max_count)
        decoded_count = 0
        while capture.grab():
            if decoded_count % step == 0 and (frame := capture.retrieve()[1]) is not None:
                yield decoded_count, as_pixels(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
            decoded_count += 1
    finally:
        capture.release()
    is_indexed = (container := _match_container(path)) is not None and container["indexed"] is not None
    if not decoded_count or (is_indexed and decoded_count < MIN_DECODED_FRACTION * stated_count):
        detail = f"{path} is truncated or corrupt, or its codec is unsupported. Convert it to H.264 in MP4."
        raise BadInput("damaged_video", detail, source=str(path))


def _choose_frame_step(path: Path, frame_count: int, fps: float, max_count: int) -> int:
    step = max(round(fps / SAMPLE_RATE_FPS), 1)
    if frame_count:  # a stream may not state it
        step = min(step, math.ceil(frame_count / MIN_SAMPLE_COUNT))
    min_step = math.ceil(frame_count / max_count)
    if min_step > max(math.ceil(fps / MIN_SAMPLE_RATE_FPS), 1):
        limit_s = max_count // MIN_SAMPLE_RATE_FPS
        detail = (
            f"{path} is longer than {limit_s} seconds (NEARKIN_MAX_FILES frames). Cut it into single events."
        )
        raise TooLarge("too_many_frames", detail, source=str(path), limit=max_count)
    return max(step, min_step)


def _match_container(path: Path) -> re.Match[bytes] | None:
    if not path.is_file():  # reading a pipe would consume its start
        return None
    try:
        with path.open("rb") as file:
            header = file.read(HEADER_BYTES)
    except OSError:  # opening it as an image reports the error
        return None
    return None if SIGNATURES.match(header) else VIDEO_SIGNATURE.match(header)  # HEIC and AVIF resemble MP4
