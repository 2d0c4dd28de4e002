"""The images that `--draw` writes, which a later run must not take for inputs."""

import io
from pathlib import Path

from PIL import Image

from nearkin.core.arrays import Pixels
from nearkin.errors import BadInput
from nearkin.runtime.atomic_file import write_atomically

DRAWING_COMMENT = b"Drawn by nearkin --draw"
COMMENT_SEARCH_BYTES = 128  # the comment follows the JFIF header
JPEG_QUALITY = 88
MAX_STEM_BYTES = 200  # leaves room within the 255 bytes of a file name


def save_drawing(directory: Path, position: int, source_path: Path, pixels: Pixels) -> None:
    """Write RGB `pixels` as `NNN-stem.jpg`."""
    directory.mkdir(parents=True, exist_ok=True)
    stem = source_path.stem.encode(errors="replace")[:MAX_STEM_BYTES].decode(errors="ignore")
    write_atomically(directory / f"{position:03}-{stem}.jpg", encode_drawing(pixels))


def encode_drawing(pixels: Pixels) -> bytes:
    """Encode RGB `pixels` as a JPEG, with a comment that identifies the file as a drawing."""
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY, comment=DRAWING_COMMENT)
    return file.getvalue()


def exclude_drawings(
    files: list[Path], named_paths: list[Path], output_path: Path | None = None
) -> list[Path]:
    """Drop drawings and the output file from the `files` that were found in directories."""
    named, output = set(named_paths), output_path and output_path.resolve()
    inputs = [file for file in files if file in named or not (file.resolve() == output or _is_drawing(file))]
    if not inputs:
        raise BadInput("no_images", f"There are only earlier results in {', '.join(map(str, named_paths))}.")
    return inputs


def _is_drawing(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return DRAWING_COMMENT in file.read(COMMENT_SEARCH_BYTES)
    except OSError:  # reading it as an input reports the error
        return False
