"""The matching parameters of the two feature types. docs/faces.md gives the data behind them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Floats
from nearkin.faces.backend import l2_normalize
from nearkin.faces.galleries.calibration import ImpostorDistribution
from nearkin.faces.hog_backend import WithinClassWhitening
from nearkin.faces.networks.quality import find_degenerate_embeddings
from nearkin.store.records import FaceRows

PHOTO_EMBEDDING_SIZE = 128
PHOTO_IMPOSTOR_STD = 0.108  # the prior for any population, until a gallery is large enough to measure its own
PHOTO_IMPOSTOR_MEAN = 0.1  # the mean cosine between two people's SFace embeddings
PHOTO_MIN_GENUINE_SIMILARITY = 0.28  # 96% of impostor cosines are lower, and under 1% of genuine ones
# HOG separates people far worse than SFace, so it needs a higher rate to name anyone.
CLASSIC_FPIR_FACTOR = 10
MAX_CLASSIC_FPIR = 0.1
# Impostor cosines spread more among people that the whitening was not fitted on.
UNSEEN_IDENTITY_STD_FACTOR = 1.8


@dataclass(frozen=True, slots=True)
class MatchingConfig:
    """How the embeddings of one feature type are compared.

    `preprocess` maps stored embeddings (n, d) to unit vectors. `estimate_impostor_mean` gives the mean cosine to
    expect between those embeddings and strangers. The similarity among a gallery's own people can raise it up to
    `max_impostor_mean`, which is a limit because one person may be enrolled under two names. A face whose cosine
    with a person's other faces is below `min_genuine_similarity` is probably someone else's. `find_unusable`
    masks the stored embeddings (n, d) that must be excluded from the search.
    """

    preprocess: Callable[[Floats], Floats]
    estimate_impostor_mean: Callable[[Floats], float]
    max_impostor_mean: float
    impostors: ImpostorDistribution
    max_representatives: int
    max_components: int
    min_genuine_similarity: float
    find_unusable: Callable[[Floats], NDArray[np.bool_]] = lambda embeddings: np.zeros(len(embeddings), bool)


def build_photo_config(stranger_rate: float) -> MatchingConfig:
    return MatchingConfig(
        preprocess=l2_normalize,
        estimate_impostor_mean=lambda embeddings: PHOTO_IMPOSTOR_MEAN,
        max_impostor_mean=0.35,
        impostors=ImpostorDistribution(PHOTO_IMPOSTOR_STD, stranger_rate),
        max_representatives=2 * PHOTO_EMBEDDING_SIZE,  # enough to span all dimensions well
        max_components=PHOTO_EMBEDDING_SIZE,
        min_genuine_similarity=PHOTO_MIN_GENUINE_SIMILARITY,
        find_unusable=find_degenerate_embeddings,
    )


def build_classic_config(
    whitening: WithinClassWhitening, impostor_std: float, stranger_rate: float
) -> MatchingConfig:
    return MatchingConfig(
        preprocess=whitening.transform,
        estimate_impostor_mean=whitening.estimate_domain_shift,
        max_impostor_mean=0.6,
        impostors=ImpostorDistribution(
            impostor_std, min(stranger_rate * CLASSIC_FPIR_FACTOR, MAX_CLASSIC_FPIR)
        ),
        max_representatives=400,
        max_components=400,
        min_genuine_similarity=0,
    )


def drop_unusable_faces(config: MatchingConfig, rows: FaceRows) -> FaceRows:
    return rows.select_rows(~config.find_unusable(rows.features)) if rows.ids else rows
