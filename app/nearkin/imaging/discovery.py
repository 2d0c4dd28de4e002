"""Discovery of image files in directories."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from nearkin.errors import BadInput

# Files that file managers and photo tools create. Any other file may be an image, whatever its suffix.
IGNORED_FILENAMES = {"thumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}
IGNORED_SUFFIXES = {".txt", ".md", ".csv", ".json", ".xml", ".xmp", ".aae"}


def escape_filename(text: str) -> str:
    """Return `text` with backslash escapes for the bytes of a file name that are not valid UTF-8."""
    return os.fsencode(text).decode(errors="backslashreplace")


def find_image_files(paths: Iterable[Path]) -> list[Path]:
    """Expand each directory in `paths` recursively, omitting hidden and ignored files such as .DS_Store."""
    return [
        file
        for path in paths
        for file in (find_image_files(_list_entries(path)) if path.is_dir() else [path])
    ]


def find_labeled_files(directory: Path) -> dict[str, list[Path]]:
    """Return the image files of each subdirectory, keyed by its name."""
    if not directory.is_dir():
        raise BadInput("no_such_folder", f"{directory} is not a directory.")
    files_by_label = {
        path.name: find_image_files([path]) for path in _list_entries(directory) if path.is_dir()
    }
    if not any(files_by_label.values()):
        raise BadInput(
            "no_images", f"{directory} has no subdirectories with images. Use one subdirectory per label."
        )
    return {label: files for label, files in files_by_label.items() if files}


def find_person_files(directory: Path) -> tuple[dict[str, list[Path]], list[Path]]:
    """Return the image files of each person, and the files that belong to no person.

    Each subdirectory is a person. Without subdirectories, the file name is the person: `Ada Lovelace.jpg` and
    `Ada Lovelace (2).jpg` are the same one.
    """
    files = find_image_files([directory]) if directory.is_dir() else []
    top_level_files = [path for path in files if path.parent == directory]
    if not top_level_files or len(top_level_files) < len(files):
        return find_labeled_files(directory), top_level_files
    files_by_person: dict[str, list[Path]] = {}
    for path in top_level_files:
        files_by_person.setdefault(re.sub(r" \(\d+\)$", "", path.stem), []).append(path)
    return files_by_person, []


def _list_entries(directory: Path) -> list[Path]:
    return [
        path
        for path in sorted(directory.iterdir())
        if not path.name.startswith(".")
        and path.name.lower() not in IGNORED_FILENAMES
        and not (path.suffix.lower() in IGNORED_SUFFIXES and path.is_file())
    ]
