// Every Node.js process under the test command loads this file, including web servers. Only Playwright's are patched.
const Module = require('node:module');
const { isMainThread } = require('node:worker_threads');

const scriptPath = (process.argv[1] ?? '').replaceAll('\\', '/');
const isTestCommand = /playwright(\/test)?(\/cli(\.js)?)?$/.test(scriptPath) && process.argv[2] === 'test';
const isWorker = /playwright(\/test)?\/lib\/\w+\/\w*[pP]rocess(Entry)?\.js$/.test(scriptPath);
// The thread that loads ES modules has no command line of its own.
const isLoaderThread = !isMainThread && process.env.LOCATOR_HEALER_PID === String(process.pid);

if (isTestCommand || isWorker || isLoaderThread) {
  process.env.LOCATOR_HEALER_PID = String(process.pid);
  const config = require('./config.cjs');
  const { emitEvent } = require('./transport.cjs');
  if (isTestCommand && isMainThread) {
    process.argv.push(...config.runner.arguments);
    emitEvent('started', null);
  }
  if (config.mode !== 'record') require('../../js/undo-log.cjs').logWrites(config.root, config.tempDirectory);
  if (config.mode === 'verify') require('../../js/overlay.cjs').installOverlay(config.editedCopies, (file) => emitEvent('file-read', file));
  if (isWorker && isMainThread && config.mode !== 'list') interceptPlaywrightImports();
}

/** Hooks Playwright as the worker loads it. Resolving it from here would fail under pnpm, or find another copy. */
function interceptPlaywrightImports() {
  const { installHook, setTestInfoSource } = require('./hook.cjs');
  const loader = /** @type {any} */ (Module);
  loader._load = new Proxy(loader._load, {
    apply(original, self, args) {
      const loadedModule = /** @type {any} */ (Reflect.apply(original, self, args));
      if (args[0] === 'playwright-core') installHook(loadedModule);
      else if (/\/globals(\.js)?$/.test(args[0]) && loadedModule?.currentTestInfo) setTestInfoSource(loadedModule.currentTestInfo);
      return loadedModule;
    },
  });
}
