// The fields' boxes on the reference image: drawn, moved and resized with a pointer or the arrow keys.

import { getBoundingBox } from "../common/crops.js";
import { createElement, findElement, positionOverBox } from "../common/dom.js";

/** @import { TemplateDraft } from "./template_draft.js" */

/** In screen pixels. A shorter drag is a click. */
const MIN_DRAG_PX = 5;
/** In image pixels. */
const MIN_BOX_SIDE_PX = 8;
/** One press of an arrow key, as a fraction of the image's width. */
const KEY_STEP_FRACTION = 0.002;
/** @type {Record<string, Point>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(value: number, min: number, max: number) => number} */
const clampToRange = (value, min, max) => Math.round(Math.min(Math.max(value, min), max));

/** @type {(box: Box, offset: Point, size: Size) => Box} */
const moveBox = (box, [dx, dy], size) => ({
  ...box,
  x: clampToRange(box.x + dx, 0, size.width - box.width),
  y: clampToRange(box.y + dy, 0, size.height - box.height),
});

/** Move the bottom right corner. @type {(box: Box, offset: Point, size: Size) => Box} */
const resizeBox = (box, [dx, dy], size) => ({
  ...box,
  width: clampToRange(box.width + dx, MIN_BOX_SIDE_PX, size.width - box.x),
  height: clampToRange(box.height + dy, MIN_BOX_SIDE_PX, size.height - box.y),
});

export class BoxEditor {
  #surface;
  #draft;
  #onDrawn;
  /** @type {Size} */
  #size = { width: 1, height: 1 };
  /** One for each field. They are reused, so that a drag keeps its target and the focus. @type {HTMLElement[]} */
  #outlines = [];

  /**
   * @param {HTMLElement} surface
   * @param {TemplateDraft} draft
   * @param {() => void} onDrawn
   */
  constructor(surface, draft, onDrawn) {
    this.#surface = surface;
    this.#draft = draft;
    this.#onDrawn = onDrawn;
    surface.onpointerdown = (event) => this.#startDrag(event);
    surface.onkeydown = (event) => this.#handleArrowKey(event);
  }

  /** @param {Preview} preview */
  showImage(preview) {
    this.#size = preview;
    findElement(this.#surface, "img", HTMLImageElement).src = preview.picture;
  }

  /** Make the next touch draw a box. Otherwise a finger scrolls the image. */
  armDrawing() {
    this.#surface.classList.add("drawing");
    this.#surface.scrollIntoView({ block: "nearest" });
  }

  /** Add a field in the middle of the image, for users of the keyboard. */
  addCenteredField() {
    const { width, height } = this.#size;
    const box = { x: 0, y: 0, width: Math.round(width / 8), height: Math.round(width / 24) };
    this.#draft.addField(moveBox(box, [(width - box.width) / 2, (height - box.height) / 2], this.#size));
    this.#outlines.at(-1)?.focus();
  }

  drawBoxes() {
    const { template, selectedIndex } = this.#draft;
    for (const outline of this.#outlines.splice(template.fields.length)) outline.remove();
    template.fields.forEach(({ name, box, cells = 1 }, index) => {
      this.#outlines[index] ??= this.#surface.appendChild(this.#createOutline(index));
      const outline = this.#outlines[index];
      Object.assign(outline, { ariaLabel: `Box of ${name}`, ariaPressed: String(index === selectedIndex) });
      outline.style.setProperty("--comb-cells", String(cells));
      findElement(outline, "span").textContent = name;
      positionOverBox(outline, box, this.#size);
    });
  }

  /** @param {number} index */
  #createOutline(index) {
    const selectField = () => this.#draft.selectField(index);
    const properties = { className: "field-box", onfocus: selectField, onclick: selectField };
    return createElement(
      "button",
      properties,
      createElement("span"),
      createElement("i", { className: "resize-handle" }),
    );
  }

  /** Return the pointer's position in image pixels, clamped to the image. @type {(event: PointerEvent) => Point} */
  #getPoint({ clientX, clientY }) {
    const { left, top, width } = this.#surface.getBoundingClientRect();
    const scale = this.#size.width / width;
    return [
      clampToRange(scale * (clientX - left), 0, this.#size.width),
      clampToRange(scale * (clientY - top), 0, this.#size.height),
    ];
  }

  /** @param {PointerEvent} startEvent */
  #startDrag(startEvent) {
    const [surface, draft] = [this.#surface, this.#draft];
    const target = /** @type {Element} */ (startEvent.target);
    const isArmed = surface.classList.contains("drawing");
    const fieldIndex = isArmed ? -1 : this.#outlines.findIndex((outline) => outline.contains(target));
    if (startEvent.button !== 0 || !startEvent.isPrimary) return;
    // A finger scrolls, except on the selected box.
    const isScroll =
      startEvent.pointerType === "touch" && !isArmed && (fieldIndex < 0 || fieldIndex !== draft.selectedIndex);
    if (isScroll) return;
    if (fieldIndex >= 0) draft.selectField(fieldIndex);
    const startPoint = this.#getPoint(startEvent);
    const startBox = draft.template.fields[fieldIndex]?.box;
    let hasMoved = false;
    surface.setPointerCapture(startEvent.pointerId);
    surface.onpointermove = (event) => {
      const distance = Math.hypot(event.clientX - startEvent.clientX, event.clientY - startEvent.clientY);
      if (!event.isPrimary || (!hasMoved && distance < MIN_DRAG_PX)) return;
      const point = this.#getPoint(event);
      const transformBox = target.matches(".resize-handle") ? resizeBox : moveBox;
      const box = startBox
        ? transformBox(startBox, [point[0] - startPoint[0], point[1] - startPoint[1]], this.#size)
        : resizeBox(getBoundingBox([startPoint, point]), [0, 0], this.#size);
      if (startBox || hasMoved) draft.updateField({ box }, startEvent);
      else draft.addField(box, startEvent);
      hasMoved = true;
    };
    surface.onlostpointercapture = (event) => {
      if (event.target !== surface) return;
      surface.onpointermove = surface.onlostpointercapture = null;
      if (startBox || !hasMoved) return;
      surface.classList.remove("drawing");
      this.#onDrawn();
    };
  }

  /** @param {KeyboardEvent} event */
  #handleArrowKey(event) {
    const box = this.#draft.selectedField?.box;
    if (!box || !(event.key in ARROW_DIRECTIONS)) return;
    event.preventDefault();
    const step = Math.ceil(KEY_STEP_FRACTION * this.#size.width);
    const [dx, dy] = ARROW_DIRECTIONS[event.key];
    const transformBox = event.shiftKey ? resizeBox : moveBox;
    this.#draft.updateField({ box: transformBox(box, [step * dx, step * dy], this.#size) }, "arrow keys");
  }
}
