/**
 * Describes the first of the elements, its ancestors and similar elements, as one JSON string.
 * @param {Element[]} elements The matches of a locator; at least one.
 * @param {Describer} describer
 */
(elements, { describeElement, summarizeElement, getParent, getLabel, sanitizeUrl, CONTROLS }) => {
  const MAX_NEIGHBORS = 8;
  const MAX_SIMILAR_ELEMENTS = 12;
  const MAX_CANDIDATES = 400;
  const DIALOGS = 'dialog, [role=dialog], [role=alertdialog]';
  const target = elements[0];
  const closestControl = target.closest(CONTROLS);
  // A whole panel may be focusable.
  const control = closestControl && (closestControl === target || !closestControl.querySelector(CONTROLS)) ? closestControl : null;
  const root = /** @type {ParentNode} */ (target.getRootNode());

  /** A cheap approximation of the accessible name, to find same-name elements. @param {Element} element */
  const getCaption = (element) => {
    const visibleText = element.matches('input, select, textarea') ? getLabel(element) : element.textContent?.slice(0, 80).trim();
    const attributeText = ['aria-label', 'title', 'placeholder'].map((name) => element.getAttribute(name)).find(Boolean);
    return (visibleText || attributeText || '').toLowerCase();
  };
  /** @param {Element} element */
  const getWords = (element) => {
    const keys = ['id', 'name', 'data-testid'].map((name) => element.getAttribute(name) ?? '').join(' ');
    return new Set(`${getCaption(element)} ${keys.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase()}`.match(/\p{L}{3,5}/gu));
  };

  const tagSelector = target.localName.replace(/[^\w-]/g, '\\$&');
  const candidates = [...root.querySelectorAll(control ? CONTROLS : tagSelector)];
  const targetIndex = candidates.indexOf(control ?? target);
  const nearestFirst = candidates
    .slice(Math.max(0, targetIndex - MAX_CANDIDATES / 2), targetIndex + MAX_CANDIDATES / 2)
    .map((element, index) => ({ element, distance: Math.abs(index - Math.min(targetIndex, MAX_CANDIDATES / 2)) }))
    .sort((a, b) => a.distance - b.distance)
    .map(({ element }) => element)
    .filter((element) => element.localName !== 'option' || target.localName === 'option')
    .filter((element) => !element.contains(target) && !target.contains(element));
  const neighbors = nearestFirst.filter((element) => element.checkVisibility()).slice(0, MAX_NEIGHBORS);

  const [caption, words, dialog] = [getCaption(control ?? target), [...getWords(control ?? target)], target.closest(DIALOGS)];
  const others = nearestFirst.filter((element) => !neighbors.includes(element)).map((element) => ({ element, words: getWords(element) }));
  const rarity = words.map((word) => 1 / others.filter((other) => other.words.has(word)).length);
  const similarElements = others
    .map(({ element, words: otherWords }) => {
      // A hidden same-name element counts, since it may be the visible one in a later run.
      if (caption && getCaption(element) === caption) return { element, similarity: 10 };
      const overlap = words.reduce((sum, word, index) => sum + (otherWords.has(word) ? rarity[index] : 0), 0);
      return { element, similarity: (overlap + (dialog?.contains(element) ? 0.3 : 0)) * Number(element.checkVisibility()) };
    })
    .filter(({ similarity }) => similarity > 0.05)
    .sort((a, b) => b.similarity - a.similarity)
    .slice(0, MAX_SIMILAR_ELEMENTS)
    .map(({ element }) => element);

  const ancestors = [];
  for (let parent = getParent(target); parent; parent = getParent(parent)) {
    ancestors.push(parent === control ? describeElement(parent) : summarizeElement(parent));
  }
  const { pathname } = target.ownerDocument.location;
  return JSON.stringify({
    element: describeElement(target),
    ancestors,
    look_alikes: [...neighbors, ...similarElements].map(describeElement),
    count: elements.length,
    path: pathname.startsWith('/') ? sanitizeUrl(pathname) : '',
  });
};
