// The card of one cluster of faces: the user leaves out wrong faces, types a name, and enrolls the rest.

import { withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, getElement } from "../common/dom.js";
import { formatCount } from "../common/messages.js";
import { enrollPhotos } from "./enrollment.js";
import { selectGallery } from "./galleries.js";

/**
 * A face with its photo and the user's choices, which are kept here so that they survive a new clustering.
 * @typedef {FaceEmbedding & { file: File, typedName?: string, isExcluded?: boolean, isEnrolled?: boolean }} GroupedFace
 */

/** @param {GroupedFace} face */
function createFaceToggle(face) {
  const toggleFace = () => {
    face.isExcluded = !face.isExcluded;
    button.ariaPressed = String(!face.isExcluded);
  };
  const properties = { title: face.file.name, ariaLabel: face.file.name, ariaPressed: String(!face.isExcluded) };
  const button = createButton(createElement("img", { src: face.crop, alt: "" }), toggleFace, properties);
  return button;
}

/** @param {GroupedFace[]} faces */
export function createGroupCard(faces) {
  const typedName = faces.find((face) => face.typedName)?.typedName ?? "";
  const nameInput = createElement("input", {
    required: true,
    placeholder: "Name",
    ariaLabel: "Name",
    value: typedName,
  });
  const controls = createElement("div", { className: "row" }, nameInput, createElement("button", {}, "Enroll"));
  const status = createElement("p", { role: "status" });
  const heading = createElement("h3", {}, formatCount(faces.length, "face"));
  const toggles = createElement("div", { className: "row group-faces" }, ...faces.map(createFaceToggle));
  const card = createElement("form", { className: "card" }, heading, toggles, controls, status);
  nameInput.oninput = () => {
    for (const face of faces) face.typedName = nameInput.value;
  };
  card.onsubmit = withErrorNotice(async () => {
    const gallery = getElement("grouping-gallery", HTMLInputElement).value;
    const name = nameInput.value;
    const includedFaces = faces.filter(({ isExcluded }) => !isExcluded);
    if (!includedFaces.length) throw new Error("Every face of this group is left out. Click one to include it.");
    const photos = includedFaces.map(({ file, box, position }) => ({ file, box, face: position }));
    const { storedCount, report } = await enrollPhotos(gallery, name, photos);
    status.textContent = report;
    if (!storedCount) return;
    for (const face of includedFaces) face.isEnrolled = true;
    heading.textContent = `Enrolled as ${name}`;
    controls.hidden = storedCount === includedFaces.length;
    await selectGallery(gallery);
  });
  return card;
}
