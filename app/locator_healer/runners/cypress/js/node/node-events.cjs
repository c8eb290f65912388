// Runs in the process where Cypress loads its config and bundles specs, whatever language the config is in.
const fs = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const { exchangeMessages } = require('../../../js/exchange.cjs');
const { postJson } = require('../../../js/post-json.cjs');
const config = require('./config.cjs');
const { wrapEsbuild } = require('./esbuild.cjs');

/** @type {Probe.SendRequest<Probe.CypressTopics>} */
const sendRequest = (topic, body) => exchangeMessages((message) => postJson(config.bridgeUrl, message), topic, body);

exports.instrumentConfigProcess = () => {
  if (config.mode === 'record') {
    sendRequest('started', null).catch(() => {});
  } else {
    require('../../../js/undo-log.cjs').logWrites(config.root, config.tempDirectory);
    require('../../../js/overlay.cjs').installOverlay(config.editedCopies, (file) => sendRequest('file-read', file));
  }
  const loader = /** @type {any} */ (Module);
  loader._load = new Proxy(loader._load, {
    apply(original, self, args) {
      const loadedModule = /** @type {any} */ (Reflect.apply(original, self, args));
      if (args[0] === './run_plugins' && loadedModule.RunPlugins) wrapSetupNodeEvents(loadedModule.RunPlugins.prototype);
      return args[0] === 'esbuild' && config.mode !== 'record' ? wrapEsbuild(loadedModule, config.editedCopies) : loadedModule;
    },
  });
};

/** @param {any} prototype of Cypress's `RunPlugins` */
function wrapSetupNodeEvents(prototype) {
  const original = prototype.runSetupNodeEvents;
  prototype.runSetupNodeEvents = function (/** @type {any} */ initialConfig, /** @type {Function} */ userSetup) {
    if (initialConfig.testingType !== 'e2e' && config.mode === 'record') return original.call(this, initialConfig, userSetup);
    return original.call(this, initialConfig, async (/** @type {Function} */ on, /** @type {any} */ cypressConfig) => {
      if (cypressConfig.testingType !== 'e2e') throw new Error('locator-healer heals end-to-end tests, not component tests.');
      // Cypress keeps only the last handler of an event, so the probe's handlers call the user's.
      /** @type {Record<string, Function>} */
      const userHandlers = {};
      const registerHandler = (/** @type {string} */ event, /** @type {Function} */ handler) => {
        userHandlers[event] = handler;
        return on(event, handler);
      };
      const userOverrides = await userSetup(registerHandler, cypressConfig);
      const { env, baseUrl, projectRoot, downloadsFolder } = { ...cypressConfig, ...userOverrides };
      // `env` merges the config, cypress.env.json, CYPRESS_* and --env. The config may have loaded dotenv files.
      await sendRequest('secret-candidates', [['variable', '', [process.env, env]]]);

      const preprocessor = userHandlers['file:preprocessor'] ?? this._getDefaultPreprocessor(cypressConfig);
      on('file:preprocessor', wrapPreprocessor(preprocessor, projectRoot));
      if (config.mode === 'record') return userOverrides;

      on('before:browser:launch', async (/** @type {any} */ browser, /** @type {any} */ defaultOptions) => {
        const launchOptions = (await userHandlers['before:browser:launch']?.(browser, defaultOptions)) ?? defaultOptions;
        if (browser.name !== 'electron') launchOptions.args.push(...config.runner.browserArguments);
        return launchOptions;
      });
      on('after:spec', async (/** @type {unknown[]} */ ...args) => {
        try {
          return await userHandlers['after:spec']?.(...args);
        } catch {
          // These handlers often read the video or the report, which this run does not produce.
        }
      });
      await sendRequest('configured', { baseUrl, downloadsDirectory: path.resolve(projectRoot, downloadsFolder) });
      return { ...userOverrides, ...config.runner.configOverrides };
    });
  };
}

/**
 * Appends the browser probe to each bundle. It therefore needs no support file, passes through no preprocessor, and
 * moves no line that the source map describes.
 * @param {Function} preprocessor
 * @param {string} projectRoot
 */
function wrapPreprocessor(preprocessor, projectRoot) {
  return async (/** @type {{filePath: string}} */ file) => {
    const bundlePath = await preprocessor(file);
    const servedPath = path.join(fs.mkdtempSync(path.join(config.tempDirectory, 'bundle-')), path.basename(bundlePath));
    const probeSource = fs.readFileSync(config.runner.browserProbePath, 'utf8');
    fs.writeFileSync(servedPath, `${fs.readFileSync(bundlePath, 'utf8')}\n;${probeSource}`);
    if (config.mode !== 'record') {
      await sendRequest('bundle-built', { projectRoot, workingDirectory: process.cwd(), entryPath: file.filePath, bundlePath });
    }
    return servedPath;
  };
}
