// Intercepts `sendMessageToServer`, through which every protocol call from a test to its browser passes.
const { AsyncLocalStorage } = require('node:async_hooks');
const config = require('./config.cjs');
const { captureStack, popChainLink, trackLocatorChains } = require('./locator-chains.cjs');
const { getNetworkActivity, monitorNetwork } = require('./network-monitor.cjs');
const { collectCall, collectCookies, collectDocument, collectEnvironment, collectRequest, sendAndCollectInput } = require('./secrets.cjs');
const { prepareStep, recordActionTime } = require('./steps.cjs');
const { extendWaitTimeouts } = require('./timeouts.cjs');
const { emitEvent } = require('./transport.cjs');

/** Holds true while the probe itself uses the page. */
const probeContext = new AsyncLocalStorage();
const instrumentedObjects = new WeakSet();
/** @type {() => any} */
let getCurrentTestInfo = () => null;
/** @type {any} */
let latestTestInfo;

/** @type {<Result>(action: () => Result) => Result} */
const runUnobserved = (action) => probeContext.run(true, action);

/** @param {() => any} getTestInfo */
exports.setTestInfoSource = (getTestInfo) => {
  getCurrentTestInfo = getTestInfo;
};

/** @param {any} playwright */
exports.installHook = (playwright) => {
  const prototype = playwright?._connection && Object.getPrototypeOf(playwright._connection);
  const original = prototype?.sendMessageToServer;
  if (!original || instrumentedObjects.has(prototype)) return;
  instrumentedObjects.add(prototype);
  emitEvent('hook-installed', null);
  /** @type {(this: any, target: any, method: string, params: any, ...rest: any[]) => Promise<any>} */
  prototype.sendMessageToServer = function (target, method, params, ...rest) {
    const call = { target, method, params, rest };
    const sendCall = () => original.call(this, target, method, call.params, ...call.rest);
    if (probeContext.getStore()) return sendCall();
    return interceptCall(call, () => sendAndCollectInput(call, sendCall, runUnobserved));
  };
};

/**
 * @param {import('./steps.cjs').ProtocolCall} call
 * @param {() => Promise<any>} sendCall
 */
function interceptCall(call, sendCall) {
  const { target, method, params } = call;
  const currentTestInfo = getCurrentTestInfo();
  if (currentTestInfo?.testId && currentTestInfo !== latestTestInfo) {
    collectEnvironment();
    latestTestInfo = currentTestInfo;
  }
  collectCall(method, params);
  if (!latestTestInfo) return sendCall();
  const testInfo = latestTestInfo;

  if (target._type === 'Frame') {
    if (method === 'goto') recordActionTime(target.page());
    const selectorKeys = (method === 'dragAndDrop' ? ['source', 'target'] : ['selector']).filter((key) => params?.[key]);
    if (!selectorKeys.length || params.selector === ':root') return sendCall();
    const stackHolder = config.mode === 'record' ? undefined : captureStack();
    const selectorArguments = selectorKeys.map((key) => ({ key, stackHolder, lastLink: popChainLink(params[key]) }));
    return sendPreparedCall(sendCall, () => Promise.all(selectorArguments.map((argument) => prepareStep(testInfo, call, argument))));
  }
  if (method === 'close') return sendPreparedCall(sendCall, () => reportFinalState(testInfo, target).then(() => []));
  if (!/^(newContext|newPage|launchPersistentContext|connectOverCDP)/.test(method)) return sendCall();
  return sendCall().then(async (result) => {
    const context = (result.context ?? result.defaultContext)?._object ?? result.page?._object.context();
    if (context) await runUnobserved(() => instrumentContext(context));
    return result;
  });
}

/**
 * @param {() => Promise<any>} sendCall
 * @param {() => Promise<import('./steps.cjs').CompletionCallback[]>} prepareCall resolves to callbacks to run after the call
 */
async function sendPreparedCall(sendCall, prepareCall) {
  const completionCallbacks = await runUnobserved(prepareCall);
  const result = await sendCall();
  for (const callback of completionCallbacks) if (callback) await runUnobserved(callback);
  return result;
}

/** @param {any} context */
async function instrumentContext(context) {
  if (instrumentedObjects.has(context)) return;
  instrumentedObjects.add(context);
  context.on('request', collectRequest);
  if (config.mode === 'record') return;
  for (const instrumentPage of [trackLocatorChains, extendWaitTimeouts]) {
    context.pages().forEach(instrumentPage);
    context.on('page', instrumentPage);
  }
  await monitorNetwork(context);
  if (config.pausesOnMismatch || config.repeatCount > 1) await context.addInitScript({ content: `(${config.scripts.activity})();` });
}

/** @type {(target: any) => any[]} */
function listContexts(target) {
  if (target._type === 'Browser') return target.contexts();
  if (target._type === 'BrowserContext') return [target];
  return target._type === 'Page' ? [target.context()] : [];
}

/**
 * Reports the secret candidates and the network activity of `target`, which is about to close.
 * @type {(testInfo: any, target: any) => Promise<void>}
 */
async function reportFinalState(testInfo, target) {
  for (const context of listContexts(target)) {
    // A baseline holds only fingerprints, and each of those is taken together with its document's candidates.
    const frames = config.mode === 'record' ? [] : context.pages().map((/** @type {any} */ page) => page.mainFrame());
    collectEnvironment();
    await Promise.all([collectCookies(context), ...frames.map(collectDocument)]);
    const page = context.pages().at(-1);
    if (page && config.mode !== 'record') emitEvent('network-activity', { testId: testInfo.testId, activity: getNetworkActivity(page) });
  }
}
