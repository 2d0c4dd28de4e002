"""Characters rendered from openly licensed fonts."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import ImageFont

from nearkin.core.arrays import Pixels
from nearkin.errors import BadInput

SYSTEM_FONT_DIRECTORY = Path("/usr/share/fonts")
# Debian's package names, each with the files used. Fonts that are not listed are never read.
PRINTED_FONTS = {
    "fonts-crosextra-caladea": "Caladea-*.ttf",
    "fonts-crosextra-carlito": "Carlito-*.ttf",
    "fonts-dejavu-core": "DejaVuSans.ttf DejaVuSans-Bold.ttf DejaVuSerif.ttf DejaVuSerif-Bold.ttf",
    "fonts-dejavu-mono": "DejaVuSansMono.ttf DejaVuSansMono-Bold.ttf",
    "fonts-liberation": "Liberation*.ttf",
    "fonts-open-sans": "OpenSans-*.ttf",
    "fonts-roboto-unhinted": "Roboto-*.ttf",
    "fonts-urw-base35": "Nimbus*.otf C059-*.otf P052-*.otf URW*.otf",
}
HANDWRITTEN_FONTS = {
    "fonts-breip": "Breip.ttf",
    "fonts-bwht": "BecauseWe*.otf",
    "fonts-comic-neue": "ComicNeue-*.otf",
    "fonts-dancingscript": "DancingScript-*.otf",
    "fonts-dkg-handwriting": "dkg*.ttf",
    "fonts-humor-sans": "Humor-Sans.ttf",
    "fonts-kaushanscript": "KaushanScript-Regular.otf",
    "fonts-klee": "KleeOne-*.ttf",
    "fonts-yusei-magic": "YuseiMagic-Regular.ttf",
}
NON_DIGIT_CHARACTERS = "ABCEFHKLMNPRTUVWXYacdefhkmnprtuvwxy#%&*+=?@<>"


def find_fonts(directory: Path | None, packages: Mapping[str, str]) -> list[Path]:
    """Return the files of `packages` under `directory` (default: the system's), and warn of missing packages."""
    if directory is not None and not directory.is_dir():
        raise BadInput("no_such_folder", f"{directory} is not a directory.")
    directory = directory or SYSTEM_FONT_DIRECTORY
    files = sorted({path.name: path for path in sorted(directory.rglob("*.[ot]tf"))}.items())
    paths_by_package = {
        package: [path for _, path in files if any(map(path.match, patterns.split()))]
        for package, patterns in sorted(packages.items())
    }
    if missing := [package for package, paths in paths_by_package.items() if not paths]:
        print(
            f"Continuing without these Debian font packages, which {directory} lacks: {' '.join(missing)}",
            file=sys.stderr,
        )
    return [path for paths in paths_by_package.values() for path in paths]


def render_characters(font_paths: list[Path]) -> dict[str, list[Pixels]]:
    """Render each digit and each of NON_DIGIT_CHARACTERS in every font, light on black."""
    glyphs = defaultdict(list)
    for path in font_paths:
        font = ImageFont.truetype(path, 56, layout_engine=ImageFont.Layout.BASIC)
        for character in "0123456789" + NON_DIGIT_CHARACTERS:
            mask = font.getmask(character, "L")
            if min(mask.size) > 0:
                glyphs[character].append(np.pad(np.array(mask, np.uint8).reshape(mask.size[::-1]), 10))
    return glyphs
