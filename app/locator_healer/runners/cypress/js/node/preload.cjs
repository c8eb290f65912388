// Every Node.js process under the test command loads this file, including web servers. Only Cypress's are affected.
const childProcess = require('node:child_process');
const path = require('node:path');
const { isMainThread } = require('node:worker_threads');
const config = require('./config.cjs');

// These would record to Cypress Cloud, write the user's reports, or keep the run from exiting.
const DROPPED_OPTIONS = ['--record', '--key', '--group', '--tag', '--ci-build-id', '--auto-cancel-after-failures', '--reporter-options'];
const DROPPED_FLAGS = ['--parallel', '--no-exit'];

if (/require_async_child(\.js)?$/.test(process.argv[1] ?? '')) {
  if (isMainThread) require('./node-events.cjs').instrumentConfigProcess();
} else if (config.mode !== 'record') {
  interceptBinarySpawn();
}

/** `cypress run`, package scripts and the module API all start the binary with `spawn`, and with long option names. */
function interceptBinarySpawn() {
  childProcess.spawn = new Proxy(childProcess.spawn, {
    apply(spawn, self, parameters) {
      const [program, args, options] = parameters;
      if (!Array.isArray(args) || !args.includes('--run-project')) return Reflect.apply(spawn, self, parameters);
      const requestedBrowser = args.includes('--browser') ? args[args.indexOf('--browser') + 1] : '';
      const browser = /chrom|edge|electron/i.test(requestedBrowser) ? requestedBrowser : config.runner.browser;
      return spawn(program, rewriteArguments(args, browser), { ...options, env: addDevtoolsPort(options.env, browser) });
    },
  });
}

/** @type {(args: string[], browser: string) => string[]} */
function rewriteArguments(args, browser) {
  // `--spec` is a list of globs, so `*` replaces special characters. `?` does not match in a directory name.
  const specGlobs = config.runner.specs.map((spec) => path.relative('', spec).replace(/[,*[\]{}()!+@|]+/g, '*'));
  const overrides = { '--spec': specGlobs.join(','), '--browser': browser, '--reporter': String(config.runner.configOverrides.reporter) };
  const keptArguments = [];
  for (let index = 0; index < args.length; index++) {
    if (args[index] in overrides || DROPPED_OPTIONS.includes(args[index])) index++;
    else if (!DROPPED_FLAGS.includes(args[index])) keptArguments.push(args[index]);
  }
  return [...keptArguments, ...Object.entries(overrides).flat()];
}

/**
 * Electron is Cypress's own process, so it takes the port from another variable than a browser that Cypress starts.
 * @type {(env: NodeJS.ProcessEnv, browser: string) => NodeJS.ProcessEnv}
 */
function addDevtoolsPort(env, browser) {
  const port = config.runner.devtoolsPort;
  if (browser !== 'electron') return { ...env, CYPRESS_REMOTE_DEBUGGING_PORT: String(port) };
  return { ...env, ELECTRON_EXTRA_LAUNCH_ARGS: `${env.ELECTRON_EXTRA_LAUNCH_ARGS ?? ''} --remote-debugging-port=${port}`.trim() };
}
