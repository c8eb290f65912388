// The probe uses parts of Cypress that its published types omit.
declare const Cypress: any;
declare const cy: any;
declare const expect: any;

/** An entry of Cypress's command queue. */
type CypressCommand = any;

/** The consecutive queries that together find the elements for one action or assertion. */
interface CypressStep {
  commands: CypressCommand[];
  /** One for each of `commands`. A custom query is represented by the built-in one that it calls. */
  calls: Required<Probe.CypressCall>[];
  /** The rest of the chain, which receives the elements. */
  followingCommands: CypressCommand[];
}
