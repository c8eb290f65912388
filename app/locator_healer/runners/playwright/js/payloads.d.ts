/** Playwright's additions to the probe protocol. `payloads.py` documents and validates them. */
declare namespace Probe {
  interface PlaywrightOptions {
    arguments: string[];
    typedParameters: Record<string, string>;
  }

  interface PlaywrightLink {
    method: string;
    selector: string;
    stack: string[];
  }

  interface PlaywrightStep extends PlaywrightLink {
    links: PlaywrightLink[];
    params: Record<string, unknown>;
  }

  interface PlaywrightProject {
    name: string;
    dependencies: string[];
    browser: string;
    baseUrl?: string;
    testIdAttribute?: string;
  }

  interface PlaywrightConfigured {
    rootDirectory: string;
    version?: string;
    startsServer: boolean;
    projects: PlaywrightProject[];
  }

  interface PlaywrightTestDeclared {
    test: ProbeTest;
    file: string;
    tags: string[];
    serialDepth: number | null;
  }

  interface PlaywrightTestEnded extends TestEnded {
    rawStatus: string;
  }

  interface PlaywrightFingerprint {
    test: ProbeTest;
    selector: string;
    fingerprint: unknown;
  }

  interface PlaywrightNetworkActivity {
    testId: string;
    activity: { url: string; requests: object[]; errors: object[] };
  }

  interface PlaywrightTopics extends Topics<PlaywrightStep, string, PlaywrightTestEnded> {
    configured: Topic<PlaywrightConfigured>;
    'test-declared': Topic<PlaywrightTestDeclared>;
    'hook-installed': Topic<null>;
    usage: Topic<StepReference<PlaywrightStep>>;
    fingerprint: Topic<PlaywrightFingerprint>;
    'network-activity': Topic<PlaywrightNetworkActivity>;
    'runner-error': Topic<string>;
  }
}
