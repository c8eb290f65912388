// Reports the spec's tests to the healer before any of them runs, and removes those that it does not select.
const config = require('./config.cjs');
const { describeTest } = require('./tests.cjs');
const { sendDevtoolsCommand, sendRequest } = require('./transport.cjs');

const HOOK_KEYS = ['_beforeAll', '_beforeEach', '_afterEach', '_afterAll'];

exports.selectTests = () => {
  // A pass on a retry proves nothing, and each retry repeats the test's writes.
  Cypress.getTestRetries = () => 0;
  const originalOnSpecReady = Cypress.onSpecReady;
  Cypress.onSpecReady = async () => {
    const rootSuite = Cypress.mocha.getRootSuite();
    if (rootSuite.hasOnly()) rootSuite.filterOnly();
    const tests = listTests(rootSuite).filter((test) => !test.isPending());
    const { targetInfo } = await sendDevtoolsCommand('Target.getTargetInfo');
    const message = { spec: Cypress.spec.absolute, tests: tests.map(describeDeclaration), targetId: targetInfo.targetId };
    const isSelected = await sendRequest('spec-loaded', message);
    pruneSuite(rootSuite, new Set(tests.filter((_, index) => isSelected[index])));
    addRepeats(rootSuite);
    originalOnSpecReady.call(Cypress);
  };
};

/**
 * Lists the tests of `suite` in the order in which Mocha runs them.
 * @type {(suite: any) => any[]}
 */
const listTests = (suite) => [...suite.tests, ...suite.suites.flatMap(listTests)];

/** @type {(test: any) => Probe.CypressTestDeclared} */
function describeDeclaration(test) {
  const testConfigs = [];
  for (let node = test; node; node = node.parent) testConfigs.push(node._testConfig ?? {});
  const testIsolation = [...testConfigs, Cypress.config()].find((testConfig) => 'testIsolation' in testConfig)?.testIsolation;
  return { test: describeTest(test), tags: testConfigs.flatMap(({ tags }) => tags ?? []).map(String), isIsolated: testIsolation !== false };
}

/** @type {(suite: any, selectedTests: Set<any>) => void} */
function pruneSuite(suite, selectedTests) {
  for (const child of suite.suites) pruneSuite(child, selectedTests);
  suite.tests = suite.tests.filter((/** @type {any} */ test) => selectedTests.has(test));
  suite.suites = suite.suites.filter((/** @type {any} */ child) => listTests(child).length);
  Object.assign(suite, { _onlyTests: [], _onlySuites: [] });
}

/**
 * Starting Cypress takes longer than most tests, so one run contains all repeats.
 * @param {any} rootSuite
 */
function addRepeats(rootSuite) {
  for (const key of ['tests', 'suites']) {
    const originals = [...rootSuite[key]];
    for (let repeatIndex = 1; repeatIndex < config.repeatCount; repeatIndex++) {
      rootSuite[key].push(...originals.map((original) => cloneMochaNode(original, rootSuite, repeatIndex)));
    }
  }
}

/**
 * Copies a test, hook or suite as if it had been declared again under `parent`.
 * @type {(original: any, parent: any, repeatIndex: number) => any}
 */
function cloneMochaNode(original, parent, repeatIndex) {
  const copy = Object.assign(Cypress._.clone(original), { parent, repeatIndex, ctx: parent.ctx });
  if (!original.suites) return copy;
  copy.ctx = Object.create(parent.ctx);
  for (const key of ['tests', 'suites', ...HOOK_KEYS]) {
    copy[key] = original[key].map((/** @type {any} */ child) => cloneMochaNode(child, copy, repeatIndex));
  }
  return copy;
}
