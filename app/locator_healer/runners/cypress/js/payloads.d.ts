/** Cypress's additions to the probe protocol. `payloads.py` documents and validates them. */
declare namespace Probe {
  /** A number is an index into the paused step's own calls. */
  type CypressLocator = (CypressCall | number)[];

  interface CypressOptions {
    specs: string[];
    browser: string;
    browserArguments: string[];
    browserProbePath: string;
    devtoolsPort: number;
    configOverrides: Record<string, unknown>;
    locatorCommands: string[];
    actionCommands: string[];
    typingCommands: string[];
  }

  interface CypressCall {
    name: string;
    args: any[];
    stack?: string;
  }

  interface CypressChain {
    calls: CypressCall[];
    following: CypressCall[];
    stack?: string;
    passesWithoutElement?: boolean;
    hasSubject?: boolean;
    fingerprint?: unknown;
  }

  interface CypressPageError {
    message: string;
    sourceUrl: string;
    timeMs: number;
  }

  interface CypressApplicationState {
    url: string;
    resetTimeMs: number;
    captureTimeMs: number;
    errors: CypressPageError[];
    visits: [requestedUrl: string, finalUrl: string][];
    stubbedRequests: string[];
  }

  interface CypressScreenshot {
    base64: string;
    applicationBox: number[];
    frameBox: number[];
    frameSize: number[];
  }

  interface CypressConfigured {
    baseUrl?: string | null;
    downloadsDirectory: string;
  }

  interface CypressBundleBuilt {
    projectRoot: string;
    workingDirectory: string;
    entryPath: string;
    bundlePath: string;
  }

  interface CypressTestDeclared {
    test: ProbeTest;
    tags: string[];
    isIsolated: boolean;
  }

  interface CypressSpecLoaded {
    spec: string;
    tests: CypressTestDeclared[];
    targetId: string;
  }

  interface CypressTestEnded extends TestEnded {
    steps: CypressChain[];
    lastCommand?: string;
    application?: CypressApplicationState;
  }

  interface CypressFile {
    directory: string;
    name: string;
  }

  interface CypressFileWrite extends CypressFile {
    id: string;
    base64: string;
    flag: string;
  }

  interface CypressDownload {
    id: string;
    path: string;
  }

  interface CypressTopics extends Topics<CypressChain, CypressLocator, CypressTestEnded> {
    configured: Topic<CypressConfigured>;
    'bundle-built': Topic<CypressBundleBuilt>;
    'spec-loaded': Topic<CypressSpecLoaded, boolean[]>;
    'resolve-fixture': Topic<CypressFile, string | null>;
    'write-begin': Topic<CypressFileWrite>;
    'download-begin': Topic<CypressDownload>;
    'write-end': Topic<string>;
  }
}
