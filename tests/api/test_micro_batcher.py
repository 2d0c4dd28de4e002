import asyncio
import time

import pytest
from prometheus_client import CollectorRegistry, Gauge

from nearkin.api.transport.micro_batcher import MAX_INLINE_BATCH_SIZE, MAX_INLINE_CPU_SECONDS, MicroBatcher
from nearkin.api.transport.worker_pool import WorkerPool
from nearkin.imaging.formats import is_small_image
from tests.support.images import encode_image, render_text


def run_rounds(*rounds):
    """Submit each round's items concurrently. Each item's result is its executor and the size of its batch."""

    def process_inline(_options, items):
        if "blocking" in items:
            return None
        if "failing" in items:
            raise ValueError
        end_time = time.thread_time() + 1.1 * MAX_INLINE_CPU_SECONDS * ("slow" in items)
        while time.thread_time() < end_time:
            pass
        return [("inline", len(items))] * len(items)

    async def submit_rounds():
        gauge = Gauge("depth", "", ["lane"], registry=CollectorRegistry())
        pool = WorkerPool("compute", 1, 1, gauge)
        batcher = MicroBatcher(
            lambda _, items: [("pool", len(items))] * len(items),
            process_inline,
            pool,
            100,
            gauge.labels("batcher"),
        )
        results = [
            await asyncio.gather(
                *(batcher.process_item(None, item) for item in items), return_exceptions=True
            )
            for items in rounds
        ]
        await pool.close()
        return [set(round_results).pop() for round_results in results]

    return asyncio.run(submit_rounds())


def test_small_batch_runs_inline_and_large_batch_in_pool():
    size = MAX_INLINE_BATCH_SIZE
    assert run_rounds(["item"] * size, ["item"] * (size + 1)) == [("inline", size), ("pool", size + 1)]


def test_batch_that_would_block_runs_in_pool():
    assert run_rounds(["item", "blocking"], ["item"]) == [("pool", 2), ("inline", 1)]


def test_slow_inline_batch_sends_later_batches_to_pool():
    assert run_rounds(["slow"], ["item"]) == [("inline", 1), ("pool", 1)]


def test_inline_exception_fails_only_its_batch():
    error, result = run_rounds(["item", "failing"], ["item"])
    assert (type(error), result) == (ValueError, ("inline", 1))


@pytest.mark.parametrize("image_format", ["PNG", "JPEG", "WEBP", "GIF", "BMP", "PPM"])
def test_only_small_images_are_eligible_for_batching(image_format):
    small_file, large_file = (
        encode_image(render_text("7", (side, side), 20), image_format) for side in (28, 600)
    )
    assert is_small_image(small_file)
    assert not is_small_image(large_file)
    assert not is_small_image(small_file[:5])
