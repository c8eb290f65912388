/**
 * Returns a stable integer ref for each element, by which Python identifies it. Other page scripts share the registry.
 * @param {Element[]} elements
 */
(elements) =>
  elements.map((element) => {
    const document = /** @type {any} */ (element.ownerDocument);
    const registry = (document[Symbol.for('locator-healer.refs')] ??= { refs: new Map(), elements: [] });
    if (!registry.refs.has(element)) registry.refs.set(element, registry.elements.push(element) - 1);
    return registry.refs.get(element);
  });
