// Finds faces without a gallery, and tells the user when the server lacks the networks for that.

import { fetchJson, hasErrorCode, postFile } from "../common/api.js";

const DOWNLOAD_POLL_INTERVAL_MS = 2000;

/**
 * Return each face from left to right, the order in which enrollment counts them.
 * While the server downloads its networks, retry until `isNeeded` returns false.
 * @param {File} file
 * @param {() => boolean} isNeeded
 * @returns {Promise<FaceEmbedding[]>}
 */
export async function detectFaces(file, isNeeded) {
  while (isNeeded()) {
    try {
      return (await postFile("faces/embed", file)).faces;
    } catch (error) {
      if (!hasErrorCode(error, "weights_downloading")) throw error;
      await new Promise((resolve) => setTimeout(resolve, DOWNLOAD_POLL_INTERVAL_MS));
    }
  }
  return [];
}

/** Return what the user should know about the face networks, or "" if the server has them. */
export async function describeMissingNetworks() {
  const status = await fetchJson("status").catch(() => null);
  if (!status || status.photo_galleries) return "";
  const remedy = status.downloads_weights
    ? "It downloads them (11 MB) when the first photo needs them."
    : "It is set not to download them. Its administrator can get them with “nearkin weights pull”.";
  return `Ordinary photos need two face networks, which are not on the server. ${remedy}`;
}
