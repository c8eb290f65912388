/**
 * Describes every element of a document, open shadow roots included, in document order.
 * Returns one JSON string, because runners serialize large object graphs slowly.
 * @param {Document} document
 * @param {Describer} describer
 * @param {(elements: Element[]) => number[]} assignRefs refs.js
 * @param {(document: Document, controls: Element[]) => Set<Element>} findCovered covered.js
 * @param {number} maxElements
 */
(document, { describeElement, getParent }, assignRefs, findCovered, maxElements) => {
  const SKIPPED_TAGS = new Set(['head', 'script', 'style', 'noscript', 'template', 'link', 'meta']);
  /** @type {Element[]} */
  const elements = [];
  /** @type {Element[]} */
  const pending = document.documentElement ? [document.documentElement] : [];
  while (pending.length && elements.length < maxElements) {
    const element = /** @type {Element} */ (pending.pop());
    if (SKIPPED_TAGS.has(element.localName)) continue;
    elements.push(element);
    for (const container of [element, element.shadowRoot]) {
      for (let child = container?.lastElementChild; child; child = child.previousElementSibling) pending.push(child);
    }
  }
  const refs = new Map(assignRefs(elements).map((ref, index) => [elements[index], ref]));
  const descriptions = elements.map(describeElement);
  const controls = elements.filter((_, index) => descriptions[index].clickable && descriptions[index].visible !== false);
  const covered = findCovered(document, controls);
  elements.forEach((element, index) => {
    const parent = refs.get(/** @type {Element} */ (getParent(element)));
    Object.assign(descriptions[index], { ref: refs.get(element), parent, covered: covered.has(element) || undefined });
  });
  return JSON.stringify({ title: document.title, complete: !pending.length, elements: descriptions });
};
