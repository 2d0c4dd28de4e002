// Files from the file picker, the bundled samples and canvases.

import { fetchApi } from "./api.js";
import { showError, withErrorNotice } from "./dialogs.js";
import { createButton, createElement } from "./dom.js";

const JPEG_QUALITY = 0.92;

/** Files that are not on disk, so a shell command can use them only after a download. @type {WeakSet<File>} */
export const inMemoryFiles = new WeakSet();

/** @type {(content: Blob, name: string) => File} */
export function createInMemoryFile(content, name) {
  const file = new File([content], name, { type: content.type });
  inMemoryFiles.add(file);
  return file;
}

/** @type {(canvas: HTMLCanvasElement, name: string, mediaType: string) => Promise<File>} */
export const encodeCanvas = (canvas, name, mediaType) =>
  new Promise((resolve) => {
    canvas.toBlob((blob) => resolve(createInMemoryFile(blob ?? new Blob(), name)), mediaType, JPEG_QUALITY);
  });

/** The content security policy forbids fetch() of a data URL. @param {string} dataUrl */
export const decodeDataUrl = (dataUrl) =>
  new Blob([Uint8Array.from(atob(dataUrl.split(",")[1]), (character) => character.charCodeAt(0))]);

/** @type {(blob: Blob) => Promise<string>} */
export const encodeDataUrl = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

/** @type {(input: HTMLInputElement, buttons: HTMLElement[], onFiles: (files: File[]) => unknown) => void} */
export function bindFilePicker(input, buttons, onFiles) {
  for (const button of buttons) button.onclick = () => input.click();
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (files.length) Promise.try(onFiles, files).catch(showError);
  };
}

/** @param {string} name */
export const fetchSample = async (name) =>
  createInMemoryFile(await (await fetchApi(`samples/${name}`)).blob(), name.replace(/.*\//, ""));

/** @type {(name: string, description: string, onFile: (file: File) => unknown) => HTMLButtonElement} */
export function createSampleButton(name, description, onFile) {
  const loadSample = withErrorNotice(async () => {
    Promise.try(onFile, await fetchSample(name)).catch(showError);
  });
  const thumbnail = createElement("img", { src: `samples/${name}`, alt: description });
  return createButton(thumbnail, loadSample, { title: description });
}
