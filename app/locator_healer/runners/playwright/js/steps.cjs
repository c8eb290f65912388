// Runs before each step that uses a locator: reports it, and pauses it for the healer if the configuration says so.
const config = require('./config.cjs');
const { visitedOrigins } = require('./network-monitor.cjs');
const { createPageCommands } = require('./page-commands.cjs');
const { recordFingerprint } = require('./recording.cjs');
const { collectCookies, collectDocument, takeUnsentCandidates } = require('./secrets.cjs');
const { applyTimeout, suspendTestTimeout } = require('./timeouts.cjs');
const { emitEvent, sendRequest } = require('./transport.cjs');

/**
 * @typedef {import('./locator-chains.cjs').StackHolder} StackHolder
 * @typedef {{target: any, method: string, params: any, rest: any[]}} ProtocolCall
 * @typedef {{key: string, stackHolder?: StackHolder, lastLink?: import('./locator-chains.cjs').ChainLink}} SelectorArgument
 * @typedef {(() => Promise<unknown>) | undefined} CompletionCallback runs after the step has succeeded
 * @typedef {Probe.StepReference<Probe.PlaywrightStep>} Usage
 * @typedef {{steps: Probe.PlaywrightStep[], isObservedBySelector: Map<string, boolean>}} TestState
 */

const COUNT_TIMEOUT_MS = 1000;
/** The protocol methods that usually make the application send a request or navigate. */
const TRIGGERING_METHOD = /^(click|dblclick|tap|press|check|uncheck|selectOption|dragAndDrop|dispatchEvent)$/;

/** @type {WeakMap<object, number>} */
const lastActionTimesByPage = new WeakMap();
/** @type {WeakMap<object, TestState>} */
const statesByTest = new WeakMap();
let isOriginChecked = false;

/**
 * Records that the test starts an action or a navigation on `page`.
 * @param {object} page
 */
const recordActionTime = (page) => lastActionTimesByPage.set(page, performance.now());
exports.recordActionTime = recordActionTime;

/**
 * @param {any} testInfo
 * @param {ProtocolCall} call modified if the healer substitutes the selector or fails the step
 * @param {SelectorArgument} selectorArgument
 * @returns {Promise<CompletionCallback>}
 */
exports.prepareStep = async (testInfo, call, selectorArgument) => {
  const usage = describeUsage(testInfo, call, selectorArgument);
  if (config.mode === 'record') return recordFingerprint(testInfo, usage, call.target, getStepTimeout(call));

  /** @type {TestState} */
  const state = statesByTest.get(testInfo) ?? { steps: [], isObservedBySelector: new Map() };
  statesByTest.set(testInfo, state);
  emitEvent('usage', usage);
  const page = call.target.page();
  await checkOrigins(page);
  const onCompleted = config.pausesOnMismatch ? await pauseOnMismatch(testInfo, usage, call, selectorArgument.key, state) : undefined;
  if (config.isObserved) await pauseForObserver(testInfo, usage, call, state);
  state.steps.push(usage.step);
  if (TRIGGERING_METHOD.test(call.method)) recordActionTime(page);
  return onCompleted;
};

/** @type {(testInfo: any, call: ProtocolCall, selectorArgument: SelectorArgument) => Usage} */
function describeUsage(testInfo, { method, params }, { key, stackHolder, lastLink }) {
  const links = [];
  for (let link = lastLink; link; link = link.parent) {
    links.unshift({ method: link.method, selector: link.selector, stack: listUserFrames(link.stackHolder) });
  }
  const [spec, ...titles] = testInfo.titlePath;
  const { testId: id, project, line, repeatEachIndex: repeatIndex } = testInfo;
  const { strict, state, expression, isNot, expectedNumber, expectedText, options } = params;
  return {
    test: { id, spec, titles: titles.filter(Boolean), project: project.name, line, repeatIndex },
    step: {
      method,
      selector: params[key],
      links,
      stack: listUserFrames(stackHolder),
      params: { strict, state, expression: method === 'expect' ? expression : '', isNot, expectedNumber, expectedText, options },
    },
  };
}

/** @param {StackHolder} [stackHolder] */
function listUserFrames(stackHolder) {
  return (stackHolder?.stack ?? '').split('\n').filter((line) => !/node_modules|\(node:/.test(line) && !line.includes(__dirname));
}

/**
 * Before the worker's first step, lets the healer abort a run whose tests navigate elsewhere than to the preview.
 * @param {any} page
 */
async function checkOrigins(page) {
  if (!config.preview || isOriginChecked || !visitedOrigins.size) return;
  await sendRequest('origins', [...visitedOrigins, page.url()]);
  isOriginChecked = true;
}

/** @type {(testInfo: any, usage: Usage, call: ProtocolCall, selectorKey: string, state: TestState) => Promise<CompletionCallback>} */
async function pauseOnMismatch(testInfo, usage, call, selectorKey, state) {
  const frame = call.target;
  const matchCount = await applyTimeout(frame.locator(usage.step.selector).count(), COUNT_TIMEOUT_MS).catch(() => 0);
  if (matchCount === 1) return;
  const response = await pauseStep(testInfo, call, { ...usage, reason: 'mismatch', matchCount }, state.steps);
  if (response?.substitute) {
    const selector = frame.locator(response.substitute).selectorForQuery?.() ?? response.substitute;
    call.params = { ...call.params, [selectorKey]: selector };
  }
  if (response?.failImmediately) expireStepTimeout(call);
  const completionId = response?.completionId;
  if (completionId) return () => suspendTestTimeout(testInfo, () => sendRequest('step-completed', completionId, createPageCommands(frame)));
}

/**
 * Ignores the response: an observed step whose element is absent still waits for its own timeout.
 * @type {(testInfo: any, usage: Usage, call: ProtocolCall, state: TestState) => Promise<void>}
 */
async function pauseForObserver(testInfo, usage, call, { isObservedBySelector }) {
  const { selector } = usage.step;
  if (!isObservedBySelector.has(selector)) isObservedBySelector.set(selector, await sendRequest('should-observe', usage));
  if (isObservedBySelector.get(selector)) await pauseStep(testInfo, call, { ...usage, reason: 'observation', matchCount: null }, []);
}

/**
 * @param {any} testInfo
 * @param {ProtocolCall} call
 * @param {Omit<Probe.StepPaused<Probe.PlaywrightStep>, 'timeoutSeconds'>} message
 * @param {Probe.PlaywrightStep[]} previousSteps
 */
function pauseStep(testInfo, call, message, previousSteps) {
  const frame = call.target;
  return suspendTestTimeout(testInfo, async (testTimeoutMs) => {
    await Promise.all([collectCookies(frame.page().context()), collectDocument(frame)]);
    const lastActionTime = lastActionTimesByPage.get(frame.page());
    const secondsSinceLastAction = lastActionTime ? (performance.now() - lastActionTime) / 1000 : null;
    const history = { previousSteps, secondsSinceLastAction, secretCandidates: takeUnsentCandidates() };
    const timeoutSeconds = (getStepTimeout(call) || testTimeoutMs) / 1000;
    return sendRequest('step-paused', { ...message, timeoutSeconds, history }, createPageCommands(frame));
  });
}

/**
 * Returns milliseconds, or 0 if the step has no timeout of its own.
 * @param {ProtocolCall} call
 */
function getStepTimeout({ target, params, rest }) {
  return params.timeout ?? rest[0]?.timeout ?? target.page()._timeoutSettings?.timeout({}) ?? 0;
}

/** @param {ProtocolCall} call */
function expireStepTimeout(call) {
  if (typeof call.rest[0]?.timeout === 'number') call.rest[0] = { ...call.rest[0], timeout: 1 };
  else call.params = { ...call.params, timeout: 1 };
}
