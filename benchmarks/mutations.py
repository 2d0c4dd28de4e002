"""Send seeded mutations of the sample images, in every accepted format, and count the responses by status."""

import argparse
import io
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import httpx
import pillow_heif
from PIL import Image

from nearkin.imaging.formats import FORMATS
from tests.support.servers import ROOT, run_nearkin

ROUTES = (
    "/predict/digit",
    "/predict/digit?model=classic",
    "/predict/number",
    "/predict/page?format=xlsx",
    "/preview",
    "/predict/face",
    "/predict/faces",
)


def encode_seed_files() -> list[bytes]:
    """Encode the sample images in every accepted format."""
    pillow_heif.register_heif_opener()  # also registers the HEIC encoder
    files = []
    for name in ("digit", "number", "face"):
        for format_name in FORMATS:
            for mode in ("L", "RGB" if format_name in ("JPEG", "PPM") else "RGBA"):
                image = Image.open(ROOT / f"samples/{name}.png").convert(mode)
                image.save(file := io.BytesIO(), format_name, progressive=mode == "RGB")
                files.append(file.getvalue())
    Image.open(ROOT / "samples/sheet.jpg").reduce(2).save(file := io.BytesIO(), "PDF", resolution=300)
    return [*files, *[file.getvalue()] * 6]


def generate_mutations(count: int) -> Iterator[bytes]:
    rng, files = random.Random(0), encode_seed_files()
    for _ in range(count):
        data = bytearray(rng.choice(files))
        for _ in range(rng.choice((1, 1, 2, 8))):
            # Half of the mutations target the header, where the sizes and offsets are.
            offset = rng.randrange(min(len(data), rng.choice((200, len(data)))) + 1)
            length = rng.choice((1, 1, 2, 4, 64))
            match rng.randrange(6):
                case 0:
                    del data[offset:]
                case 1:
                    del data[offset : offset + length]
                case 2:
                    data[offset:offset] = rng.randbytes(length)
                case 3:
                    data[offset : offset + length] = rng.choice((b"\0", b"\xff", b"\x7f")) * length
                case _:
                    data[offset : offset + length] = rng.randbytes(length)
        yield bytes(data)


def send_mutations(
    client: httpx.Client, count: int, routes: Sequence[str] = ROUTES
) -> tuple[Counter[int], float]:
    """Return the count of each response status, and the maximum latency in seconds."""
    status_counts: Counter[int] = Counter()
    max_latency = 0.0
    for index, data in enumerate(generate_mutations(count)):
        start_time = time.perf_counter()
        status_counts[client.post(routes[index % len(routes)], content=data).status_code] += 1
        max_latency = max(max_latency, time.perf_counter() - start_time)
    return status_counts, max_latency


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument(
        "--weights", type=Path, help="the weights directory, to cover the pretrained networks too"
    )
    arguments = parser.parse_args()
    with run_nearkin(weights_dir=arguments.weights) as server, server.client() as client:
        print(
            *send_mutations(
                client, arguments.count, [*ROUTES, "/v1/vision/face"] if arguments.weights else ROUTES
            )
        )
