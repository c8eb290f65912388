/**
 * Rebuilds a trace's snapshot in this document, node by node: an HTML parser would re-nest what scripts had built.
 * Typed values are omitted. Returns the target elements of the call, and the frame elements that are still empty.
 * @param {{ nodes: string, call: string, frameUrls: Record<string, string> }} snapshot
 */
async ({ nodes, call, frameUrls }) => {
  const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
  const LOAD_TIMEOUT_MS = 10000;
  /** @type {(Node | null)[]} */
  const createdNodes = [];
  /** @type {Element[]} */
  const targets = [];
  /** @type {Record<string, Element>} */
  const frames = {};
  /** @type {Promise<unknown>[]} */
  const loads = [];
  /** @type {(() => void)[]} */
  const afterAttachCallbacks = [];

  /** @param {() => void} action */
  const runIgnoringErrors = (action) => {
    try {
      action();
    } catch {
      // The recorded page had a name or a state that this browser rejects.
    }
  };

  /** @param {Element} element */
  const trackLoad = (element) =>
    loads.push(new Promise((resolve) => ['load', 'error'].forEach((type) => element.addEventListener(type, resolve))));

  /** @type {Record<string, (element: any, value: string) => void>} */
  const stateSetters = {
    __playwright_target__: (element, value) => (value === '' || value === call) && targets.push(element),
    __playwright_checked_: (element, value) => (element.checked = value === 'true'),
    __playwright_selected_: (element, value) => (element.selected = value === 'true'),
    __playwright_scroll_top_: (element, value) => (element.scrollTop = Number(value)),
    __playwright_scroll_left_: (element, value) => (element.scrollLeft = Number(value)),
    __playwright_popover_open_: (element) => element.showPopover(),
    __playwright_dialog_open_: (element, value) => (value === 'modal' ? element.showModal() : element.show()),
    __playwright_custom_elements__: (_, names) =>
      names.split(',').forEach((name) => runIgnoringErrors(() => customElements.define(name, class extends HTMLElement {}))),
  };

  /** HTML's tags are recorded in uppercase, and SVG's and MathML's as they are written. */
  const getNamespace = (/** @type {string} */ tag, /** @type {any} */ parent) => {
    if (tag === 'svg') return 'http://www.w3.org/2000/svg';
    if (tag === 'math') return 'http://www.w3.org/1998/Math/MathML';
    return tag === tag.toUpperCase() ? HTML_NAMESPACE : (parent.namespaceURI ?? HTML_NAMESPACE);
  };

  /**
   * @param {any} parent
   * @param {string} tag
   * @param {Record<string, string>} attributes
   * @returns {Node | null}
   */
  const addElement = (parent, tag, attributes) => {
    const name = tag.toLowerCase();
    if ('__playwright_shadow_root_' in attributes) return parent.attachShadow({ mode: 'open' });
    if ('__playwright_style_sheet_' in attributes) {
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(attributes.__playwright_style_sheet_);
      (parent instanceof ShadowRoot ? parent : document).adoptedStyleSheets.push(sheet);
      return null;
    }
    const isStyleSheet = name === 'link' && attributes.rel?.toLowerCase() === 'stylesheet';
    if (name === 'script' || (name === 'link' && !isStyleSheet) || 'http-equiv' in attributes) return null;

    const namespace = getNamespace(tag, parent);
    const element = namespace === HTML_NAMESPACE ? document.createElement(name) : document.createElementNS(namespace, tag);
    const isFrame = name === 'iframe' || name === 'frame';
    for (const [key, value] of Object.entries(attributes)) {
      if (Object.hasOwn(stateSetters, key)) afterAttachCallbacks.push(() => stateSetters[key](element, value));
      else if (!key.startsWith('__playwright') && !(isFrame && ['src', 'srcdoc', 'loading'].includes(key)))
        runIgnoringErrors(() => element.setAttribute(key, value));
    }
    const frame = isFrame && attributes.src?.replace('/snapshot/', '');
    if (frame) frames[frame] = element;
    if (frame && frameUrls[frame]) element.setAttribute('src', frameUrls[frame]);
    if ((frame && frameUrls[frame]) || (isStyleSheet && attributes.href && !('disabled' in attributes)))
      trackLoad(element);
    return parent.appendChild(element);
  };

  const root = document.createDocumentFragment();
  for (const [parentIndex, tagOrText, attributes] of JSON.parse(nodes)) {
    const parent = parentIndex < 0 ? root : createdNodes[parentIndex];
    const index = createdNodes.push(null) - 1;
    if (parent && attributes) runIgnoringErrors(() => (createdNodes[index] = addElement(parent, tagOrText, attributes)));
    else if (parent) parent.appendChild(document.createTextNode(tagOrText));
  }
  if (root.firstElementChild) document.documentElement.replaceWith(root.firstElementChild);

  await Promise.race([Promise.all(loads), new Promise((resolve) => setTimeout(resolve, LOAD_TIMEOUT_MS))]);
  afterAttachCallbacks.forEach(runIgnoringErrors);
  // Entrance animations had ended in the recorded page; here they would start again from invisible.
  document.getAnimations().forEach((animation) => runIgnoringErrors(() => animation.finish()));
  return { targets, frames };
};
