"""The vector description of one synthetic field. Lengths are in digit heights."""

from dataclasses import dataclass, field

from nearkin.training.synthesis.glyph_geometry import SyntheticGlyph

OUT_OF_VIEW = 40.0  # a coordinate beyond any viewport

type Segment = tuple[float, float, float, float]  # x0, y0, x1, y1


@dataclass(slots=True)
class Scene:
    glyphs: list[SyntheticGlyph]
    slant: float
    ruling_lines: list[Segment] = field(default_factory=list)
    guide_lines: list[Segment] = field(default_factory=list)  # printed in a pale dropout color
    bleed_through: list[SyntheticGlyph] = field(default_factory=list)
    viewport: tuple[float, float, float, float] = (0, 0, 1, 1)  # left, top, right, bottom
    is_inverted: bool = False  # light on dark, as after a wrong polarity estimate
