"""The pretrained text network: its pinned files, and loading on first use."""

from pathlib import Path

from nearkin.ocr.text.recognizer import TextRecognizer
from nearkin.runtime.lazy_model import LazyModel
from nearkin.runtime.weights import HubFile, WeightsFile, WeightsSet
from nearkin.settings import Settings

REPOSITORY = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
REVISION = "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
MAX_DOWNLOAD_WAIT_S = 2.0  # in the service, after which a request returns its numbers without the words

TEXT_WEIGHTS = WeightsSet(
    description="the text network, which reads words",
    files=(
        HubFile(
            filename="inference.onnx",
            sha256="5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634",
            repository=REPOSITORY,
            revision=REVISION,
        ),
        HubFile(
            filename="inference.yml",
            sha256="ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
            repository=REPOSITORY,
            revision=REVISION,
        ),
    ),
    workaround="Numbers are read without it.",
    # RapidOCR's conversion of the same network, which has the alphabet in its metadata.
    alternative_files=(
        WeightsFile(
            filename="PP-OCRv6_rec_small.onnx",
            sha256="6f327246b50388f3c176ae304bd95767ea6dc0c9ae92153ef8cbe210b3c14884",
        ),
    ),
)


def create_text_model(settings: Settings, download_timeout: float | None) -> LazyModel[TextRecognizer]:
    """Create the lazily loaded recognizer. With no `download_timeout`, a caller waits for the whole download."""
    timeout = None if download_timeout is None else min(download_timeout, MAX_DOWNLOAD_WAIT_S)
    return LazyModel(settings, TEXT_WEIGHTS, load_text_recognizer, timeout)


def load_text_recognizer(paths: list[Path]) -> TextRecognizer:
    """Load from the makers' network and configuration files, or from RapidOCR's single file."""
    import yaml  # these are slow to import

    from nearkin.ocr.text.quantization import quantize_network
    from nearkin.runtime.onnx_session import OnnxSession

    session = OnnxSession(quantize_network(paths[0].read_bytes()))
    if len(paths) == 1:
        characters = session.get_metadata()["character"].split("\n")
    else:
        # The base loader keeps every scalar a string, such as the characters 1 and ~.
        characters = yaml.load(paths[1].read_bytes(), yaml.CBaseLoader)["PostProcess"]["character_dict"]
    return TextRecognizer(session, ["", *characters, " "])
