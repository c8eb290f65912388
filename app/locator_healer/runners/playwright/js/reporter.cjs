const { emitEvent } = require('./transport.cjs');

/** Reports the declared tests and the result of each to the healer. It prints nothing. */
module.exports = class {
  printsToStdio() {
    return false;
  }

  /** @type {(config: any, rootSuite: any) => void} */
  onBegin(config, rootSuite) {
    const internalValues = Object.getOwnPropertySymbols(config).map((symbol) => config[symbol]);
    const webServers = [config.webServer, ...internalValues.flatMap((value) => value?.webServers ?? [])].filter(Boolean);
    emitEvent('secret-candidates', [['variable', '', [process.env, ...webServers.map((server) => server.env)]]]);
    emitEvent('configured', {
      rootDirectory: config.rootDir,
      version: config.version,
      startsServer: webServers.length > 0,
      projects: config.projects.map((/** @type {any} */ { name, use, dependencies }) => ({
        name,
        dependencies,
        browser: use.browserName ?? use.defaultBrowserType ?? 'chromium',
        baseUrl: use.baseURL,
        testIdAttribute: use.testIdAttribute,
      })),
    });
    for (const test of rootSuite.allTests()) {
      let serialDepth = null;
      for (let suite = test.parent; suite; suite = suite.parent) {
        if (suite._parallelMode === 'serial') serialDepth = suite.titlePath().slice(2).filter(Boolean).length - 1;
      }
      emitEvent('test-declared', { test: describeTest(test), file: test.location.file, tags: test.tags ?? [], serialDepth });
    }
  }

  /** @type {(test: any, result: any) => void} */
  onTestEnd(test, { status, errors, duration }) {
    const error = errors.find((/** @type {any} */ { location }) => location) ?? errors[0];
    emitEvent('test-ended', {
      test: describeTest(test),
      status: normalizeStatus(status, test.expectedStatus),
      durationSeconds: duration / 1000,
      error: error?.message ?? error?.value ?? '',
      errorStack: error?.location ? [error.location] : [],
      rawStatus: status,
    });
  }

  /** @param {any} error */
  onError(error) {
    emitEvent('runner-error', error.message ?? error.value ?? '');
  }
};

/** @type {(status: string, expectedStatus: string) => 'passed' | 'failed' | 'skipped'} */
function normalizeStatus(status, expectedStatus) {
  if (status === 'skipped' || status === 'interrupted') return 'skipped';
  return status === expectedStatus ? 'passed' : 'failed';
}

/** @type {(test: any) => Probe.ProbeTest} */
function describeTest(test) {
  const [, project, spec, ...titles] = test.titlePath();
  return { id: test.id, spec, titles: titles.filter(Boolean), project, line: test.location.line, repeatIndex: test.repeatEachIndex };
}
