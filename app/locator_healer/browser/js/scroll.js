/**
 * Scrolls the element `ref` into view. With null, restores the scroll positions that the last call changed.
 * @param {number | null} ref
 */
(ref) => {
  const store = /** @type {any} */ (document);
  const key = Symbol.for('locator-healer.scrolled');
  if (ref === null) {
    for (const { element, left, top } of store[key] ?? []) element.scrollTo({ left, top, behavior: 'instant' });
    delete store[key];
    return;
  }
  const target = store[Symbol.for('locator-healer.refs')]?.elements[ref];
  const positions = [];
  for (let element = target; element; ) {
    positions.push({ element, left: element.scrollLeft, top: element.scrollTop });
    element = element.assignedSlot ?? element.parentElement ?? element.parentNode?.host;
  }
  store[key] = positions;
  target?.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  if (positions.some(({ element, top }) => element.scrollTop !== top)) {
    target.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' });
  }
};
