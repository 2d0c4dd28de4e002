// The card of one person: their photos, their name, and their erasure.

import { fetchApi, fetchJson, hasErrorCode } from "../common/api.js";
import { askQuestion, showNotice, withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, getElement, setChildren } from "../common/dom.js";
import { bindFilePicker } from "../common/file_input.js";
import { createRequestSequence } from "../common/request_sequence.js";
import { enrollPhotos } from "../faces/enrollment.js";
import { createFaceImage, DEMO_GALLERY, fetchPerson, galleryState, refreshGalleries } from "../faces/galleries.js";
import { getPersonPath, mergePeople, movePhoto, removePhoto } from "./person_actions.js";

const card = getElement("person");
const heading = getElement("person-name");
const nameInput = getElement("new-name", HTMLInputElement);
const startRequest = createRequestSequence();
/** Each action reads it once, before it awaits anything. @type {{ gallery: string, name: string } | null} */
let shownPerson = null;
/** The control that opened the card, which gets the focus back. @type {Element | null} */
let opener = null;

/** @type {(gallery: string, name: string) => Promise<void>} */
export async function openPerson(gallery, name) {
  if (!card.contains(document.activeElement)) opener = document.activeElement;
  await drawPerson(gallery, name);
  if (!shownPerson) return;
  // The card has its own history entry, so that Back closes it.
  if (!history.state?.isPersonOpen) history.pushState({ isPersonOpen: true }, "");
  nameInput.value = name;
  heading.focus({ preventScroll: true });
}

/** @type {(gallery: string, name: string) => Promise<void>} */
async function drawPerson(gallery, name) {
  const isLatest = startRequest();
  const person = await fetchPerson(gallery, name);
  if (!isLatest()) return;
  if (!person) return closePerson();
  const isEditable = gallery !== DEMO_GALLERY;
  const hadPhotoFocus = getElement("person-photos").contains(document.activeElement);
  const tiles = person.faces.map((faceId) =>
    createElement(
      "li",
      {},
      createFaceImage(gallery, faceId),
      isEditable && createButton("Move", () => openMoveDialog(gallery, name, faceId)),
      isEditable &&
        createButton(
          "Remove",
          withErrorNotice(() => removePhoto(gallery, name, faceId)),
        ),
    ),
  );
  shownPerson = { gallery, name };
  card.hidden = false;
  getElement("person-actions").hidden = !isEditable;
  heading.textContent = name;
  setChildren(getElement("person-photos"), ...tiles);
  if (hadPhotoFocus) heading.focus({ preventScroll: true });
}

function hideCard() {
  const hadFocus = card.contains(document.activeElement);
  startRequest();
  shownPerson = null;
  card.hidden = true;
  const focusTarget = opener instanceof HTMLElement && opener.isConnected ? opener : getElement("people-title");
  if (hadFocus) focusTarget.focus({ preventScroll: true });
}

function closePerson() {
  if (shownPerson && history.state?.isPersonOpen) history.back();
  hideCard();
}

/** @type {(gallery: string, name: string, faceId: number) => void} */
function openMoveDialog(gallery, name, faceId) {
  const dialog = getElement("move-dialog", HTMLDialogElement);
  const targetInput = getElement("move-name", HTMLInputElement);
  setChildren(getElement("move-figure"), createFaceImage(gallery, faceId));
  dialog.returnValue = targetInput.value = "";
  dialog.onclose = withErrorNotice(() => dialog.returnValue && movePhoto(gallery, faceId, targetInput.value, name));
  dialog.showModal();
}

async function renamePerson() {
  if (!shownPerson) return;
  const { gallery, name } = shownPerson;
  const requestedName = nameInput.value;
  let newName;
  try {
    newName = (await fetchJson(getPersonPath(gallery, name), { method: "PATCH", json: { name: requestedName } })).name;
    showNotice(`Renamed ${name} to ${newName}.`);
  } catch (error) {
    if (!hasErrorCode(error, "name_in_use")) throw error;
    newName = await mergePeople(gallery, [requestedName.trim().normalize(), name]);
  }
  if (newName) await openPerson(gallery, newName);
  await refreshGalleries();
}

/** @param {File[]} files */
export async function addPhotos(files) {
  if (!shownPerson) return showNotice("Open a person to add photos to them, or enroll someone new on the Faces tab.");
  await enrollPhotos(
    shownPerson.gallery,
    shownPerson.name,
    files.map((file) => ({ file })),
  );
  await refreshGalleries();
}

async function erasePerson() {
  if (!shownPerson) return;
  const { gallery, name } = shownPerson;
  const text = "This erases their name and all their photos, and cannot be undone.";
  if (!(await askQuestion({ title: `Erase ${name}?`, text, answers: { erase: "Erase them" } }))) return;
  await fetchApi(getPersonPath(gallery, name), { method: "DELETE" });
  showNotice(`Erased ${name}.`);
  opener = null;
  closePerson();
  await refreshGalleries();
}

function refreshPerson() {
  if (!shownPerson) return;
  const { gallery, name } = shownPerson;
  return gallery === galleryState.selectedName ? drawPerson(gallery, name) : closePerson();
}

bindFilePicker(getElement("person-files", HTMLInputElement), [getElement("add-photos")], addPhotos);
getElement("close-person").onclick = closePerson;
getElement("rename").onsubmit = withErrorNotice(renamePerson);
getElement("erase-person").onclick = withErrorNotice(erasePerson);
galleryState.addEventListener("change", () => withErrorNotice(refreshPerson)());
window.addEventListener("popstate", () => shownPerson && !history.state?.isPersonOpen && hideCard());
