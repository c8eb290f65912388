// Collects the values that may be secrets. `redaction/candidates.py` decides which of them are.
const config = require('./config.cjs');
const { compilePageFunction } = require('./page-commands.cjs');
const { applyTimeout } = require('./timeouts.cjs');
const { emitEvent } = require('./transport.cjs');

/** @typedef {Probe.SecretCandidate} Candidate */

const PAGE_TIMEOUT_MS = 1000;
const CALL_PARAMETERS = ['url', 'baseURL', 'headers', 'extraHTTPHeaders', 'cookies', 'storageState', 'httpCredentials', 'proxy'];
const TYPED_PARAMETERS = config.runner.typedParameters;

/** @type {Set<string>} */
const collectedKeys = new Set();
/** @type {Candidate[]} */
let unsentCandidates = [];

/** @param {Candidate[]} candidates */
function addCandidates(candidates) {
  const newCandidates = [];
  for (const candidate of candidates) {
    const key = JSON.stringify(candidate);
    if (!collectedKeys.has(key)) newCandidates.push(candidate);
    collectedKeys.add(key);
  }
  if (!newCandidates.length) return;
  emitEvent('secret-candidates', newCandidates);
  if (config.pausesOnMismatch || config.isObserved) unsentCandidates = unsentCandidates.concat(newCandidates);
}
exports.addCandidates = addCandidates;

/** Removes and returns the candidates collected since the last `step-paused` message. */
exports.takeUnsentCandidates = () => unsentCandidates.splice(0);

/** By now the config has loaded its dotenv files, and global setup has exported its variables. */
exports.collectEnvironment = () => addCandidates([['variable', '', { ...process.env }]]);

/** @type {(method: string, params: any) => void} */
exports.collectCall = (method, params) => {
  const keys = Object.hasOwn(TYPED_PARAMETERS, method) ? ['selector', TYPED_PARAMETERS[method]] : CALL_PARAMETERS;
  const entries = keys.filter((key) => params?.[key]).map((key) => [key, params[key]]);
  if (entries.length) addCandidates([['call', method, Object.fromEntries(entries)]]);
};

/**
 * Sends a call and, if it types, collects the text together with a description of the field that received it.
 * @param {import('./steps.cjs').ProtocolCall} call
 * @param {() => Promise<any>} sendCall
 * @param {(action: () => Promise<void>) => Promise<void>} runUnobserved keeps the hook from intercepting `action`
 */
exports.sendAndCollectInput = async (call, sendCall, runUnobserved) => {
  const { target, method } = call;
  if (!Object.hasOwn(TYPED_PARAMETERS, method)) return sendCall();
  const collectTypedText = () => runUnobserved(() => collectInput(call));
  // The keyboard types into the focused element at once. A locator's element may appear only while the call waits.
  if (target._type === 'Page') return collectTypedText().then(sendCall);
  const result = await sendCall();
  await collectTypedText();
  return result;
};

/** @param {import('./steps.cjs').ProtocolCall} call */
async function collectInput({ target, method, params }) {
  const typedText = params[TYPED_PARAMETERS[method]];
  if (!typedText) return;
  const describeInput = compilePageFunction(`(elements, typedText) => {
    const targets = [elements].flat();
    return targets.length ? (${config.scripts.secretCandidates})(document, { typedText, targets, isIncremental: true }) : [];
  }`);
  const evaluateInTarget = async () => {
    if (target._type === 'Frame') return target.locator(params.selector).evaluateAll(describeInput, typedText);
    return target._type === 'Page' ? target.locator(':focus').last().evaluateAll(describeInput, typedText) : target.evaluate(describeInput, typedText);
  };
  const candidates = await applyTimeout(evaluateInTarget(), PAGE_TIMEOUT_MS).catch(() => []);
  addCandidates(candidates.length ? candidates : [['input', '', { text: typedText, fields: [] }]]);
}

/** @param {any} request */
exports.collectRequest = (request) => {
  const url = request.url();
  if (!/^(http|ws)/.test(url)) return;
  const headers = Object.entries(request.headers()).map(([name, value]) => /** @type {Candidate} */ (['header', name, value]));
  addCandidates([['url', '', url], ...headers]);
};

/** @param {any} context */
exports.collectCookies = async (context) => {
  const cookies = await context.cookies().catch(() => []);
  addCandidates(cookies.map((/** @type {any} */ { name, value }) => ['cookie', name, value]));
};

/** @param {any} frame */
exports.collectDocument = async (frame) => {
  const evaluation = frame.evaluate(`(${config.scripts.secretCandidates})(document, { isIncremental: true })`);
  // A result that arrives after the timeout is still added, because an incremental call does not repeat it.
  await applyTimeout(evaluation.then(addCandidates), PAGE_TIMEOUT_MS).catch(() => {});
};
