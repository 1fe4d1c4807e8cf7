"""Outline the suspicious area, and draw it."""

from collections.abc import Sequence

import cv2
import numpy as np

from umbo.arrays import Floats, Rgb
from umbo.core.imaging.crop import Region, View
from umbo.core.pipeline.prediction import Lesion, Outline, Point
from umbo.vocabulary import Condition

REGIONS: dict[str, Region] = {
    Condition.WAX: Region.WAX,
    Condition.TYMPANOSCLEROSIS: Region.PLAQUE,
    Condition.CHRONIC_OTITIS_MEDIA: Region.HOLE,
    Condition.PERFORATION: Region.HOLE,
    Condition.TUBE: Region.TUBE,
    Condition.ACUTE_OTITIS_MEDIA: Region.DRUM,
    Condition.EFFUSION: Region.DRUM,
}
_LESIONS: dict[Lesion, Region] = {"hole": Region.HOLE, "plaque": Region.PLAQUE}
_LEAST_REGION_PEAK = 0.2
_STANDS_OUT = 0.5  # about 2% of the left-out ears that are rightly read as normal reach this
_GRID = 112
_LINE, _HALO = (0, 229, 255), (0, 30, 40)  # cyan occurs in no ear


def lesion_map(condition: str, regions: Floats) -> Floats | None:
    """The detector's map of a condition's lesion, where it has one."""
    region = REGIONS.get(condition)
    if region is None or regions[region].max() < _LEAST_REGION_PEAK:
        return None
    # A pale flake or a shadow on the canal wall is no plaque or hole.
    return regions[region] * regions[Region.DRUM] if region in _LESIONS.values() else regions[region]


def lesions_in(maps: Sequence[Floats]) -> tuple[Lesion, ...]:
    """Those that stand out in the detector's maps of one ear's frames."""
    peaks = np.max(maps, axis=(2, 3)).mean(axis=0)
    return tuple(lesion for lesion, region in _LESIONS.items() if peaks[region] >= _STANDS_OUT)


def segmented_lesion(condition: str, view: View) -> Floats | None:
    """The same by Viscaino's segmentations, over `view`."""
    from umbo.core.imaging.viscaino import segment

    mask = segment(view, REGIONS[condition]) if condition in REGIONS else None
    return None if mask is None else cv2.resize(mask.astype(np.float32), (_GRID, _GRID), interpolation=cv2.INTER_AREA)


def trace(condition: str, heat: Floats, view: View, longer_side: int) -> Outline | None:
    """The contours at half of the peak of a map that covers `view`."""
    smooth = cv2.resize(heat.astype(np.float32), (_GRID, _GRID), interpolation=cv2.INTER_CUBIC)
    smooth = cv2.GaussianBlur(smooth, (0, 0), _GRID / len(heat) / 3)
    smooth[cv2.resize(view.visible.view(np.uint8), (_GRID, _GRID), interpolation=cv2.INTER_NEAREST) == 0] = 0
    _, highest, _, peak = cv2.minMaxLoc(smooth)
    if highest <= 0:
        return None
    patches, _ = cv2.findContours((smooth >= highest / 2).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    patches = sorted(patches, key=cv2.contourArea, reverse=True)[:3]
    sizeable = [patch for patch in patches if cv2.contourArea(patch) >= 0.15 * cv2.contourArea(patches[0])]
    window = view.window.scaled(longer_side)

    def in_frame(x: float, y: float) -> Point:
        step = 2 * window.radius / _GRID
        across, down = (x + 0.5) * step - window.radius, (y + 0.5) * step - window.radius
        return int(window.x + across), int(window.y + down * view.aspect)

    contours = (cv2.approxPolyDP(patch, 0.8, closed=True)[:, 0] for patch in sizeable)
    return Outline(
        condition=condition,
        peak=in_frame(*peak),
        contours=tuple(tuple(in_frame(x, y) for x, y in contour) for contour in contours),
    )


def draw_outline(pixels: Rgb, outline: Outline, *, frame_width: int) -> Rgb:
    """A copy of a frame, at any size, with the outline on it."""
    drawn = pixels.copy()
    scale = pixels.shape[1] / frame_width
    lines = [np.rint(_rounded(np.array(contour, float)) * scale * 16).astype(np.int32) for contour in outline.contours]
    thickness = max(1, round(min(pixels.shape[:2]) / 220))
    for colour, width in ((_HALO, thickness + 2), (_LINE, thickness)):
        cv2.polylines(drawn, lines, isClosed=True, color=colour, thickness=width, lineType=cv2.LINE_AA, shift=4)
    return drawn


def _rounded(polygon: Floats) -> Floats:
    """Chaikin's corner cutting."""
    for _ in range(2):
        following = np.roll(polygon, -1, axis=0)
        polygon = np.stack([3 * polygon + following, polygon + 3 * following], axis=1).reshape(-1, 2) / 4
    return polygon
