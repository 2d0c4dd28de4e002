// Regions of an image, cropped by an SVG view box so that no pixels are copied.

import { createSvgElement } from "./dom.js";

/** Context around a crop, as a fraction of the box's shorter side. */
const MARGIN_FRACTION = 0.25;

/** @param {Preview} preview */
export const createSvgImage = ({ picture, width, height }) =>
  createSvgElement("image", { href: picture, width, height, preserveAspectRatio: "none" });

/** @type {(preview: Preview, box: Box, label: string) => SVGSVGElement} */
export function createCrop(preview, { x, y, width, height }, label) {
  const margin = MARGIN_FRACTION * Math.min(width, height);
  const viewBox = [x - margin, y - margin, width + 2 * margin, height + 2 * margin].join(" ");
  return createSvgElement("svg", { viewBox, class: "crop", role: "img", "aria-label": label }, createSvgImage(preview));
}

/** Return the corners of a box, clockwise from the top left. @type {(box: Box) => Point[]} */
export const getCorners = ({ x, y, width, height }) => [
  [x, y],
  [x + width, y],
  [x + width, y + height],
  [x, y + height],
];

/** @type {(points: Point[]) => Box} */
export function getBoundingBox(points) {
  const xs = points.map(([x]) => x);
  const ys = points.map(([, y]) => y);
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}
