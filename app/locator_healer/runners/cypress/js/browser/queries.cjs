// Runs Cypress's queries outside its command queue, with no effect on the test or its command log.
const config = require('./config.cjs');

/** @type {any} */
const NULL_LOG = Object.fromEntries(['get', 'set', 'snapshot', 'end', 'finish', 'error'].map((name) => [name, () => NULL_LOG]));

/** @type {<Result>(action: () => Result) => Result} */
function runWithoutLogging(action) {
  const originalLog = Cypress.log;
  Cypress.log = () => NULL_LOG;
  try {
    return action();
  } finally {
    Cypress.log = originalLog;
  }
}

/**
 * Returns the function that maps a subject to the result of `call`. It can be called any number of times.
 * @param {Probe.CypressCall} call
 * @param {CypressCommand} templateCommand provides the command class and the chainer ID
 * @returns {(subject: any) => any}
 */
function createQuery({ name, args }, templateCommand) {
  const currentCommand = cy.state('current');
  const temporaryCommand = new templateCommand.constructor({ name, args, chainerId: templateCommand.get('chainerId'), query: true });
  cy.state('current', temporaryCommand);
  try {
    return name === 'xpath' ? createXpathQuery(args[0]) : runWithoutLogging(() => cy.queryFns[name].apply(temporaryCommand, args));
  } finally {
    cy.state('current', currentCommand);
  }
}

/**
 * The plugin's `xpath` is a command with its own retry loop, so it cannot be evaluated just once.
 * @param {string} expression
 */
function createXpathQuery(expression) {
  const withinChain = cy.state('withinSubjectChain');
  return (/** @type {any} */ subject) => {
    const scope = subject ?? cy.getSubjectFromChain(withinChain) ?? cy.state('document');
    const node = Cypress.dom.isJquery(scope) ? scope[0] : scope;
    const result = (node.ownerDocument ?? node).evaluate(expression, node, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
    return Object.assign(Cypress.$(nodes), { selector: expression });
  };
}

/**
 * Returns the built-in query that the custom query `command` calls, or undefined unless it calls exactly one.
 * @param {CypressCommand} command
 */
exports.unwrapCustomQuery = (command) => {
  /** @type {Required<Probe.CypressCall>[]} */
  const calls = [];
  const originalNow = cy.now;
  cy.now = (/** @type {string} */ name, /** @type {any[]} */ ...args) => {
    calls.push({ name, args, stack: String(new Error().stack) });
    return () => {};
  };
  try {
    createQuery({ name: command.get('name'), args: command.get('args') }, command);
  } catch {
    return undefined;
  } finally {
    cy.now = originalNow;
  }
  return calls.length === 1 && config.runner.locatorCommands.includes(calls[0].name) ? calls[0] : undefined;
};

/**
 * Returns one query that runs `calls` in order, and stops at the first empty result.
 * @param {Probe.CypressCall[]} calls
 * @param {CypressCommand} templateCommand
 */
exports.composeQueries = (calls, templateCommand) => {
  const queries = calls.map((call) => createQuery(call, templateCommand));
  return (/** @type {any} */ subject) => {
    let result = subject;
    for (const query of queries) {
      result = runWithoutLogging(() => query(result));
      if (!result?.length) break;
    }
    return result;
  };
};

/**
 * Returns whether `assertions` pass on an empty subject. It runs them, since nothing else can tell that of a callback.
 * @param {CypressCommand[]} assertions
 */
exports.passesWithoutElement = (assertions) => {
  const emptySubject = Cypress.$();
  /** @type {(chainer: any, ...args: any[]) => void} */
  const runAssertion = (chainer, ...args) => {
    if (typeof chainer === 'function') return chainer.call(cy.state('ctx'), emptySubject);
    if (!/exist|length/.test(chainer)) throw new Error('Cypress first asserts that the element exists.');
    const properties = chainer.split('.');
    const lastProperty = properties.pop();
    const assertion = properties.reduce((/** @type {any} */ chain, /** @type {string} */ name) => chain[name], expect(emptySubject).to);
    if (lastProperty === 'exist') void assertion.exist;
    else assertion[lastProperty](...args);
  };
  try {
    runWithoutLogging(() => assertions.forEach((command) => runAssertion(.../** @type {[any]} */ (command.get('args')))));
    return assertions.length > 0;
  } catch {
    return false;
  }
};
