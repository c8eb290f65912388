// While the healer inspects a page, neither the test nor a pending `waitFor*` call may time out.
const { AsyncLocalStorage } = require('node:async_hooks');

const PAUSE_ALLOWANCE_MS = 600_000;
const WAIT_METHODS = ['waitForEvent', 'waitForRequest', 'waitForResponse', 'waitForNavigation', 'waitForURL'];

/** Holds true inside a call of one of WAIT_METHODS. */
const waitContext = new AsyncLocalStorage();
const patchedObjects = new WeakSet();
let startedPauseCount = 0;
let endedPauseCount = 0;

/**
 * Runs `action`, and extends the timeout of the running test, hook or fixture by its duration.
 * @template Result
 * @param {any} testInfo
 * @param {(testTimeoutMs: number) => Promise<Result>} action
 */
exports.suspendTestTimeout = async (testInfo, action) => {
  const timeoutManager = testInfo._timeoutManager;
  const slot = timeoutManager?._running?.slot ?? timeoutManager?._currentSlot?.() ?? testInfo;
  const testTimeoutMs = slot.timeout % PAUSE_ALLOWANCE_MS; // A concurrent pause may have added its allowance.
  const startTime = performance.now();
  if (slot.timeout) testInfo.setTimeout(slot.timeout + PAUSE_ALLOWANCE_MS);
  startedPauseCount++;
  try {
    return await action(testTimeoutMs);
  } finally {
    endedPauseCount++;
    if (slot.timeout) testInfo.setTimeout(Math.round(slot.timeout - PAUSE_ALLOWANCE_MS + performance.now() - startTime));
  }
};

/** @type {ProxyHandler<typeof setTimeout>} */
const setTimeoutHandler = {
  apply(original, self, [callback, ...rest]) {
    if (!waitContext.getStore()) return Reflect.apply(original, self, [callback, ...rest]);
    let pauseCountAtStart = endedPauseCount;
    const expireOrRestartTimer = (/** @type {unknown[]} */ ...args) => {
      if (startedPauseCount === pauseCountAtStart) return callback(...args);
      pauseCountAtStart = endedPauseCount;
      timer.refresh();
    };
    const timer = /** @type {NodeJS.Timeout} */ (Reflect.apply(original, self, [expireOrRestartTimer, ...rest]));
    return timer;
  },
};

/**
 * Restarts the timeout of a wait that overlapped a pause, such as `page.waitForEvent('download')` before a click.
 * @param {any} page
 */
exports.extendWaitTimeouts = (page) => {
  if (!patchedObjects.has(setTimeout)) {
    globalThis.setTimeout = new Proxy(setTimeout, setTimeoutHandler);
    patchedObjects.add(setTimeout);
  }
  for (const prototype of [page, page.context(), page.mainFrame()].map(Object.getPrototypeOf)) {
    if (patchedObjects.has(prototype)) continue;
    patchedObjects.add(prototype);
    for (const method of WAIT_METHODS.filter((name) => prototype[name])) {
      prototype[method] = new Proxy(prototype[method], {
        apply: (original, self, args) => waitContext.run(true, () => Reflect.apply(original, self, args)),
      });
    }
  }
};

/**
 * Settles like `promise`, or rejects after `timeoutMs`.
 * @type {(promise: Promise<any>, timeoutMs: number) => Promise<any>}
 */
exports.applyTimeout = (promise, timeoutMs) =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`The page did not respond within ${timeoutMs} ms.`)), timeoutMs);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
