// The camera. It is released whenever it is not visible.

import { createElement } from "../common/dom.js";
import { encodeCanvas } from "../common/file_input.js";
import { createRequestSequence } from "../common/request_sequence.js";

const PREFERRED_WIDTH_PX = 1280;
/** Long enough between frames for a blink or motion blur to pass. */
const FRAME_INTERVAL_MS = 150;

/** By the name of getUserMedia's exception. @type {Record<string, string>} */
const CAMERA_ERRORS = {
  NotAllowedError: "The camera is blocked. Allow it in the browser's settings for this site, or choose a photo.",
  NotFoundError: "No camera was found. Connect one, or choose a photo.",
  NotReadableError: "The camera is in use by another program. Close that program, or choose a photo.",
};

/** @param {MediaStream | null} stream */
function releaseStream(stream) {
  for (const track of stream?.getTracks() ?? []) track.stop();
}

/** Fires "change" when it starts or stops. */
export class Camera extends EventTarget {
  #video;
  /** @type {MediaStream | null} */
  #stream = null;
  #startRequest = createRequestSequence();

  /** @param {HTMLVideoElement} video */
  constructor(video) {
    super();
    this.#video = video;
    document.addEventListener("visibilitychange", () => document.hidden && this.stopStream());
  }

  get isOn() {
    return this.#stream !== null;
  }

  async startStream() {
    if (!navigator.mediaDevices)
      throw new Error("Browsers allow the camera only on HTTPS or localhost. Choose a photo.");
    const isLatest = this.#startRequest();
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: { width: { ideal: PREFERRED_WIDTH_PX } } });
      if (!isLatest()) return releaseStream(stream);
      this.#stream = this.#video.srcObject = stream;
      stream.getVideoTracks()[0].onended = () => this.stopStream();
      await this.#video.play();
      this.#video.hidden = false;
      this.dispatchEvent(new Event("change"));
    } catch (error) {
      if (!isLatest()) return;
      this.stopStream();
      const message = error instanceof Error && CAMERA_ERRORS[error.name];
      throw new Error(message || "The camera could not be started. Choose a photo.", { cause: error });
    }
  }

  stopStream() {
    this.#startRequest();
    if (!this.#stream) return;
    releaseStream(this.#stream);
    this.#stream = this.#video.srcObject = null;
    this.#video.hidden = true;
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Capture `frameCount` JPEG frames and stop. There are none if it is stopped meanwhile.
   * @param {number} frameCount
   */
  async captureFrames(frameCount) {
    const stream = this.#stream;
    const canvas = createElement("canvas", { width: this.#video.videoWidth, height: this.#video.videoHeight });
    const frames = [];
    for (let index = 0; index < frameCount; index++) {
      if (index > 0) await new Promise((resolve) => setTimeout(resolve, FRAME_INTERVAL_MS));
      if (!stream || stream !== this.#stream) return [];
      canvas.getContext("2d")?.drawImage(this.#video, 0, 0);
      frames.push(encodeCanvas(canvas, `camera-${index + 1}.jpg`, "image/jpeg"));
    }
    this.stopStream();
    return Promise.all(frames);
  }
}
