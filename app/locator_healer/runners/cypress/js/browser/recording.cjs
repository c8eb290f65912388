// Captures the fingerprint of each step's element. It only listens to events, and its errors never fail a test.
const config = require('./config.cjs');
const { bindToWindow, toElements } = require('./page-commands.cjs');
const { describeStep, readStep } = require('./steps.cjs');
const { getTestState } = require('./tests.cjs');

exports.recordFingerprints = () => {
  /** @type {CypressStep | undefined} */
  let step;
  addSafeListener('command:start', (command) => {
    step = readStep(command) ?? step;
  });
  addSafeListener('command:end', (command) => {
    if (!step || command !== step.commands.at(-1)) return;
    const elements = toElements(command.get('subject'));
    const view = elements[0]?.ownerDocument.defaultView;
    if (view) getTestState().steps.push({ ...describeStep(step), fingerprint: bindToWindow(view, config.scripts.fingerprint)(elements) });
  });
};

/** @type {(event: string, listener: (command: CypressCommand) => void) => void} */
function addSafeListener(event, listener) {
  Cypress.on(event, (/** @type {CypressCommand} */ command) => {
    try {
      listener(command);
    } catch {
      // The step gets no fingerprint, which only lowers the confidence of a later heal.
    }
  });
}
