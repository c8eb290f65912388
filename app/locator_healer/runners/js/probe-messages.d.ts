/** The protocol between a probe and the healer. `probe_messages.py` documents and validates it. */
declare namespace Probe {
  type SecretCandidate = [source: string, name: string, value: any];
  type Commands = Record<string, (argument: any) => unknown>;

  interface ProbePreview {
    origin: string;
    headers: Record<string, string>;
  }

  interface ProbeConfig<RunnerOptions> {
    mode: 'list' | 'heal' | 'verify' | 'record';
    root: string;
    tempDirectory: string;
    bridgeUrl: string;
    editedCopies: Record<string, string>;
    pausesOnMismatch: boolean;
    isObserved: boolean;
    repeatCount: number;
    preview: ProbePreview | null;
    scripts: Record<'activity' | 'refs' | 'fingerprint' | 'secretCandidates', string>;
    runner: RunnerOptions;
  }

  interface ProbeTest {
    spec: string;
    titles: string[];
    line: number;
    repeatIndex: number;
    project?: string;
    id?: string;
  }

  interface StepReference<Step> {
    test: ProbeTest;
    step: Step;
  }

  interface StepHistory<Step> {
    previousSteps: Step[];
    secondsSinceLastAction: number | null;
    secretCandidates: SecretCandidate[];
  }

  interface StepPaused<Step> extends StepReference<Step> {
    reason: 'mismatch' | 'observation' | 'every-step';
    matchCount: number | null;
    timeoutSeconds: number;
    history?: StepHistory<Step>;
  }

  interface StepResponse<Locator> {
    substitute: Locator | null;
    linkCount: number;
    failImmediately: boolean;
    completionId: number | null;
  }

  interface ErrorFrame {
    file: string;
    line: number;
    column: number;
  }

  interface TestEnded {
    test: ProbeTest;
    status: 'passed' | 'failed' | 'skipped';
    durationSeconds: number;
    error: string;
    errorStack: ErrorFrame[];
    secretCandidates?: SecretCandidate[];
  }

  interface Topic<Body, Response = null> {
    body: Body;
    response: Response;
  }

  /** The topics of every probe. The parameters are the runner's payloads. */
  interface Topics<Step, Locator, Ended extends TestEnded> {
    started: Topic<null>;
    'secret-candidates': Topic<SecretCandidate[]>;
    'file-read': Topic<string>;
    'test-ended': Topic<Ended>;
    origins: Topic<string[]>;
    'should-observe': Topic<StepReference<Step>, boolean>;
    'step-paused': Topic<StepPaused<Step>, StepResponse<Locator> | null>;
    'step-completed': Topic<number>;
  }

  type TopicMap<Map> = Record<keyof Map, Topic<unknown, unknown>>;
  type EmitEvent<Map extends TopicMap<Map>> = <Name extends keyof Map & string>(topic: Name, body: Map[Name]['body']) => void;
  type SendRequest<Map extends TopicMap<Map>> = <Name extends keyof Map & string>(
    topic: Name,
    body: Map[Name]['body'],
    commands?: Commands,
  ) => Promise<Map[Name]['response']>;
}
