// Notices and modal questions.

import { createButton, createElement, getElement, setChildren } from "./dom.js";
import { getErrorMessage } from "./messages.js";

const NOTICE_TIMEOUT_MS = 12_000;
let noticeTimer = 0;

export function hideNotice() {
  getElement("notice").hidden = true;
}

/**
 * Show a notice. An error stays until it is dismissed or replaced.
 * @param {string} text
 * @param {{ isError?: boolean, onUndo?: () => unknown }} [options]
 */
export function showNotice(text, { isError = false, onUndo } = {}) {
  const notice = getElement("notice");
  const undoAction = withErrorNotice(() => {
    hideNotice();
    return onUndo?.();
  });
  setChildren(
    notice,
    createElement("span", {}, text),
    onUndo && createButton("Undo", undoAction),
    createButton("×", hideNotice, { ariaLabel: "Dismiss" }),
  );
  notice.className = isError ? "error" : "";
  notice.hidden = false;
  clearTimeout(noticeTimer);
  if (!isError) noticeTimer = setTimeout(hideNotice, NOTICE_TIMEOUT_MS);
}

/** @param {unknown} error */
export const showError = (error) => showNotice(getErrorMessage(error), { isError: true });

/** Wrap `action` as an event handler that reports errors and ignores re-entry. @param {() => unknown} action */
export function withErrorNotice(action) {
  let isRunning = false;
  /** @param {Event} [event] */
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (isRunning) return;
    isRunning = true;
    await Promise.try(action).catch(showError);
    isRunning = false;
  };
}

/**
 * Resolve to the key of the chosen answer, or to "" for Cancel, which has the focus. The key "erase" is shown in red.
 * @param {{ title: string, text: string, answers: Record<string, string>, figures?: HTMLElement[] }} question
 * @returns {Promise<string>}
 */
export function askQuestion({ title, text, answers, figures = [] }) {
  const dialog = getElement("question", HTMLDialogElement);
  const buttons = Object.entries(answers).map(([value, label]) =>
    createElement("button", { value, className: value === "erase" ? "danger" : "" }, label),
  );
  getElement("question-title").textContent = title;
  getElement("question-text").textContent = text;
  setChildren(getElement("question-figures"), ...figures);
  setChildren(getElement("question-answers"), ...buttons, createElement("button", { autofocus: true }, "Cancel"));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue);
  });
}
