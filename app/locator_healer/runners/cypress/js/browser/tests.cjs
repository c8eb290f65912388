// Tracks the steps of the running test, and reports its result.
const { getApplicationState } = require('./application.cjs');
const config = require('./config.cjs');
const { takeUnsentCandidates } = require('./secrets.cjs');
const { sendRequest } = require('./transport.cjs');

/** @type {(test: any) => Probe.ProbeTest} */
const describeTest = (test) => ({
  spec: Cypress.spec.absolute,
  titles: test.titlePath(),
  line: test.invocationDetails?.line || 0,
  repeatIndex: test.repeatIndex ?? 0,
});
exports.describeTest = describeTest;

/** @param {any} test undefined between tests */
const createTestState = (test) => ({
  test: test && describeTest(test),
  startTime: Date.now(),
  lastActionTime: /** @type {number | undefined} */ (undefined),
  steps: /** @type {Probe.CypressChain[]} */ ([]),
  failure: /** @type {{error: ReturnType<typeof describeError>, lastCommand: string, application: Probe.CypressApplicationState} | undefined} */ (undefined),
});
let testState = createTestState(undefined);
exports.getTestState = () => testState;

exports.reportTests = () => {
  /** @type {Promise<unknown>} */
  let pendingReports = Promise.resolve();
  let lastCommand = '';

  Cypress.on('test:before:run', (/** @type {unknown} */ _, /** @type {any} */ test) => {
    testState = createTestState(test);
  });
  Cypress.on('command:start', (/** @type {CypressCommand} */ command) => {
    lastCommand = command.get('name');
    if (config.runner.actionCommands.includes(lastCommand)) testState.lastActionTime = Date.now();
  });
  // A listener for Cypress's own `fail` event would swallow the failure, and after the test the page is blanked.
  Cypress.mocha.getRunner().on('fail', (/** @type {unknown} */ _, /** @type {any} */ error) => {
    testState.failure ??= { error: describeError(error), lastCommand, application: getApplicationState() };
  });
  Cypress.on('test:after:run', (/** @type {any} */ { state }, /** @type {any} */ test) => {
    pendingReports = Promise.allSettled([pendingReports, reportTestEnd(test, state, testState)]);
    testState = createTestState(undefined);
  });
  // Otherwise the browser may close, or reload the spec, before the report arrives.
  Cypress.on('test:after:run:async', () => pendingReports);
};

/** @type {(error: any) => {message: string, stack: Probe.ErrorFrame[]}} */
function describeError(error) {
  const frames = (error?.parsedStack ?? []).filter((/** @type {any} */ frame) => frame.absoluteFile);
  const stack = frames.map((/** @type {any} */ { absoluteFile, line, column }) => ({ file: absoluteFile, line: line || 0, column: column || 0 }));
  return { message: String(error?.message), stack };
}

/** @type {(test: any, mochaState: string, state: typeof testState) => Promise<unknown>} */
async function reportTestEnd(test, mochaState, { startTime, steps, failure }) {
  const statusWithoutFailure = mochaState === 'passed' ? 'passed' : 'skipped';
  return sendRequest('test-ended', {
    test: describeTest(test),
    status: failure ? 'failed' : statusWithoutFailure,
    durationSeconds: (Date.now() - startTime) / 1000,
    error: failure?.error.message ?? '',
    errorStack: failure?.error.stack ?? [],
    steps,
    lastCommand: failure?.lastCommand,
    application: failure?.application,
    secretCandidates: await takeUnsentCandidates(),
  });
}
