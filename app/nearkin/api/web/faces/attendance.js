// The Attendance view: who of a gallery is in one or more group photos.

import { addQuery, buildForm, fetchApi, fetchJson } from "../common/api.js";
import { createCrop } from "../common/crops.js";
import { withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, createSection, getElement, setChildren } from "../common/dom.js";
import { downloadBlob } from "../common/download.js";
import { bindFilePicker } from "../common/file_input.js";
import { ImageViewer } from "../common/image_viewer.js";
import { formatCount, getErrorMessage } from "../common/messages.js";
import { createRequestSequence } from "../common/request_sequence.js";
import { createTile, createTileList } from "../common/result_views.js";
import { getFaceLabel } from "./face_views.js";
import { DEMO_GALLERY, galleryState } from "./galleries.js";

/** @typedef {{ file: File, viewer: ImageViewer, preview: Promise<Preview | null>, card: HTMLElement }} Photo */

const status = getElement("attendance-status");
const list = getElement("attendance-list");
const startRequest = createRequestSequence();
/** @type {Photo[]} */
let photos = [];

/** @param {string} format */
const getPath = (format) => addQuery("predict/attendance", { gallery: galleryState.selectedName, format });
const buildPhotoForm = () => buildForm(photos.map(({ file }) => file));

/** @type {(file: File) => Photo} */
function createPhoto(file) {
  const viewer = new ImageViewer(createElement("div", { className: "viewer face-viewer" }));
  const removeButton = createButton("Remove", () => setPhotos(photos.filter((photo) => photo.viewer !== viewer)));
  const caption = createElement(
    "div",
    { className: "row spread" },
    createElement("small", {}, file.name),
    removeButton,
  );
  const card = createElement("div", { className: "card" }, viewer.element, caption);
  return { file, viewer, card, preview: viewer.showFile(file) };
}

/** @param {File[]} files */
export const addAttendancePhotos = (files) => setPhotos([...photos, ...files.map(createPhoto)]);

/** @param {Photo[]} newPhotos */
function setPhotos(newPhotos) {
  photos = newPhotos;
  getElement("attendance-start").hidden = photos.length > 0;
  getElement("attendance-work").hidden = getElement("attendance-actions").hidden = photos.length === 0;
  setChildren(getElement("attendance-photos"), ...photos.map(({ card }) => card));
  return takeAttendance();
}

/** Remove the list, which is outdated, and disable its download. @type {(text: string, className: string) => void} */
function showStatus(text, className) {
  Object.assign(status, { textContent: text, className });
  setChildren(list);
  for (const format of ["csv", "xlsx"]) getElement(`attendance-${format}`, HTMLButtonElement).disabled = true;
}

async function takeAttendance() {
  const isLatest = startRequest();
  if (!photos.length) return showStatus("", "");
  if (galleryState.selectedName === DEMO_GALLERY) {
    return showStatus(
      "Attendance needs a gallery of your own. Enroll the group first, under “Group photos”.",
      "warning",
    );
  }
  showStatus("Looking…", "pending");
  try {
    const attendance = await fetchJson(getPath("json"), { form: buildPhotoForm() });
    const previews = await Promise.all(photos.map(({ preview }) => preview));
    if (isLatest()) showAttendance(attendance, previews);
  } catch (error) {
    if (isLatest()) showStatus(getErrorMessage(error), "error");
  }
}

/** @type {(attendance: Attendance, previews: (Preview | null)[]) => void} */
function showAttendance(attendance, previews) {
  /** @param {AttendanceRow} row */
  function createFaceTile({ name, reason, file_index, face, box }) {
    const preview = previews[file_index ?? 0];
    const label = getFaceLabel({ identity: name, reason });
    const location = photos.length > 1 ? `photo ${(file_index ?? 0) + 1}, #${face}` : `#${face}`;
    return createTile(preview && box && createCrop(preview, box, ""), label, createElement("small", {}, location));
  }
  const { present = [], absent = [], unidentified = [] } = Object.groupBy(attendance.rows, (row) => row.status);
  const absentItems = absent.map(({ name }) => createElement("li", {}, createElement("bdi", {}, name)));
  const faceCount = formatCount(unidentified.length, "unidentified face");
  const errors = attendance.photos.flatMap(({ error }, index) =>
    error ? `${photos[index].file.name} could not be read, so its people may be listed as absent.` : [],
  );
  showStatus(errors.join(" "), "error");
  setChildren(
    list,
    createElement("h2", {}, `${present.length} present, ${absent.length} absent, ${faceCount}`),
    absent.length > 0 && createSection("Absent", createElement("ul", { className: "name-list" }, ...absentItems)),
    unidentified.length > 0 && createSection("Unidentified", createTileList(unidentified.map(createFaceTile))),
    present.length > 0 && createSection("Present", createTileList(present.map(createFaceTile))),
  );
  attendance.photos.forEach(({ faces }, photoIndex) => {
    photos[photoIndex].viewer.setAnnotations(
      faces.map(({ box, identity }, index) => ({ box, label: String(index + 1), isRejected: identity === null })),
    );
  });
  for (const format of ["csv", "xlsx"]) getElement(`attendance-${format}`, HTMLButtonElement).disabled = false;
}

const pickerButtons = [getElement("attendance-choose"), getElement("attendance-add")];
bindFilePicker(getElement("attendance-files", HTMLInputElement), pickerButtons, addAttendancePhotos);
getElement("attendance-clear").onclick = () => setPhotos([]);
for (const format of ["csv", "xlsx"]) {
  getElement(`attendance-${format}`).onclick = withErrorNotice(async () => {
    const response = await fetchApi(getPath(format), { form: buildPhotoForm() });
    downloadBlob(await response.blob(), `attendance.${format}`);
  });
}
galleryState.addEventListener("change", () => getElement("attendance").hidden || takeAttendance());
