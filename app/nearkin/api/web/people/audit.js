// The audit of a gallery: duplicate people, misfiled photos and poor photos.

import { fetchJson } from "../common/api.js";
import { withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, getElement, setChildren } from "../common/dom.js";
import { formatCount } from "../common/messages.js";
import { createFaceImage, galleryState, getGalleryPath, refreshGalleries } from "../faces/galleries.js";
import { mergePeople, movePhoto, removePhoto } from "./person_actions.js";
import { openPerson } from "./person_card.js";

/** @import { Child } from "../common/dom.js" */

const card = getElement("findings");
/** @type {string | null} */
let auditedGallery = null;

/** The action's row disappears, so the card takes the focus. @type {(label: string, action: () => unknown) => Child} */
function createActionButton(label, action) {
  const runAction = withErrorNotice(async () => {
    await action();
    card.focus({ preventScroll: true });
  });
  return createButton(label, runAction);
}

/** @type {(gallery: string, faceIds: number[], text: string, names: string[], ...actions: Child[]) => HTMLElement} */
const createFinding = (gallery, faceIds, text, names, ...actions) =>
  createElement(
    "li",
    { className: "row" },
    ...faceIds.map((faceId) => createFaceImage(gallery, faceId)),
    createElement("span", {}, text),
    ...names.map((name) =>
      createButton(
        `Open ${name}`,
        withErrorNotice(() => openPerson(gallery, name)),
      ),
    ),
    ...actions,
  );

/** @type {(gallery: string, audit: Audit) => HTMLElement[]} */
function createFindings(gallery, { doubles, misfiled, poor }) {
  /** @type {(name: string, faceId: number) => Child} */
  const createRemoveButton = (name, faceId) =>
    createActionButton("Remove the photo", () => removePhoto(gallery, name, faceId));
  const duplicateRows = doubles.map(({ names, faces }) => {
    const mergeButton = createActionButton("Merge them", () => mergePeople(gallery, names).then(refreshGalleries));
    const firstFaceIds = faces.map(([faceId]) => faceId);
    return createFinding(gallery, firstFaceIds, `${names.join(" and ")} look like one person.`, names, mergeButton);
  });
  const misfiledRows = misfiled.map(({ face, name, looks_like: otherName }) => {
    const text = `This photo of ${name} ${otherName ? `looks like ${otherName}` : "is unlike their others"}.`;
    const moveButton =
      otherName && createActionButton(`Move it to ${otherName}`, () => movePhoto(gallery, face, otherName, name));
    return createFinding(gallery, [face], text, [name], moveButton, createRemoveButton(name, face));
  });
  const poorRows = poor.map(({ face, name }) =>
    createFinding(gallery, [face], `This photo of ${name} is too poor to use.`, [name], createRemoveButton(name, face)),
  );
  return [...duplicateRows, ...misfiledRows, ...poorRows];
}

function closeAudit() {
  card.hidden = true;
  getElement("audit").focus();
}

async function runAudit() {
  const gallery = galleryState.selectedName;
  if (!gallery) return;
  if (card.hidden) setChildren(card, createElement("p", { className: "pending" }, "Checking…"));
  card.hidden = false;
  auditedGallery = gallery;
  const audit = await fetchJson(`${getGalleryPath(gallery)}/audit`).catch((error) => {
    card.hidden = true;
    throw error;
  });
  if (gallery !== galleryState.selectedName) return;
  const rows = createFindings(gallery, audit);
  const title = rows.length ? formatCount(rows.length, "finding") : "No duplicates, misfiled photos or poor photos";
  setChildren(
    card,
    createElement(
      "div",
      { className: "row spread" },
      createElement("h2", {}, title),
      createButton("Close", closeAudit),
    ),
    createElement("ul", { className: "stack" }, ...rows),
  );
}

getElement("audit").onclick = withErrorNotice(runAudit);
galleryState.addEventListener("change", () => {
  if (auditedGallery !== galleryState.selectedName) card.hidden = true;
  if (card.checkVisibility()) withErrorNotice(runAudit)();
});
