// Tracks the state of the application's window. `network_monitor.py` tracks its requests, most of which Cypress hides.
const config = require('./config.cjs');
const { bindToWindow } = require('./page-commands.cjs');

const MAX_ERRORS = 200;

const state = {
  url: 'about:blank',
  /** When test isolation last blanked the page. */
  resetTimeMs: Date.now(),
  errors: /** @type {Probe.CypressPageError[]} */ ([]),
  /** `cy.visit` follows redirects itself, so the browser sees only the final URL. */
  visits: /** @type {[requestedUrl: string, finalUrl: string][]} */ ([]),
};

/** @returns {Probe.CypressApplicationState} */
exports.getApplicationState = () => {
  try {
    state.url = cy.state('window').location.href;
  } catch {
    // The page is on another origin, so the last readable URL is kept.
  }
  return { ...state, stubbedRequests: listStubbedRequests(), captureTimeMs: Date.now() };
};

/** Lists the requests that the test stubs with a static response, which may be an intentional error. */
function listStubbedRequests() {
  const routes = Object.values(/** @type {Record<string, any>} */ (cy.state('routes') ?? {}));
  return routes
    .filter(({ handler }) => handler && typeof handler !== 'function')
    .flatMap(({ requests }) => Object.values(requests).map(({ request }) => `${request.method} ${request.url}`));
}

exports.monitorApplication = () => {
  // Prepended to run before `cy.clock` replaces the timers. Timers that it holds back never change the page.
  Cypress.prependListener('window:before:load', (/** @type {Window} */ view) => {
    bindToWindow(view, config.scripts.activity)(view);
    view.addEventListener('error', (event) => recordError(event.error?.message ?? event.message, event.filename));
    view.addEventListener('unhandledrejection', ({ reason }) => recordError(reason?.message ?? reason, reason?.stack));
  });
  Cypress.on('test:before:run', (/** @type {any} */ { _testConfig }) => {
    const testIsolation = _testConfig?.unverifiedTestConfig?.testIsolation ?? Cypress.originalConfig.testIsolation;
    if (testIsolation !== false) Object.assign(state, { resetTimeMs: Date.now(), errors: [], visits: [] });
  });
  Cypress.backend = new Proxy(Cypress.backend, {
    apply(original, self, args) {
      const reply = /** @type {any} */ (Reflect.apply(original, self, args));
      return args[0] === 'resolve:url' ? reply.tap((/** @type {any} */ { url }) => state.visits.push([args[1], url])) : reply;
    },
  });
};

/** @type {(message: unknown, fileOrStack: unknown) => void} */
function recordError(message, fileOrStack) {
  const sourceUrl = /https?:\/\/[^\s)]+/.exec(String(fileOrStack))?.[0] ?? '';
  state.errors.push({ message: String(message), sourceUrl, timeMs: Date.now() });
  if (state.errors.length > MAX_ERRORS) state.errors.shift();
}

/** Cypress clears routes between tests, so the route is added again before all other hooks. */
exports.injectPreviewHeaders = () => {
  const { preview } = config;
  if (!preview || !Object.keys(preview.headers).length) return;
  const route = { url: new RegExp(`^${Cypress._.escapeRegExp(preview.origin)}/`), middleware: true };
  const addRoute = () => {
    cy.intercept(route, (/** @type {any} */ request) => void Object.assign(request.headers, preview.headers));
  };
  const rootSuite = Cypress.mocha.getRootSuite();
  rootSuite.beforeAll(addRoute).beforeEach(addRoute);
  for (const hooks of [rootSuite._beforeAll, rootSuite._beforeEach]) hooks.unshift(hooks.pop());
};
