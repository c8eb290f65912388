// The commands with which the healer inspects a paused page, through the test's own Playwright client.
const vm = require('node:vm');
const config = require('./config.cjs');
const { getNetworkActivity } = require('./network-monitor.cjs');
const { applyTimeout } = require('./timeouts.cjs');

/** A page with a hanging navigation responds to nothing, so every command needs a timeout. */
const COMMAND_TIMEOUT_MS = 10_000;
const FRAME_TIMEOUT_MS = 1000;
/** @type {Map<string, any>} */
const functionsBySource = new Map();

/** @param {string} source */
function compilePageFunction(source) {
  if (!functionsBySource.has(source)) functionsBySource.set(source, vm.runInThisContext(`(${source})`));
  return functionsBySource.get(source);
}
exports.compilePageFunction = compilePageFunction;

/** @type {(frame: any) => Probe.Commands} */
exports.createPageCommands = (frame) => ({
  evaluate({ source, argument, frame: frameSelector }) {
    const evaluateInFrame = async () => {
      const root = frameSelector && (await frame.locator(`${frameSelector} >> :root`).elementHandle({ timeout: FRAME_TIMEOUT_MS }));
      return (root ? await root.ownerFrame() : frame).evaluate(`(${source})(${JSON.stringify(argument)})`);
    };
    return applyTimeout(evaluateInFrame(), COMMAND_TIMEOUT_MS);
  },
  /** @param {string[]} selectors */
  findElements(selectors) {
    const getRefs = compilePageFunction(config.scripts.refs);
    const queries = selectors.map((selector) => frame.locator(selector).evaluateAll(getRefs).catch(() => []));
    return applyTimeout(Promise.all(queries), COMMAND_TIMEOUT_MS);
  },
  async takeScreenshot() {
    // Hiding the caret would change the DOM.
    const png = await frame.page().screenshot({ scale: 'css', caret: 'initial', timeout: COMMAND_TIMEOUT_MS });
    return png.toString('base64');
  },
  getNetworkActivity: () => getNetworkActivity(frame.page()),
});
