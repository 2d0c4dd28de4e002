// Changes to a person that the person card and the audit share. Each asks first, and then refreshes the lists.

import { addQuery, fetchApi, fetchJson } from "../common/api.js";
import { askQuestion, showNotice } from "../common/dialogs.js";
import {
  createFaceImage,
  createFigure,
  createPersonFigure,
  getGalleryPath,
  refreshGalleries,
} from "../faces/galleries.js";

/**
 * The name is in the query, since clients rewrite names such as ".." in a path.
 * @type {(gallery: string, name: string) => string}
 */
export const getPersonPath = (gallery, name) => addQuery(`${getGalleryPath(gallery)}/people`, { name });

/** @type {(gallery: string, faceId: number) => string} */
const getFacePath = (gallery, faceId) => `${getGalleryPath(gallery)}/faces/${faceId}`;

/** @type {(gallery: string, name: string, faceId: number) => Promise<void>} */
export async function removePhoto(gallery, name, faceId) {
  const answer = await askQuestion({
    title: `Remove this photo of ${name}?`,
    text: "This cannot be undone. If it is their last, they are erased.",
    answers: { erase: "Remove it" },
    figures: [createFigure(name, createFaceImage(gallery, faceId))],
  });
  if (!answer) return;
  await fetchApi(getFacePath(gallery, faceId), { method: "DELETE" });
  showNotice("Removed the photo.");
  await refreshGalleries();
}

/** @type {(gallery: string, faceId: number, name: string, previousName: string) => Promise<void>} */
export async function movePhoto(gallery, faceId, name, previousName) {
  await fetchApi(getFacePath(gallery, faceId), { method: "PATCH", json: { name } });
  showNotice(`Moved the photo to ${name}.`, { onUndo: () => movePhoto(gallery, faceId, previousName, name) });
  await refreshGalleries();
}

/**
 * Show both people, and ask which name to keep. Resolve to that name, or to null if the user cancels.
 * @type {(gallery: string, names: [string, string]) => Promise<string | null>}
 */
export async function mergePeople(gallery, names) {
  const answer = await askQuestion({
    title: `Merge ${names[0]} and ${names[1]}?`,
    text: "One person gets all these photos. This cannot be undone.",
    answers: { first: `Merge as ${names[0]}`, second: `Merge as ${names[1]}` },
    figures: await Promise.all(names.map((name) => createPersonFigure(gallery, name))),
  });
  if (!answer) return null;
  const [keptName, removedName] = answer === "first" ? names : names.toReversed();
  const json = { name: keptName, merge: true };
  const person = await fetchJson(getPersonPath(gallery, removedName), { method: "PATCH", json });
  showNotice(`Merged ${removedName} into ${person.name}.`);
  return person.name;
}
