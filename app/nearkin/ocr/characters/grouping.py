"""Grouping of connected components into one character. Geometric thresholds are fractions of a component's size."""

import numpy as np
from numpy.typing import NDArray

from nearkin.core.arrays import Pixels
from nearkin.core.jit import jitable
from nearkin.ocr.preprocessing.components import ComponentMap, ConnectedComponent, merge_components

MIN_PART_MASS_FRACTION = 0.015  # of the main component; anything lighter is noise
MAX_SPECK_SIZE_FRACTION = 0.18  # of the character; a smaller component joins it only inside a gap in a stroke


@jitable
def group_character(
    component_map: ComponentMap,
) -> tuple[ConnectedComponent, ConnectedComponent, NDArray[np.bool_]]:
    """Return the main component, the union of the character's components, and a mask of those components.

    `component_map` must have at least one component.
    """
    components = component_map.components
    is_excluded, is_part = np.zeros(len(components), np.bool_), np.zeros(len(components), np.bool_)
    while True:  # a ring around a digit is replaced by its content
        main_index = _find_main_index(components, is_excluded)
        main, is_ring = components[main_index], False
        for index in range(len(components)):
            is_ring |= not is_excluded[index] and _is_circled(components[index], main)
        if not is_ring:
            break
        for index in range(len(components)):
            is_excluded[index] |= not _encloses(main, components[index])
    is_part[main_index], character, has_grown = True, main, True
    while has_grown:
        bounds, has_grown = character, False
        for index in range(len(components)):
            component = components[index]
            if (
                not (is_part[index] or is_excluded[index])
                and component.mass >= MIN_PART_MASS_FRACTION * main.mass
                and _is_adjacent_stroke(component, bounds)
                and not _is_minus_sign(component, main)
                and not _is_border_artifact(component, main, component_map.foreground.shape)
            ):
                is_part[index], character, has_grown = True, merge_components(character, component), True
    return main, character, is_part


@jitable
def has_adjacent_character(
    component_map: ComponentMap,
    main: ConnectedComponent,
    character: ConnectedComponent,
    is_part: NDArray[np.bool_],
) -> bool:
    """Return whether a minus sign, or a component of a digit's size, lies near the character at a similar intensity."""
    for index in range(len(is_part)):
        component = component_map.components[index]
        has_digit_size = (
            0.45 <= component.height / character.height <= 1.8 and component.mass >= 0.1 * main.mass
        )
        if (
            not is_part[index]
            and (has_digit_size or _is_minus_sign(component, main))
            and component.mass / component.area >= 0.6 * main.mass / main.area
            and _measure_gaps(component, character)[1] < character.height
            and not _encloses(component, main)
            and not _is_border_artifact(component, main, component_map.foreground.shape)
        ):
            return True
    return False


@jitable
def extract_patch(
    component_map: ComponentMap, character: ConnectedComponent, is_part: NDArray[np.bool_]
) -> Pixels:
    """Return the foreground within the character's bounds, with 0 outside the components in `is_part`."""
    foreground, labels, components, black_level = component_map
    patch = np.zeros((character.height, character.width), np.uint8)
    for index in range(len(components)):
        part = components[index]
        for y in range(part.top, part.bottom if is_part[index] else 0):
            source, source_labels = foreground[y, part.left :], labels[y, part.left :]
            target = patch[y - character.top, part.left - character.left :]
            for x in range(part.width):
                target[x] |= (source[x] - black_level) * (source_labels[x] == part.label)
    return patch


@jitable
def _find_main_index(components: list[ConnectedComponent], is_excluded: NDArray[np.bool_]) -> int:
    """Return the index of the most prominent component: heavy, central and tall."""
    best_index, best_score = 0, -1.0
    for index in range(len(components)):
        component = components[index]
        score = (component.central_mass + 0.05 * component.mass) * np.sqrt(component.height)
        if score > best_score and not is_excluded[index]:
            best_index, best_score = index, score
    return best_index


@jitable
def _encloses(outer: ConnectedComponent, inner: ConnectedComponent) -> bool:
    return (
        min(
            inner.left - outer.left,
            inner.top - outer.top,
            outer.right - inner.right,
            outer.bottom - inner.bottom,
        )
        > 0
    )


@jitable
def _is_circled(component: ConnectedComponent, ring: ConnectedComponent) -> bool:
    """Return whether `component` has a digit's size and is centered in a round `ring`. A zero's dot is smaller."""
    offset_x = abs(component.left + component.right - ring.left - ring.right) / 2
    offset_y = abs(component.top + component.bottom - ring.top - ring.bottom) / 2
    return (
        _encloses(ring, component)
        and max(offset_x, offset_y) < 0.175 * ring.height
        and component.mass > 0.1 * ring.mass
        and 0.3 < component.height / ring.height < 0.82
        and ring.width > 0.6 * ring.height
    )


@jitable
def _is_minus_sign(component: ConnectedComponent, main: ConnectedComponent) -> bool:
    """Return whether `component` is a flat stroke just left of `main`, at about half its height."""
    relative_y = ((component.top + component.bottom) / 2 - main.top) / main.height
    is_near = 0 < main.left - component.right < 0.8 * main.height
    is_flat = (
        component.width > 1.8 * component.height and 0.2 * main.height < component.width < 1.1 * main.height
    )
    return is_near and is_flat and 0.3 < relative_y < 0.8


@jitable
def _is_border_artifact(
    component: ConnectedComponent, main: ConnectedComponent, shape: tuple[int, ...]
) -> bool:
    """Return whether `component` is clipped by the image border while `main` has a margin around it."""
    height, width = shape
    has_margin = main.height < 0.8 * height and main.central_mass > 0.5 * main.mass
    is_clipped = min(component.left, component.top, width - component.right, height - component.bottom) <= 0
    return has_margin and is_clipped and component.central_mass < 0.25 * component.mass


@jitable
def _is_adjacent_stroke(component: ConnectedComponent, character: ConnectedComponent) -> bool:
    size = max(character.width, character.height)
    gap_x, gap_y = _measure_gaps(component, character)
    if max(component.width, component.height) < MAX_SPECK_SIZE_FRACTION * size:
        return max(gap_x, gap_y) <= 0.03 * size
    return gap_x <= 0.1 * size and gap_y <= 0.25 * size


@jitable
def _measure_gaps(first: ConnectedComponent, second: ConnectedComponent) -> tuple[int, int]:
    """Return the horizontal and vertical gap between two bounding boxes. An overlap is negative."""
    gap_x = max(first.left, second.left) - min(first.right, second.right)
    return gap_x, max(first.top, second.top) - min(first.bottom, second.bottom)
