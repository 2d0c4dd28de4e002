"""Fitted model files, each verified against manifest.json before it is opened."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import joblib

from nearkin.errors import Unavailable
from nearkin.runtime.atomic_file import open_atomically, write_atomically
from nearkin.settings import BUNDLED_DIRECTORY

MANIFEST_FILENAME = "manifest.json"
BUNDLED_MODELS_DIRECTORY = BUNDLED_DIRECTORY / "models"
REMEDY = "Reinstall nearkin, restore models/ from git, or rebuild it with `nearkin train`."


@dataclass(frozen=True, slots=True)
class ModelFile:
    """A manifest entry. `version` is the file's format version, and `size` is in bytes."""

    name: str
    version: int
    size: int
    sha256: str


def compute_checksum(path: Path) -> str:
    """Return the file's SHA-256 in hex. The result is cached until the file's size or timestamps change."""
    stat = path.stat()
    return _hash_file(path, (stat.st_size, stat.st_ctime_ns, stat.st_mtime_ns))


@cache
def _hash_file(path: Path, _cache_key: tuple[int, int, int]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(directory: Path) -> dict[str, ModelFile]:
    """Return the manifest's entries by file name."""
    path = directory / MANIFEST_FILENAME
    try:
        return {entry["name"]: ModelFile(**entry) for entry in json.loads(path.read_bytes())}
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise Unavailable("model_damaged", f"{path} is missing or corrupt. {REMEDY}") from error


def check_models(directory: Path) -> list[ModelFile]:
    """Verify every model file in use, and return their manifest entries."""
    names = read_manifest(BUNDLED_MODELS_DIRECTORY) | read_manifest(directory)
    return [_verify_model(directory, name)[1] for name in names]


def get_model_path(directory: Path, name: str, *, version: int) -> Path:
    """Return the path of a verified model file in format `version`."""
    path, entry = _verify_model(directory, name)
    if entry.version != version:
        raise Unavailable(
            "model_outdated", f"{path} has format {entry.version}, expected {version}. {REMEDY}"
        )
    return path


def load_model(directory: Path, name: str, *, version: int, mmap: bool = False) -> dict[str, Any]:
    """Load a joblib file after verifying its checksum, since joblib runs code from the file.

    `mmap` maps the arrays read-only, so that worker processes share them.
    """
    path = get_model_path(directory, name, version=version)
    state_dict: dict[str, Any] = joblib.load(path, mmap_mode="r" if mmap else None)
    return state_dict


def save_model(directory: Path, name: str, content: Mapping[str, Any] | bytes, *, version: int) -> ModelFile:
    """Write a state dict or a serialized model, and record it in the manifest."""
    directory.mkdir(parents=True, exist_ok=True)
    path, manifest_path = directory / name, directory / MANIFEST_FILENAME
    entries = read_manifest(directory) if manifest_path.exists() else {}
    with open_atomically(path) as file:  # a running service may have the previous file mapped
        if isinstance(content, bytes):
            file.write(content)
        else:
            joblib.dump(dict(content), file)
    entries[name] = ModelFile(name, version, path.stat().st_size, compute_checksum(path))
    write_atomically(
        manifest_path, json.dumps([asdict(entries[key]) for key in sorted(entries)], indent=2) + "\n"
    )
    return entries[name]


def _verify_model(directory: Path, name: str) -> tuple[Path, ModelFile]:
    """Return a model's path and entry. A model that `directory` does not list is taken from the bundled models."""
    directory = directory if name in read_manifest(directory) else BUNDLED_MODELS_DIRECTORY
    path, entry = directory / name, read_manifest(directory).get(name)
    if entry is None or not path.is_file():
        raise Unavailable(
            "model_missing", f"{path} is missing, or not listed in {MANIFEST_FILENAME}. {REMEDY}"
        )
    if compute_checksum(path) != entry.sha256:
        raise Unavailable(
            "model_damaged", f"{path} does not match its checksum in {MANIFEST_FILENAME}. {REMEDY}"
        )
    return path, entry
