// The API key, which is kept for this browser tab only. A key is verified before it replaces the stored one.

import { showNotice } from "./dialogs.js";
import { getElement } from "./dom.js";

const STORAGE_KEY = "key";
const MESSAGES = {
  predictOnly: "This key can only identify faces. To see or change galleries and taught digits, enter the full key.",
  wrong: "That is not this server's key.",
  unverified: "The server did not answer, so the key could not be checked.",
};

/** Fires "change" when a key has been stored. */
export const keyEvents = new EventTarget();
/** @type {Promise<boolean> | null} */
let pendingPrompt = null;

export const getApiKey = () => sessionStorage.getItem(STORAGE_KEY);

/** Header values are byte strings, so send the key as UTF-8. @type {(key: string | null) => [string, string][]} */
export const buildKeyHeaders = (key) =>
  key ? [["X-API-Key", String.fromCharCode(...new TextEncoder().encode(key))]] : [];

/** @param {string} key */
function storeKey(key) {
  sessionStorage.setItem(STORAGE_KEY, key);
  keyEvents.dispatchEvent(new Event("change"));
}

/** @type {(key: string | null) => Promise<"full" | keyof typeof MESSAGES>} */
async function getAccessLevel(key) {
  const response = await fetch("galleries", { headers: buildKeyHeaders(key) }).catch(() => null);
  if (response?.ok) return "full";
  if (response?.status === 403) return "predictOnly";
  return response?.status === 401 ? "wrong" : "unverified";
}

/** Store the key of a `#key=` link, unless it is wrong or gives less access than the stored one. @param {string} key */
export async function applyLinkKey(key) {
  // With no key to lose, it is used at once, so that the first requests carry it.
  if (!getApiKey()) storeKey(key);
  const accessLevel = await getAccessLevel(key);
  if (accessLevel === "wrong") return showNotice("The key in this link is not this server's key.", { isError: true });
  if (key !== getApiKey() && (accessLevel === "full" || (await getAccessLevel(getApiKey())) === "wrong")) storeKey(key);
}

/** Open the key dialog, which stays open until a key is sufficient. Resolve to false if the user cancels. */
export function promptForKey({ acceptsPredictKey = false } = {}) {
  pendingPrompt ??= new Promise((resolve) => {
    const dialog = getElement("key-dialog", HTMLDialogElement);
    const input = getElement("key", HTMLInputElement);
    const errorText = getElement("key-error");
    const storedKey = getApiKey();
    dialog.returnValue = input.value = errorText.textContent = "";
    getElement("key-cancel").onclick = () => dialog.close();
    getElement("key-form").onsubmit = async (event) => {
      event.preventDefault();
      const key = input.value.trim();
      const accessLevel = await getAccessLevel(key);
      if (accessLevel === "full" || (accessLevel === "predictOnly" && acceptsPredictKey)) {
        storeKey(key);
        return dialog.close("stored");
      }
      errorText.textContent = MESSAGES[accessLevel];
      input.select();
    };
    dialog.onclose = () => {
      pendingPrompt = null;
      resolve(dialog.returnValue === "stored");
    };
    dialog.showModal();
    if (!storedKey) return;
    getAccessLevel(storedKey).then((accessLevel) => {
      if (accessLevel !== "full") errorText.textContent ||= MESSAGES[accessLevel];
    });
  });
  return pendingPrompt;
}
