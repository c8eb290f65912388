// The browser probe's channels to the healer and to the DevTools protocol.
const { exchangeMessages } = require('../../../js/exchange.cjs');
const config = require('./config.cjs');

const REQUEST_TIMEOUT_MS = 3_600_000;

/**
 * Posts from Cypress's own process, as `cy.request` does. The test's `cy.intercept` would catch a `fetch`.
 * @param {object} message
 */
async function postMessage(message) {
  const request = { url: config.bridgeUrl, method: 'POST', body: JSON.stringify(message), cookies: false, timeout: REQUEST_TIMEOUT_MS };
  const { body } = await Cypress.backend('http:request', { ...request, encoding: 'utf8', retryIntervals: [] });
  return JSON.parse(body);
}

/** @type {Probe.SendRequest<Probe.CypressTopics>} */
exports.sendRequest = (topic, body, commands) => exchangeMessages(postMessage, topic, body, commands);

/** @type {(command: string, params?: object) => Promise<any>} */
exports.sendDevtoolsCommand = (command, params = {}) => Cypress.automation('remote:debugger:protocol', { command, params });
