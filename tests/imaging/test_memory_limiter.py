import threading

from nearkin.imaging.memory_limiter import MemoryLimiter
from tests.support.polling import wait_until


def test_oversized_reservation_waits_for_earlier_reservations():
    limiter, events = MemoryLimiter(10), []

    def reserve_oversized():
        events.append("requested")
        with limiter.reserve_bytes(99):
            events.append("granted")

    with limiter.reserve_bytes(4), limiter.reserve_bytes(6):
        (thread := threading.Thread(target=reserve_oversized)).start()
        wait_until(lambda: events)
        thread.join(0.05)
        events.append("released")
    thread.join()
    assert events == ["requested", "released", "granted"]
