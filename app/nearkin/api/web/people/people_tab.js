// The People tab: lists and searches a gallery's people, and deletes the gallery.

import { addQuery, fetchApi, fetchJson } from "../common/api.js";
import { promptForKey } from "../common/api_key.js";
import { askQuestion, showError, showNotice, withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, getElement, setChildren } from "../common/dom.js";
import { formatCount } from "../common/messages.js";
import { createRequestSequence } from "../common/request_sequence.js";
import {
  createFaceImage,
  DEMO_GALLERY,
  findGallery,
  galleryState,
  getGalleryPath,
  MAX_PAGE_SIZE,
  refreshGalleries,
} from "../faces/galleries.js";
import "./audit.js";
import { openPerson } from "./person_card.js";

const INITIAL_VISIBLE_COUNT = 100;
const VISIBLE_COUNT_STEP = 400;
const FEATURE_DESCRIPTIONS = { photo: "Holds ordinary photos.", classic: "Holds cropped faces." };

const searchInput = getElement("search", HTMLInputElement);
const note = getElement("people-note");
const startRequest = createRequestSequence();
let visibleCount = INITIAL_VISIBLE_COUNT;
/** @type {string | null} */
let listedGallery = null;
/** The rows in the list, by their content. @type {Map<string, HTMLElement>} */
let rowsByKey = new Map();

/** @type {(gallery: string) => Promise<{ people: Person[], total: number }>} */
async function fetchPeople(gallery) {
  const people = [];
  let total = Number.POSITIVE_INFINITY;
  while (people.length < Math.min(visibleCount, total)) {
    const limit = Math.min(visibleCount - people.length, MAX_PAGE_SIZE);
    const query = { search: searchInput.value, offset: people.length, limit };
    const page = await fetchJson(addQuery(`${getGalleryPath(gallery)}/people`, query));
    people.push(...page.people);
    total = page.total;
  }
  return { people, total };
}

/** List as many people as before, so that the scroll position holds. */
async function refreshPeople() {
  const isLatest = startRequest();
  const gallery = findGallery(galleryState.selectedName);
  if (gallery?.name !== listedGallery) visibleCount = INITIAL_VISIBLE_COUNT;
  listedGallery = gallery?.name ?? null;
  getElement("audit").hidden = searchInput.hidden = !gallery;
  getElement("erase-gallery").hidden = !gallery || gallery.name === DEMO_GALLERY;
  getElement("gallery-features").textContent = gallery ? FEATURE_DESCRIPTIONS[gallery.features] : "";
  if (!gallery) {
    return setChildren(
      note,
      "Your people are behind the key. ",
      createButton("Enter the key", () => promptForKey()),
    );
  }
  const { people, total } = await fetchPeople(gallery.name);
  if (!isLatest()) return;
  getElement("people-title").textContent = `${formatCount(total, "person", "people")} in ${gallery.name}`;
  getElement("more-people").hidden = people.length >= total;
  setChildren(note, !total && (searchInput.value ? "Nobody has such a name." : "Enroll someone on the Faces tab."));
  setChildren(getElement("names"), ...people.map(({ name }) => createElement("option", { value: name })));
  drawRows(gallery.name, people);
}

/** @type {(gallery: string, person: Person) => HTMLElement} */
function createRow(gallery, { name, faces }) {
  const photoCount = createElement("small", {}, formatCount(faces.length, "photo"));
  const caption = createElement("span", {}, createElement("bdi", {}, name), photoCount);
  const onclick = withErrorNotice(() => openPerson(gallery, name));
  return createElement("li", {}, createElement("button", { onclick }, createFaceImage(gallery, faces[0]), caption));
}

/** An unchanged row is reused, with its image and the focus. @type {(gallery: string, people: Person[]) => void} */
function drawRows(gallery, people) {
  const list = getElement("people-list");
  const focusedElement = list.querySelector(":focus");
  rowsByKey = new Map(
    people.map((person) => {
      const key = JSON.stringify([gallery, person]);
      return [key, rowsByKey.get(key) ?? createRow(gallery, person)];
    }),
  );
  setChildren(list, ...rowsByKey.values());
  if (focusedElement instanceof HTMLElement) focusedElement.focus({ preventScroll: true });
}

async function eraseGallery() {
  const gallery = findGallery(galleryState.selectedName);
  if (!gallery) return;
  const { name, people } = gallery;
  const text = `This erases ${formatCount(people, "person", "people")} and cannot be undone.`;
  if (!(await askQuestion({ title: `Delete the gallery ${name}?`, text, answers: { erase: "Delete it" } }))) return;
  await fetchApi(addQuery(getGalleryPath(name), { confirm: name }), { method: "DELETE" });
  showNotice(`Deleted the gallery ${name}.`);
  await refreshGalleries();
  getElement("people-title").focus();
}

/** @param {number} count */
function showPeople(count) {
  visibleCount = count;
  refreshPeople().catch(showError);
}

searchInput.oninput = () => showPeople(INITIAL_VISIBLE_COUNT);
getElement("more-people").onclick = () => showPeople(visibleCount + VISIBLE_COUNT_STEP);
getElement("erase-gallery").onclick = withErrorNotice(eraseGallery);
galleryState.addEventListener("change", () => getElement("people").hidden || showPeople(visibleCount));
