// Pauses the command queue while the healer inspects the page, and applies the healer's response.
const { getApplicationState } = require('./application.cjs');
const config = require('./config.cjs');
const { describeWriteFile, reportDownloads, waitForDownloadMessages } = require('./file-writes.cjs');
const { createStepPage, decodeLocator } = require('./page-commands.cjs');
const { composeQueries, passesWithoutElement } = require('./queries.cjs');
const { takeUnsentCandidates } = require('./secrets.cjs');
const { describeStep, readStep } = require('./steps.cjs');
const { getTestState } = require('./tests.cjs');
const { sendRequest } = require('./transport.cjs');

/** @type {WeakMap<CypressCommand, () => Promise<unknown>>} */
const completionCallbacks = new WeakMap();
/** @type {Set<string>} */
const reportedOrigins = new Set();

exports.interceptCommands = () => {
  reportDownloads();
  const runCommand = cy.queue.runCommand.bind(cy.queue);
  cy.queue.runCommand = (/** @type {CypressCommand} */ command) => {
    const runnable = cy.state('runnable');
    const step = readStep(command);
    const preparation = step ? cy.whenStable(() => prepareStep(step)) : prepareFileCommand(command);
    return Cypress.Promise.resolve(preparation)
      .then(waitForDownloadMessages)
      .then(() => (cy.state('runnable') === runnable ? runCommand(command) : new Promise(() => {})))
      .tap(() => completionCallbacks.get(command)?.());
  };
};

/**
 * Sends a request with the current command's timeout suspended.
 * @type {typeof sendRequest}
 */
const sendPausedRequest = async (topic, body, commands) => {
  const runnable = cy.state('runnable');
  const timeoutMs = cy.timeout();
  cy.clearTimeout();
  const response = await sendRequest(topic, body, commands);
  if (cy.state('runnable') === runnable && !runnable.state) cy.timeout(timeoutMs);
  return response;
};

/** Before any step on a new origin, lets the healer abort a run whose tests navigate elsewhere than to the preview. */
async function checkOrigins() {
  const { url, visits } = getApplicationState();
  const origins = [url, ...visits.flat()].map((visitedUrl) => /^https?:\/\/[^/]+/.exec(visitedUrl)?.[0] ?? '');
  if (origins.every((origin) => reportedOrigins.has(origin))) return;
  for (const origin of origins) reportedOrigins.add(origin);
  await sendPausedRequest('origins', origins);
}

/** @param {CypressStep} step */
async function prepareStep(step) {
  const { test, steps, lastActionTime } = getTestState();
  const previousSteps = [...steps];
  const payload = describeStep(step);
  steps.push(payload);
  await checkOrigins();
  if (!config.pausesOnMismatch && !config.isObserved) return;

  const page = createStepPage(step);
  const matchCount = page.countMatches();
  const assertions = Cypress._.takeWhile(step.followingCommands, (/** @type {CypressCommand} */ command) => command.is('assertion'));
  payload.passesWithoutElement = matchCount === 0 && passesWithoutElement(assertions);
  payload.hasSubject = page.hasSubject;
  if (matchCount === 1 && !config.isObserved) return;

  // A command and not part of the message, because reading the cookies is slow and most pauses do not need them.
  /** @returns {Promise<Probe.StepHistory<Probe.CypressChain>>} */
  const getHistory = async () => {
    const secretCandidates = await takeUnsentCandidates();
    return { previousSteps, secretCandidates, secondsSinceLastAction: lastActionTime ? (Date.now() - lastActionTime) / 1000 : null };
  };
  const commands = { ...page.commands, getNetworkActivity: getApplicationState, getHistory };
  const timeoutSeconds = Math.max(...step.calls.map(getCallTimeout)) / 1000;
  const reason = config.isObserved ? 'every-step' : 'mismatch';
  const response = await sendPausedRequest('step-paused', { reason, test, step: payload, matchCount, timeoutSeconds }, commands);
  if (!response) return;

  const { substitute, linkCount, failImmediately, completionId } = response;
  if (substitute) substituteQueries(step, decodeLocator(step, substitute), linkCount);
  if (failImmediately) failStep(step, matchCount ? undefined : step.commands[linkCount - 1]);
  if (completionId) {
    const action = step.followingCommands.find((command) => config.runner.actionCommands.includes(command.get('name')));
    completionCallbacks.set(action ?? step.commands.at(-1), () => sendPausedRequest('step-completed', completionId, commands));
  }
}

/** @type {(call: Probe.CypressCall) => number} */
const getCallTimeout = ({ args }) => args.find((argument) => argument?.timeout != null)?.timeout ?? Cypress.config('defaultCommandTimeout');

/**
 * Replaces the first `linkCount` commands of `step`: the first runs `calls`, and the others yield their subject.
 * @type {(step: CypressStep, calls: Probe.CypressCall[], linkCount: number) => void}
 */
function substituteQueries(step, calls, linkCount) {
  const query = composeQueries(calls, step.commands[0]);
  step.commands.slice(0, linkCount).forEach((command, index) => {
    command.set({ query: true, timeout: getCallTimeout(step.calls[index]) });
    command.set('fn', () => (/** @type {unknown} */ subject) => (index === 0 ? query(subject) : subject));
  });
}

/**
 * Makes `step` fail with Cypress's own message, without waiting for its timeout again.
 * @param {CypressStep} step
 * @param {CypressCommand} [failedCommand] keeps matching nothing, because an element that appeared during the pause is late
 */
function failStep(step, failedCommand) {
  if (failedCommand?.get('query')) {
    const createQuery = failedCommand.get('fn');
    failedCommand.set('fn', (/** @type {unknown[]} */ ...args) => {
      const query = createQuery(...args);
      return (/** @type {unknown} */ subject) => Object.assign(Cypress.$(), { selector: query(subject)?.selector });
    });
  }
  cy.on('command:retry', (/** @type {any} */ retry) => {
    if (step.commands.includes(cy.state('current'))) retry._start = new Date(0);
  });
}

/**
 * Cypress's own process reads fixtures and writes files, and it has neither the overlay nor the undo log.
 * @param {CypressCommand} command
 */
function prepareFileCommand(command) {
  const name = command.get('name');
  const args = command.get('args');
  const fileWrite = name === 'writeFile' ? describeWriteFile(args) : undefined;
  if (fileWrite) {
    completionCallbacks.set(command, () => sendPausedRequest('write-end', fileWrite.id));
    return sendPausedRequest('write-begin', fileWrite);
  }
  if (name !== 'fixture' || !Object.keys(config.editedCopies).length) return undefined;
  const fixture = { directory: String(Cypress.config('fixturesFolder')), name: String(args[0]) };
  return sendPausedRequest('resolve-fixture', fixture).then((editedName) => {
    args[0] = editedName ?? args[0];
  });
}
