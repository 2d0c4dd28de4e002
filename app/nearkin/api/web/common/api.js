// HTTP client for the service.

import { buildKeyHeaders, getApiKey, promptForKey } from "./api_key.js";
import { createElement } from "./dom.js";
import { describeProblem } from "./messages.js";

const KEY_ERROR_CODES = ["key_required", "wrong_key", "predict_only_key"];

/** An error response, or a network failure (`status` 0). `message` is written for the page's user. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {Problem} problem
   */
  constructor(status, problem) {
    super(describeProblem(status, problem));
    this.status = status;
    this.problem = problem;
  }

  /** Whether the same request may succeed later. */
  get isTransient() {
    return [0, 401, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/**
 * @param {unknown} error
 * @param {string[]} codes
 * @returns {error is ApiError}
 */
export const hasErrorCode = (error, ...codes) => error instanceof ApiError && codes.includes(error.problem.code ?? "");

/** @param {unknown} error */
export const isKeyError = (error) => hasErrorCode(error, ...KEY_ERROR_CODES);

/**
 * @typedef {object} RequestOptions
 * @property {string} [method] POST if there is a body, else GET.
 * @property {FormData} [form]
 * @property {unknown} [json]
 * @property {boolean} [canPrompt] Whether a missing key opens the key dialog. True by default.
 */

/**
 * Return a successful response, or throw an ApiError.
 * @param {string} path
 * @param {RequestOptions} [options]
 * @returns {Promise<Response>}
 */
export async function fetchApi(path, options = {}) {
  const { form, json, canPrompt = true } = options;
  const body = json ? new Blob([JSON.stringify(json)], { type: "application/json" }) : form;
  const method = options.method ?? (body ? "POST" : "GET");
  const response = await fetch(path, { method, body, headers: buildKeyHeaders(getApiKey()) }).catch(() => {
    throw new ApiError(0, {});
  });
  if (response.ok) return response;
  const error = new ApiError(response.status, await response.json().catch(() => ({})));
  const acceptsPredictKey = /^(predict\/faces|faces\/cluster)/.test(path);
  if (canPrompt && isKeyError(error) && (await promptForKey({ acceptsPredictKey }))) return fetchApi(path, options);
  throw error;
}

/** @type {(path: string, options?: RequestOptions) => Promise<any>} */
export const fetchJson = async (path, options) => (await fetchApi(path, options)).json();

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/** Append the parameters that have a value; 0 is a value. @type {(path: string, parameters: Query) => string} */
export function addQuery(path, parameters) {
  const entries = Object.entries(parameters).filter(([, value]) => value || value === 0);
  const query = new URLSearchParams(entries.map(([name, value]) => [name, String(value)]));
  return query.size ? `${path}?${query}` : path;
}

/** @type {(files: Blob[], fields?: Record<string, string | Blob>) => FormData} */
export function buildForm(files, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const file of files) form.append("file", file);
  return form;
}

/** @type {(path: string, file: Blob, fields?: Record<string, string | Blob>) => Promise<any>} */
export const postFile = (path, file, fields) => fetchJson(path, { form: buildForm([file], fields) });

/** Return an <img> for a route that may need the key, which `src` cannot send. @param {string} path */
export function createProtectedImage(path) {
  const image = createElement("img", { alt: "" });
  image.onload = () => URL.revokeObjectURL(image.src);
  fetchApi(path, { canPrompt: false })
    .then(async (response) => {
      image.src = URL.createObjectURL(await response.blob());
    })
    .catch(() => {
      image.alt = "hidden";
    });
  return image;
}
