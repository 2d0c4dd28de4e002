"""`nearkin train` and `nearkin weights`."""

from pathlib import Path

from nearkin.cli.context import require_extra
from nearkin.faces.networks.loader import FACE_WEIGHTS
from nearkin.ocr.text.loader import TEXT_WEIGHTS
from nearkin.settings import load_settings

WEIGHTS_SETS = (FACE_WEIGHTS, TEXT_WEIGHTS)


def train_model(
    kind: str,
    data_path: Path,
    output_directory: Path,
    font_directory: Path | None,
    line_count: int | None,
    initial_model: Path | None,
) -> None:
    if kind == "digits":
        from nearkin.training.digits.train import train_digits

        train_digits(data_path, output_directory, fonts=font_directory)
    elif kind == "lines":
        require_extra("training", "torch", "skimage")
        from nearkin.training.lines.train import train_lines

        train_lines(
            data_path,
            output_directory,
            font_directory=font_directory,
            line_count=line_count,
            initial_model=initial_model,
        )
    else:
        from nearkin.training.faces import train_faces

        train_faces(data_path, output_directory)
    print(
        f"Wrote the {kind} model to {output_directory}. To use it, set NEARKIN_MODELS_DIR to that directory."
    )


def pull_weights(action: str) -> None:
    settings = load_settings()
    for weights in WEIGHTS_SETS:
        for path in weights.pull_files(settings):
            print(path)
