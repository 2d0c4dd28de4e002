import numpy as np

from nearkin.store.records import NewFace


def make_face(name, seed):
    rng = np.random.default_rng(seed)
    return NewFace(name, rng.bytes(6000), rng.normal(size=128).astype(np.float32))


def make_tile(seed):
    return np.random.default_rng(seed).integers(0, 256, (28, 28), dtype=np.uint8)
