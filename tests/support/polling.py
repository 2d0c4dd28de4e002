import time


def wait_until(condition, timeout=60):
    """Poll until `condition()` is true. `timeout`, in seconds, only ends a hang; it measures nothing."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {timeout} s"
        time.sleep(0.05)
