// DOM construction and lookup. Strings always become text nodes, never markup.

/** @typedef {Node | string | null | undefined | false} Child A falsy child is skipped. */

/** @param {Child[]} children */
const dropEmptyChildren = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * Return the first match of `selector` under `root`, and throw unless it is an instance of `type`.
 * @template {Element} [T=HTMLElement]
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} [type]
 */
export function findElement(root, selector, type) {
  const element = root.querySelector(selector);
  if (!(element instanceof (type ?? HTMLElement))) throw new TypeError(`${selector} is missing or has the wrong type.`);
  return /** @type {T} */ (element);
}

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 */
export const getElement = (id, type) => findElement(document, `#${id}`, type);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {Child[]} children
 */
export function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties).append(...dropEmptyChildren(children));
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...dropEmptyChildren(children));
  return element;
}

/** @type {(parent: Element, ...children: Child[]) => void} */
export const setChildren = (parent, ...children) => parent.replaceChildren(...dropEmptyChildren(children));

/**
 * @type {(label: Child, onclick: (event: Event) => unknown, properties?: Partial<HTMLButtonElement>) => HTMLButtonElement}
 */
export const createButton = (label, onclick, properties = {}) =>
  createElement("button", { type: "button", onclick, ...properties }, label);

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const createSection = (title, ...children) =>
  createElement("div", {}, createElement("h3", {}, title), ...children);

/**
 * Position `element` over `box`, in percent of an image of `size` pixels.
 * @param {HTMLElement} element
 * @param {Box} box
 * @param {Size} size
 */
export function positionOverBox(element, box, size) {
  element.style.left = `${(100 * box.x) / size.width}%`;
  element.style.top = `${(100 * box.y) / size.height}%`;
  element.style.width = `${(100 * box.width) / size.width}%`;
  element.style.height = `${(100 * box.height) / size.height}%`;
}

/**
 * Center `element` in `container` along each axis on which it is clipped. The window does not scroll.
 * @param {Element} container
 * @param {Element} element
 */
export function scrollWithin(container, element) {
  const outer = container.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.top + container.clientHeight) {
    container.scrollTop += inner.top - outer.top - (container.clientHeight - inner.height) / 2;
  }
  if (inner.left < outer.left || inner.right > outer.left + container.clientWidth) {
    container.scrollLeft += inner.left - outer.left - (container.clientWidth - inner.width) / 2;
  }
}
