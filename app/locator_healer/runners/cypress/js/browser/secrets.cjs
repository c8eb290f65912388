// Collects the values that may be secrets. `redaction/candidates.py` decides which of them are.
const config = require('./config.cjs');
const { bindToWindow, toElements } = require('./page-commands.cjs');

/** @typedef {Probe.SecretCandidate} Candidate */

/** @type {Set<string>} */
const collectedKeys = new Set();
/** @type {Candidate[]} */
const unsentCandidates = [];

exports.monitorSecrets = () => {
  Cypress.on('window:load', collectCookies);
  Cypress.on('window:before:unload', () => collectDocument());
  Cypress.on('command:start', (/** @type {CypressCommand} */ command) => {
    const name = command.get('name');
    const args = command.get('args');
    if (config.runner.typingCommands.includes(name)) collectKeystrokes(command, String(args[0]));
    if (name !== 'request' && name !== 'visit') return;
    for (const argument of args) addCandidate([typeof argument === 'string' ? 'url' : 'variable', '', argument]);
  });
  Cypress.on('command:end', () => collectDocument());
};

/** Removes and returns the candidates that the healer has not received yet. */
exports.takeUnsentCandidates = async () => {
  addCandidate(['variable', '', Cypress.config('env')]);
  collectDocument();
  await collectCookies();
  return unsentCandidates.splice(0);
};

/** @param {Candidate} candidate */
function addCandidate(candidate) {
  let key;
  try {
    key = JSON.stringify(candidate);
  } catch {
    return; // A command's options may be circular, and collecting must not fail the test.
  }
  if (collectedKeys.has(key)) return;
  collectedKeys.add(key);
  unsentCandidates.push(JSON.parse(key));
}

/** @type {(command: CypressCommand, typedText: string) => void} */
function collectKeystrokes(command, typedText) {
  let targets = /** @type {Element[]} */ ([]);
  try {
    targets = toElements(cy.subject(command.get('chainerId')) ?? cy.state('document').activeElement);
  } catch {
    // Without a target, the text counts as a password.
  }
  const input = collectDocument({ typedText, targets }).find(([source]) => source === 'input');
  addCandidate(['keystrokes', '', input?.[2] ?? { text: typedText, fields: [] }]);
}

/** @returns {Candidate[]} */
function collectDocument(options = {}) {
  try {
    const view = cy.state('window');
    /** @type {Candidate[]} */
    const candidates = bindToWindow(view, config.scripts.secretCandidates)(view.document, { ...options, isIncremental: true });
    candidates.filter(([source]) => source !== 'input').forEach(addCandidate);
    return candidates;
  } catch {
    return []; // The page is on another origin.
  }
}

async function collectCookies() {
  for (const { name, value } of await Cypress.automation('get:cookies', {}).catch(() => [])) addCandidate(['cookie', name, value]);
}
