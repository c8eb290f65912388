/**
 * Returns the `controls` that are under a fixed overlay that fills the viewport, such as a dialog's backdrop.
 * Smaller overlays do not count, because a runner scrolls its target out from under them.
 * @param {Document} document
 * @param {Element[]} controls
 */
(document, controls) => {
  const window = /** @type {Window} */ (document.defaultView);
  const { innerWidth: width, innerHeight: height } = window;

  /** @type {(element: Element | null, test: (element: Element) => boolean) => Element | null} */
  const findClosest = (element, predicate) => (!element || predicate(element) ? element : findClosest(element.parentElement, predicate));
  const getCssPosition = (/** @type {Element} */ element) => window.getComputedStyle(element).position;
  const isOverlay = (/** @type {Element} */ element) => {
    const box = element.getBoundingClientRect();
    return box.width * box.height >= 0.9 * width * height && getCssPosition(element) === 'fixed';
  };

  const overlay = findClosest(document.elementFromPoint(2, height / 2), isOverlay) ?? findClosest(document.elementFromPoint(width / 2, 2), isOverlay);
  /** @type {Set<Element>} */
  const covered = new Set();
  if (!overlay) return covered;
  const undetermined = [];
  for (const control of controls.filter((control) => control.getRootNode() === document && !overlay.contains(control))) {
    const box = control.getBoundingClientRect();
    const hitElement = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    if (overlay.contains(hitElement)) covered.add(control);
    else if (!control.contains(hitElement)) undetermined.push(control);
  }
  // An overlay that covers no control in the viewport is a background. A positioned control may be in a dialog above it.
  for (const control of covered.size ? undetermined : []) {
    if (!findClosest(control, (element) => /fixed|absolute/.test(getCssPosition(element)))) covered.add(control);
  }
  return covered;
};
