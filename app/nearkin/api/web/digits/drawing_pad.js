// A canvas that is drawn on with a mouse, a pen or a finger.

import { encodeCanvas } from "../common/file_input.js";
import { createRequestSequence } from "../common/request_sequence.js";

const STROKE_WIDTH_PX = 12;
/** A tap is a decimal point. With a pen, a dot is wider than a stroke. */
const DOT_RADIUS_PX = 8;
/** The pause after a stroke before the drawing is submitted. */
const DEBOUNCE_MS = 250;
const INK_COLOR = "#111";

export class DrawingPad {
  #canvas;
  #context;
  #startRequest = createRequestSequence();
  /** @type {{ pointerId: number, lastPoint: Point, length: number } | null} */
  #stroke = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{ onStrokeStart: () => void, onDrawing: (file: File) => void }} handlers
   */
  constructor(canvas, { onStrokeStart, onDrawing }) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    Object.assign(this.#context, { lineWidth: STROKE_WIDTH_PX, lineCap: "round", strokeStyle: INK_COLOR });
    canvas.onpointerdown = (event) => {
      if (this.#stroke || event.button !== 0) return;
      this.#startRequest();
      canvas.setPointerCapture(event.pointerId);
      canvas.classList.add("has-ink");
      this.#stroke = { pointerId: event.pointerId, lastPoint: this.#getPoint(event), length: 0 };
      onStrokeStart();
    };
    canvas.onpointermove = (event) => this.#extendStroke(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (event.pointerId !== this.#stroke?.pointerId) return;
      if (this.#stroke.length < DOT_RADIUS_PX) this.#drawDot(this.#stroke.lastPoint);
      this.#stroke = null;
      const isLatest = this.#startRequest();
      setTimeout(async () => {
        const file = await encodeCanvas(canvas, "drawing.png", "image/png");
        if (isLatest()) onDrawing(file);
      }, DEBOUNCE_MS);
    };
    this.clearCanvas();
  }

  clearCanvas() {
    this.#startRequest();
    this.#context.fillStyle = "#fff";
    this.#context.fillRect(0, 0, this.#canvas.width, this.#canvas.height);
    this.#canvas.classList.remove("has-ink");
  }

  /** @type {(event: PointerEvent) => Point} */
  #getPoint({ offsetX, offsetY }) {
    const { width, height, clientWidth, clientHeight } = this.#canvas;
    return [(offsetX * width) / clientWidth, (offsetY * height) / clientHeight];
  }

  /** @param {PointerEvent} event */
  #extendStroke(event) {
    if (event.pointerId !== this.#stroke?.pointerId) return;
    const [startX, startY] = this.#stroke.lastPoint;
    const [x, y] = this.#getPoint(event);
    this.#context.beginPath();
    this.#context.moveTo(startX, startY);
    this.#context.lineTo(x, y);
    this.#context.stroke();
    this.#stroke.lastPoint = [x, y];
    this.#stroke.length += Math.hypot(x - startX, y - startY);
  }

  /** Browsers draw nothing for a line of zero length. @param {Point} center */
  #drawDot([x, y]) {
    this.#context.fillStyle = INK_COLOR;
    this.#context.beginPath();
    this.#context.arc(x, y, DOT_RADIUS_PX, 0, 2 * Math.PI);
    this.#context.fill();
  }
}
