// The list of galleries, the selected one, and requests for their people.

import { addQuery, createProtectedImage, fetchJson, isKeyError } from "../common/api.js";
import { showError } from "../common/dialogs.js";
import { createElement, findElement, getElement, setChildren } from "../common/dom.js";
import { createRequestSequence } from "../common/request_sequence.js";

export const DEMO_GALLERY = "demo";
const DEFAULT_GALLERY = "default";
/** The largest `limit` that the people route accepts. */
export const MAX_PAGE_SIZE = 1000;
const STORAGE_KEY = "gallery";
const MAX_FIGURE_FACE_COUNT = 3;

/** Fires "change" when another gallery is selected, or the selected one's people may have changed. */
export const galleryState = Object.assign(new EventTarget(), {
  summaries: /** @type {GallerySummary[]} */ ([]),
  selectedName: /** @type {string | null} */ (null),
});
const controls = [...document.querySelectorAll("label.gallery-control")];
/** Text boxes that name the gallery to enroll into. They follow the selection. */
const targetInputs = document.querySelectorAll("input.gallery-target");
const startRequest = createRequestSequence();

/** @param {string} gallery */
export const getGalleryPath = (gallery) => `galleries/${encodeURIComponent(gallery)}`;

/** @param {string | null} name */
export const findGallery = (name) => galleryState.summaries.find((summary) => summary.name === name);

/** @type {(gallery: string, faceId: number) => HTMLImageElement} */
export const createFaceImage = (gallery, faceId) =>
  createProtectedImage(`${getGalleryPath(gallery)}/faces/${faceId}/image`);

/** @type {(gallery: string, name: string) => Promise<Person | undefined>} */
export async function fetchPerson(gallery, name) {
  /** @type {{ people: Person[] }} */
  const { people } = await fetchJson(
    addQuery(`${getGalleryPath(gallery)}/people`, { search: name, limit: MAX_PAGE_SIZE }),
  );
  return people.find((person) => person.name === name);
}

/** @type {(caption: string, ...images: Element[]) => HTMLElement} */
export const createFigure = (caption, ...images) =>
  createElement("figure", {}, ...images, createElement("figcaption", {}, caption));

/**
 * Return a few of a person's enrolled faces, for a question.
 * @type {(gallery: string, name: string) => Promise<HTMLElement>}
 */
export async function createPersonFigure(gallery, name) {
  const faceIds = (await fetchPerson(gallery, name))?.faces.slice(0, MAX_FIGURE_FACE_COUNT) ?? [];
  return createFigure(name, ...faceIds.map((faceId) => createFaceImage(gallery, faceId)));
}

/** @param {string} name */
export function selectGallery(name) {
  sessionStorage.setItem(STORAGE_KEY, name);
  return refreshGalleries();
}

/** Without the full key the list is empty, and the service chooses the gallery of a prediction. */
export async function refreshGalleries() {
  const isLatest = startRequest();
  const response = await fetchJson("galleries", { canPrompt: false }).catch((error) =>
    isKeyError(error) ? { galleries: [] } : showError(error),
  );
  if (!response || !isLatest()) return;
  galleryState.summaries = response.galleries;
  const selectedName = [sessionStorage.getItem(STORAGE_KEY), DEFAULT_GALLERY, DEMO_GALLERY].find(findGallery) ?? null;
  if (selectedName && selectedName !== galleryState.selectedName && selectedName !== DEMO_GALLERY) {
    for (const input of targetInputs) Object.assign(input, { value: selectedName });
  }
  galleryState.selectedName = selectedName;
  getElement("enter-key").hidden = selectedName !== null;
  for (const control of controls) {
    const options = galleryState.summaries.map(({ name }) =>
      createElement("option", { value: name, selected: name === selectedName }, name),
    );
    setChildren(findElement(control, "select"), ...options);
    control.toggleAttribute("hidden", selectedName === null);
  }
  galleryState.dispatchEvent(new Event("change"));
}

for (const control of controls) {
  const select = findElement(control, "select", HTMLSelectElement);
  select.onchange = () => selectGallery(select.value);
}
