// Saves a blob through the browser's downloads.

import { createElement } from "./dom.js";

/** Long enough for the browser to start reading the blob, also behind a "Save as" dialog. */
const OBJECT_URL_LIFETIME_MS = 60_000;

/** @type {(blob: Blob, fileName: string) => void} */
export function downloadBlob(blob, fileName) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}
