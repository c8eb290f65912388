// Tracks requests and page errors from the start of each context: a client attached later would miss pending requests.
const config = require('./config.cjs');

const MAX_ENTRIES = 2000;
const MAX_URL_LENGTH = 2000;

/** @type {WeakMap<object, Map<any, {startTime: number, isPending: boolean, status: number | null}>>} */
const requestsByContext = new WeakMap();
/** @type {WeakMap<object, {error: Error, time: number}[]>} */
const errorsByPage = new WeakMap();
const browsersWithHeaders = new WeakSet();

/**
 * The origins of this worker's navigation requests.
 * @type {Set<string>}
 */
const visitedOrigins = new Set();
exports.visitedOrigins = visitedOrigins;

/** @param {any} context */
exports.monitorNetwork = async (context) => {
  const requests = new Map();
  requestsByContext.set(context, requests);
  /** @type {(request: any, fields: object) => void} */
  const updateRequest = (request, fields) => Object.assign(requests.get(request) ?? {}, fields);
  context.on('request', (/** @type {any} */ request) => {
    if (requests.size >= MAX_ENTRIES) requests.delete(requests.keys().next().value);
    requests.set(request, { startTime: performance.now(), isPending: true, status: null });
    if (request.isNavigationRequest()) visitedOrigins.add(new URL(request.url()).origin);
  });
  context.on('response', (/** @type {any} */ response) => updateRequest(response.request(), { status: response.status() }));
  context.on('requestfinished', (/** @type {any} */ request) => updateRequest(request, { isPending: false }));
  context.on('requestfailed', (/** @type {any} */ request) => updateRequest(request, { isPending: false }));
  context.pages().forEach(monitorErrors);
  context.on('page', monitorErrors);
  await injectPreviewHeaders(context.browser());
};

/** @param {any} page */
exports.getNetworkActivity = (page) => {
  const now = performance.now();
  const requests = [];
  for (const [request, { startTime, isPending, status }] of requestsByContext.get(page.context()) ?? []) {
    const frame = findRequestFrame(request);
    if (frame?.page() !== page) continue;
    requests.push({
      method: request.method(),
      url: request.url().slice(0, MAX_URL_LENGTH),
      kind: request.resourceType(),
      age: (now - startTime) / 1000,
      pending: isPending && !frame.isDetached(),
      status,
      failure: request.failure()?.errorText ?? '',
      redirected_from: request.redirectedFrom()?.url() ?? '',
      main_frame: frame === page.mainFrame(),
    });
  }
  const errors = (errorsByPage.get(page) ?? []).map(({ error, time }) => ({
    message: error.message,
    age: (now - time) / 1000,
    source_url: error.stack?.match(/\n\s+at .*?(https?:\/\/[^\s)]+)/)?.[1] ?? '',
  }));
  return { url: page.url(), requests, errors };
};

/** @param {any} page */
function monitorErrors(page) {
  /** @type {{error: Error, time: number}[]} */
  const errors = [];
  errorsByPage.set(page, errors);
  page.on('pageerror', (/** @type {Error} */ error) => {
    errors.push({ error, time: performance.now() });
    if (errors.length > MAX_ENTRIES) errors.shift();
  });
}

/** @param {any} request */
function findRequestFrame(request) {
  try {
    return request.frame();
  } catch {
    return undefined; // The request is from a service worker, or from a pop-up that has no frame yet.
  }
}

/**
 * Uses Chromium's Fetch domain, because a header added by `route` would follow redirects to other origins.
 * @param {any} browser
 */
async function injectPreviewHeaders(browser) {
  const { preview } = config;
  if (!preview || !Object.keys(preview.headers).length || !browser || browsersWithHeaders.has(browser)) return;
  browsersWithHeaders.add(browser);
  const session = await browser.newBrowserCDPSession().catch(() => undefined);
  session?.on('Fetch.requestPaused', (/** @type {any} */ { requestId, request }) => {
    const extraHeaders = new URL(request.url).origin === preview.origin ? preview.headers : {};
    const headers = Object.entries({ ...request.headers, ...extraHeaders }).map(([name, value]) => ({ name, value }));
    session.send('Fetch.continueRequest', { requestId, headers }).catch(() => {});
  });
  await session?.send('Fetch.enable', { patterns: [{ urlPattern: `${preview.origin}/*` }] });
}
