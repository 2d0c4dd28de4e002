// Shows an uploaded image as the service decodes it, with labeled boxes on top.

import { postFile } from "./api.js";
import { createElement, positionOverBox } from "./dom.js";
import { createRequestSequence } from "./request_sequence.js";

/** A label is not placed between a box and an edge that is nearer than this fraction of the height. */
const EDGE_FRACTION = 0.1;

/**
 * @typedef {object} Annotation
 * @property {Box | null} box In pixels of the full-size image.
 * @property {string} label
 * @property {boolean} isRejected
 * @property {boolean} [isSelected]
 * @property {() => void} [onSelect]
 */

/** @type {(file: Blob) => Promise<Preview>} */
export const fetchPreview = (file) => postFile("preview", file);

export class ImageViewer {
  #startRequest = createRequestSequence();
  /** @type {Annotation[]} */
  #annotations = [];
  /**
   * The element that the boxes are positioned in, and its size in image pixels.
   * @type {{ element: HTMLElement, size: Size } | null}
   */
  #surface = null;

  /** @param {HTMLElement} element It may contain a canvas, which is the surface while no image is shown. */
  constructor(element) {
    this.element = element;
    this.clearImage();
  }

  clearImage() {
    this.#startRequest();
    this.element.querySelector(".picture")?.remove();
    const canvas = this.element.querySelector("canvas");
    this.#surface = canvas && { element: this.element, size: canvas };
    this.setAnnotations([]);
  }

  /** Resolve to the preview, or to null if the file cannot be shown. @param {File} file */
  async showFile(file) {
    this.clearImage();
    const isLatest = this.#startRequest();
    const hint = createElement("p", { className: "hint" }, "Loading…");
    const container = createElement("div", { className: "picture" }, hint);
    this.#surface = null;
    this.element.append(container);
    const preview = await fetchPreview(file).catch(() => null);
    if (!preview) {
      hint.textContent = `${file.name} cannot be shown.`;
    } else if (isLatest()) {
      container.style.setProperty("--aspect-ratio", String(preview.width / preview.height));
      container.replaceChildren(createElement("img", { src: preview.picture, alt: "Your image" }));
      this.#surface = { element: container, size: preview };
      this.setAnnotations(this.#annotations);
    }
    return preview;
  }

  /** @param {Annotation[]} annotations */
  setAnnotations(annotations) {
    const hadFocus = this.element.querySelector(".box:focus") !== null;
    this.#annotations = annotations;
    for (const outline of this.element.querySelectorAll(".box")) outline.remove();
    if (!this.#surface) return;
    const { element, size } = this.#surface;
    for (const { box, label, isRejected, isSelected = false, onSelect } of annotations) {
      if (!box) continue;
      const outline = onSelect
        ? createElement("button", { onclick: onSelect, ariaLabel: `Face ${label}`, ariaPressed: String(isSelected) })
        : createElement("div");
      outline.className = "box";
      outline.classList.toggle("rejected", isRejected);
      outline.classList.toggle("at-top", box.y < EDGE_FRACTION * size.height);
      outline.classList.toggle("at-bottom", box.y + box.height > (1 - EDGE_FRACTION) * size.height);
      outline.classList.toggle("at-right", box.x > size.width / 2);
      outline.append(createElement("span", {}, label));
      positionOverBox(outline, box, size);
      element.append(outline);
      if (hadFocus && isSelected) outline.focus();
    }
  }
}
