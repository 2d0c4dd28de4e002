"""Source shapes for line synthesis, from MNIST and from fonts."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from PIL import ImageFont
from skimage.morphology import skeletonize

from nearkin.core.arrays import Floats, Pixels
from nearkin.errors import BadInput
from nearkin.ocr.digits.datasets import DigitDataset
from nearkin.training.synthesis.charset import ASCII_CHARACTERS, PRINTED_CHARACTERS, RARE_SYMBOLS
from nearkin.training.synthesis.fonts import HANDWRITTEN_FONTS, PRINTED_FONTS, find_fonts
from nearkin.training.synthesis.glyph_geometry import FILLED_HEIGHT_PX, POINTS_PER_UNIT, normalize_points

type Font = dict[str, Floats]

# Debian packages and file patterns, in addition to those that digit training uses.
LINE_HANDWRITTEN_FONTS = HANDWRITTEN_FONTS | {
    "fonts-bajaderka": "Bajaderka-Regular.otf",
    "fonts-dustin": "Domestic_Manners.ttf",
    "fonts-ecolier-court": "Ecolier-court.ttf",
    "fonts-havana": "Havana-Regular.otf",
    "fonts-kiloji": "kiloji.ttf",
    "fonts-kristi": "Kristi.ttf",
    "fonts-leckerli-one": "LeckerliOne-Regular.ttf",
    "fonts-nanum-extra": "NanumPen.ttf NanumBrush.ttf NanumBarunpenR.ttf",
    "fonts-rufscript": "Rufscript010.ttf",
    "fonts-seto": "setofont.ttf",
    "fonts-sjfonts": "Delphine.ttf SteveHand.ttf",
    "fonts-smc-chilanka": "Chilanka-Regular.otf",
    "fonts-smc-karumbi": "Karumbi-Regular.ttf",
    "fonts-tlwg-purisa-ttf": "Purisa.ttf",
    "fonts-tomsontalks": "TomsonTalks.ttf",
    "fonts-yozvox-yozfont-standard-kana": "YOzRS_.ttf",
}
LINE_PRINTED_FONTS = PRINTED_FONTS | {
    "fonts-cmu": "cmunrm.ttf cmunbx.ttf cmunti.ttf cmunss.ttf cmuntt.ttf cmunorm.ttf",
    "fonts-comic-neue": "ComicNeue-Regular.otf ComicNeue-Bold.otf",
    "fonts-ebgaramond": "EBGaramond*-Regular.otf EBGaramond12-Italic.otf",
    "fonts-gnutypewriter": "GNUTypewriter.ttf",
    "fonts-inconsolata": "Inconsolata.otf",
    "fonts-lato": "Lato-Regular.ttf Lato-Light.ttf Lato-Black.ttf Lato-Italic.ttf",
    "fonts-linuxlibertine": "LinLibertine_R.otf LinLibertine_RB.otf LinBiolinum_R.otf",
    "fonts-ocr-b": "OCRB.otf",
    "fonts-oldstandard": "OldStandard-*.ttf",
    "fonts-paratype": "PTF55F.ttf PTS55F.ttf PTN57F.ttf PTM55F.ttf",
    "fonts-vollkorn": "Vollkorn-Regular.ttf Vollkorn-Bold.ttf",
    "fonts-yanone-kaffeesatz": "YanoneKaffeesatz-Regular.otf",
}
SYMBOL_FONTS = {
    "fonts-dejavu-core": "DejaVuSans.ttf DejaVuSans-Bold.ttf DejaVuSerif.ttf",
    "fonts-freefont-ttf": "FreeSerif.ttf FreeSans.ttf FreeMono.ttf",
}
FILLED_DIGIT_STRIDE = 8  # filled shapes are large, so only every 8th MNIST digit keeps one


@dataclass(frozen=True, slots=True)
class GlyphLibrary:
    """Point sets by digit, or by character. Skeletons trace the center line; the other shapes are filled."""

    digit_skeletons: list[list[Floats]]
    filled_digits: list[list[Floats]]
    handwritten_fonts: list[Font]  # skeletons
    printed_fonts: list[Font]
    symbol_skeletons: dict[str, list[Floats]]
    printed_symbols: dict[str, list[Floats]]

    @classmethod
    def build(cls, digits: DigitDataset, font_directory: Path | None, process_count: int = 1) -> Self:
        """Extract the shapes of `digits` and of the fonts under `font_directory` (default: the system's)."""
        tiles_by_digit = [digits.tiles[digits.labels == digit] for digit in range(10)]
        if missing := [digit for digit, tiles in enumerate(tiles_by_digit) if not tiles.any()]:
            raise BadInput("bad_dataset", f"The training data has no examples of the digits {missing}.")
        with Parallel(process_count) as parallel:

            def render_fonts(packages: dict[str, str], characters: str, *, is_filled: bool) -> list[Font]:
                paths = [None, *find_fonts(font_directory, packages)]
                return list(parallel(delayed(_render_font)(path, characters, is_filled) for path in paths))

            symbols = PRINTED_CHARACTERS + RARE_SYMBOLS
            return cls(
                parallel(delayed(_extract_digits)(tiles, False) for tiles in tiles_by_digit),
                parallel(
                    delayed(_extract_digits)(tiles[::FILLED_DIGIT_STRIDE], True) for tiles in tiles_by_digit
                ),
                render_fonts(LINE_HANDWRITTEN_FONTS, ASCII_CHARACTERS, is_filled=False),
                render_fonts(LINE_PRINTED_FONTS, PRINTED_CHARACTERS, is_filled=True),
                _group_by_character(render_fonts(SYMBOL_FONTS, symbols, is_filled=False)),
                _group_by_character(render_fonts(SYMBOL_FONTS, symbols, is_filled=True)),
            )


def _extract_digits(tiles: Pixels, is_filled: bool) -> list[Floats]:
    shapes = []
    for tile in tiles:
        enlarged = cv2.GaussianBlur(cv2.resize(tile, None, fx=4, fy=4), (0, 0), 1.2)
        mask = enlarged > (0.6 if is_filled else 0.45) * enlarged.max()
        if len(points := _extract_points(mask, is_filled)) > POINTS_PER_UNIT / 2:
            shapes.append(normalize_points(points))
    return shapes


def _extract_points(mask: NDArray[np.bool_], is_filled: bool) -> Floats:
    return np.argwhere(mask if is_filled else skeletonize(mask))[:, ::-1].astype(np.float32)


def _render_font(path: Path | None, characters: str, is_filled: bool) -> Font:
    """Return those of `characters` that the font has. A `path` of None selects Pillow's built-in font."""
    font = (
        ImageFont.truetype(path, 100, layout_engine=ImageFont.Layout.BASIC)
        if path
        else ImageFont.load_default(100)
    )
    assert isinstance(font, ImageFont.FreeTypeFont)
    _, top, _, baseline = font.getbbox("8")
    font = font.font_variant(
        size=100 * (FILLED_HEIGHT_PX if is_filled else POINTS_PER_UNIT) / (baseline - top)
    )
    _, top, _, baseline = font.getbbox("8")
    missing_glyph, shapes = bytes(font.getmask("\uffff", "L")), {}
    for character in characters:
        mask, (_, offset_y) = font.getmask2(character, "L")
        pixels = np.pad(np.array(mask, np.uint8).reshape(mask.size[::-1]), 1)
        if bytes(mask) != missing_glyph and len(points := _extract_points(pixels > 110, is_filled)):
            origin = np.array([points[:, 0].min(), top - offset_y + 1], np.float32)
            shapes[character] = (points - origin) / (baseline - top)
    return shapes


def _group_by_character(fonts: list[Font]) -> dict[str, list[Floats]]:
    shapes = defaultdict(list)
    for font in fonts:
        for character, points in font.items():
            shapes[character].append(points)
    return dict(shapes)
