// Captures the fingerprints for a baseline, without changing what a test does.
const { createHash } = require('node:crypto');
const config = require('./config.cjs');
const { compilePageFunction } = require('./page-commands.cjs');
const { addCandidates } = require('./secrets.cjs');
const { applyTimeout } = require('./timeouts.cjs');
const { emitEvent } = require('./transport.cjs');

const FINGERPRINT_TIMEOUT_MS = 1000;
/** One round trip returns the fingerprint and the secret candidates that it may contain. */
const FINGERPRINT_SOURCE = `(elements) => ({
  fingerprint: (${config.scripts.fingerprint})(elements),
  candidates: elements.length ? (${config.scripts.secretCandidates})(document, { isIncremental: true }) : [],
})`;

/** @type {WeakMap<object, {historyHash: string, recordedSelectors: Set<string>}>} */
const statesByTest = new WeakMap();
/**
 * Tests that ran the same steps on the same URLs reach the same element, so they share the first test's fingerprint.
 * @type {Map<string, string>}
 */
const fingerprintsByHistoryHash = new Map();

/**
 * Emits the fingerprint of the step's element. One that is still absent is awaited concurrently, never delaying the step.
 * @param {any} testInfo
 * @param {Probe.StepReference<Probe.PlaywrightStep>} usage
 * @param {any} frame
 * @param {number} stepTimeoutMs
 * @returns {Promise<import('./steps.cjs').CompletionCallback>}
 */
exports.recordFingerprint = async (testInfo, { test, step: { method, selector } }, frame, stepTimeoutMs) => {
  const state = statesByTest.get(testInfo) ?? { historyHash: testInfo.project.name, recordedSelectors: new Set() };
  statesByTest.set(testInfo, state);
  const historyHash = createHash('sha256').update([state.historyHash, frame.url(), method, selector].join('\n')).digest('hex');
  state.historyHash = historyHash;
  if (state.recordedSelectors.has(selector)) return;
  state.recordedSelectors.add(selector);

  const locator = frame.locator(selector);
  const evaluateFingerprint = async () => {
    const { fingerprint, candidates } = await locator.evaluateAll(compilePageFunction(FINGERPRINT_SOURCE));
    addCandidates(candidates);
    return fingerprint;
  };
  const tryEmitFingerprint = async () => {
    const fingerprint =
      fingerprintsByHistoryHash.get(historyHash) ?? (await applyTimeout(evaluateFingerprint(), FINGERPRINT_TIMEOUT_MS).catch(() => null));
    if (!fingerprint) return false;
    fingerprintsByHistoryHash.set(historyHash, fingerprint);
    emitEvent('fingerprint', { test, selector, fingerprint });
    return true;
  };
  if (await tryEmitFingerprint()) return;
  // A click may replace the page, so what the locator matches after one is not what was clicked.
  if (!/click|tap|press|drag|dispatch/i.test(method)) return tryEmitFingerprint;
  let isStepCompleted = false;
  const emitUnlessCompleted = async () => {
    if (!isStepCompleted) await tryEmitFingerprint();
  };
  locator.first().waitFor({ state: 'attached', timeout: stepTimeoutMs }).then(emitUnlessCompleted, () => {});
  return async () => {
    isStepCompleted = true;
  };
};
