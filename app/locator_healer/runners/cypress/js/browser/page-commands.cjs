// The commands with which the healer inspects the page. Locators resolve from the step's subject or `within` scope.
const config = require('./config.cjs');
const { composeQueries } = require('./queries.cjs');
const { sendDevtoolsCommand } = require('./transport.cjs');

const SCREENSHOT_TIMEOUT_MS = 15_000;

const compileBinder = Cypress._.memoize((/** @type {string} */ source) => new Function('view', `with (view) return (${source}\n);`));

/**
 * Returns the function in `source` with `view` as its global object. Unlike `view.eval`, it works under any CSP.
 * @type {(view: Window, source: string) => Function}
 */
const bindToWindow = (view, source) => compileBinder(source)(view);
exports.bindToWindow = bindToWindow;

/** @type {(subject: any) => Element[]} */
const toElements = (subject) =>
  (Cypress.dom.isJquery(subject) ? subject.toArray() : [subject]).filter((/** @type {any} */ node) => node?.nodeType === 1);
exports.toElements = toElements;

/** @type {(step: CypressStep, locator: Probe.CypressLocator) => Probe.CypressCall[]} */
const decodeLocator = (step, locator) =>
  locator.map((call) => (typeof call === 'number' ? step.calls[call] : { name: call.name, args: call.args.map(decodeArgument) }));
exports.decodeLocator = decodeLocator;

/** @type {(value: any) => any} */
function decodeArgument(value) {
  if (value?.$pattern) return new RegExp(value.$pattern[0], value.$pattern[1]);
  return Cypress._.isPlainObject(value) ? Cypress._.mapValues(value, decodeArgument) : value;
}

/** @type {(subjectChain: any[] | undefined) => any} */
function resolveSubject(subjectChain) {
  try {
    return cy.getSubjectFromChain(subjectChain);
  } catch {
    return undefined;
  }
}

/** @param {CypressStep} step */
exports.createStepPage = (step) => {
  const [firstCommand] = step.commands;
  const runnable = cy.state('runnable');
  const subjectChain = step.calls[0].name === 'get' ? undefined : cy.subjectChain(firstCommand.get('chainerId'))?.slice();
  const withinChain = cy.state('withinSubjectChain');

  const resolveScope = () => resolveSubject(subjectChain) ?? resolveSubject(withinChain);
  /** @returns {Window} */
  const getScopeWindow = () => {
    if (cy.state('runnable') !== runnable || runnable.state) throw new Error('The test has ended.');
    const scope = resolveScope();
    const node = scope?.[0] ?? scope;
    const view = node?.nodeType ? (node.ownerDocument ?? node).defaultView : null;
    return view ?? cy.state('window');
  };

  /** @param {Probe.CypressCall[]} calls */
  const findMatches = (calls) => {
    if (!calls.length) return toElements(resolveScope());
    // Testing Library's findBy returns nothing when several elements match, which would hide an ambiguous locator.
    const { name, args } = calls[calls.length - 1];
    try {
      const query = composeQueries([...calls.slice(0, -1), { name: name.replace(/^findBy/, 'findAllBy'), args }], firstCommand);
      return toElements(query(cy.getSubjectFromChain(subjectChain)));
    } catch {
      return [];
    }
  };

  return {
    hasSubject: resolveSubject(subjectChain) != null,
    countMatches: () => findMatches(step.calls).length,
    commands: {
      evaluate: (/** @type {any} */ { source, argument }) => bindToWindow(getScopeWindow(), source)(argument ?? undefined),
      findElements: (/** @type {(Probe.CypressLocator | null)[]} */ locators) => {
        const getRefs = bindToWindow(getScopeWindow(), config.scripts.refs);
        return locators.map((locator) => (locator ? getRefs(findMatches(decodeLocator(step, locator))) : []));
      },
      takeScreenshot: () => takeScreenshot(getScopeWindow()),
    },
  };
};

/**
 * Captures Cypress's whole window, with the boxes of the application and of `view` in it.
 * @param {Window} view
 * @returns {Promise<Probe.CypressScreenshot>}
 */
async function takeScreenshot(view) {
  // After a `cy.screenshot`, Electron paints only during a screencast.
  if (Cypress.isBrowser('electron')) await sendDevtoolsCommand('Page.startScreencast', { format: 'jpeg', maxWidth: 8, maxHeight: 8 });
  const { data } = await Cypress.Promise.resolve(sendDevtoolsCommand('Page.captureScreenshot')).timeout(SCREENSHOT_TIMEOUT_MS);
  return {
    base64: data,
    applicationBox: computeScreenBox(cy.state('window')),
    frameBox: computeScreenBox(view),
    frameSize: [view.innerWidth, view.innerHeight],
  };
}

/**
 * Returns `[left, top, right, bottom]` of `view` in device pixels. Cypress scales the application to fit its window.
 * @param {Window} view
 */
function computeScreenBox(view) {
  let x = 0;
  let y = 0;
  let scale = 1;
  for (let currentView = view; currentView !== top; ) {
    // Cypress hides its own frame element from the application.
    const frame = currentView === cy.state('window') ? cy.state('$autIframe')[0] : currentView.frameElement;
    const frameBox = frame.getBoundingClientRect();
    const frameScale = frameBox.width / frame.offsetWidth;
    x = frameBox.left + (frame.clientLeft + x) * frameScale;
    y = frameBox.top + (frame.clientTop + y) * frameScale;
    scale *= frameScale;
    currentView = frame.ownerDocument.defaultView;
  }
  return [x, y, x + view.innerWidth * scale, y + view.innerHeight * scale].map((edge) => Math.round(edge * devicePixelRatio));
}
