// Records the call stack of each link of a locator. No log contains it, and it identifies the source to edit.

/** @typedef {{stack?: string}} StackHolder */
/** @typedef {{method: string, selector: string, stackHolder: StackHolder, parent?: ChainLink}} ChainLink */

const LOCATOR_FACTORY = /^(locator|getBy\w+|frameLocator|contentFrame|owner|filter|visible|describe|and|or|first|last|nth)$/;
const MAX_STACK_FRAMES = 30;

/** @type {WeakMap<object, ChainLink>} */
const linksByLocator = new WeakMap();
/**
 * A protocol call carries only the selector text. It came from the locator whose selector was read in the same tick.
 * @type {Map<string, ChainLink>}
 */
const recentLinksBySelector = new Map();
const patchedPrototypes = new WeakSet();
let isInsideFactory = false;

/** Captures the stack without formatting it. Formatting is the slow part, and happens only when `.stack` is read. */
function captureStack() {
  const originalLimit = Error.stackTraceLimit;
  Error.stackTraceLimit = MAX_STACK_FRAMES;
  const stackHolder = {};
  Error.captureStackTrace(stackHolder);
  Error.stackTraceLimit = originalLimit;
  return /** @type {StackHolder} */ (stackHolder);
}
exports.captureStack = captureStack;

/**
 * Removes and returns the last link of the locator that `selector` was just read from.
 * @param {string} selector
 */
exports.popChainLink = (selector) => {
  const link = recentLinksBySelector.get(selector);
  recentLinksBySelector.delete(selector);
  return link;
};

/** @param {any} page */
exports.trackLocatorChains = (page) => {
  patchFactories(page);
  patchFactories(page.mainFrame());
};

/** @param {object} instance */
function patchFactories(instance) {
  const prototype = Object.getPrototypeOf(instance);
  if (patchedPrototypes.has(prototype)) return;
  patchedPrototypes.add(prototype);
  for (const method of Object.getOwnPropertyNames(prototype).filter((name) => LOCATOR_FACTORY.test(name))) {
    prototype[method] = new Proxy(prototype[method], {
      apply(original, self, args) {
        if (isInsideFactory) return Reflect.apply(original, self, args);
        isInsideFactory = true;
        try {
          return registerLocator(Reflect.apply(original, self, args), method, linksByLocator.get(self));
        } finally {
          isInsideFactory = false;
        }
      },
    });
  }
  // Newer Playwright releases derive the text that they send from the selector.
  if (prototype.selectorForQuery) {
    prototype.selectorForQuery = new Proxy(prototype.selectorForQuery, {
      apply: (original, self, args) => recordSelectorRead(Reflect.apply(original, self, args), linksByLocator.get(self)),
    });
  }
}

/** @type {(locator: any, method: string, parent?: ChainLink) => any} */
function registerLocator(locator, method, parent) {
  const selector = locator._selector ?? `${locator._frameSelector} >> internal:control=enter-frame`;
  const link = { method, selector, stackHolder: captureStack(), parent };
  linksByLocator.set(locator, link);
  patchFactories(locator);
  if (locator._selector) {
    Object.defineProperty(locator, '_selector', { enumerable: true, get: () => recordSelectorRead(selector, link) });
  }
  return locator;
}

/** @type {(selector: any, link?: ChainLink) => string} */
function recordSelectorRead(selector, link) {
  if (isInsideFactory || !link) return selector;
  if (!recentLinksBySelector.size) setImmediate(() => recentLinksBySelector.clear());
  recentLinksBySelector.set(selector, link);
  return selector;
}
