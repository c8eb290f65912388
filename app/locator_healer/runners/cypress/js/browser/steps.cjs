// Groups Cypress's command queue into steps, and serializes them for the healer.
const config = require('./config.cjs');
const { unwrapCustomQuery } = require('./queries.cjs');

/** Built-in queries that take no selector. Any other unknown query is a custom one. */
const NON_LOCATOR_QUERIES = 'as debug document focused hash invoke its location pause readFile root title url window'.split(' ');
/** Cypress inserts these into a chain by itself. */
const INTERNAL_COMMANDS = ['within-restore', 'end-logGroup'];
const MAX_FOLLOWING_COMMANDS = 8;
const MAX_STACK_FRAMES = 50;

/** @type {WeakMap<object, CypressCommand>} */
const callersByAttributes = new WeakMap();
/** @type {WeakSet<CypressCommand>} */
const assignedCommands = new WeakSet();

/** Commands inside a custom command or a callback are enqueued later, with a stack that no longer shows the caller. */
exports.trackCallers = () => {
  Error.stackTraceLimit = MAX_STACK_FRAMES;
  Cypress.on('command:enqueued', (/** @type {object} */ attributes) => callersByAttributes.set(attributes, cy.state('current')));
};

/**
 * Returns the step that starts at `firstCommand`, if any. Each command is assigned to at most one step.
 * @param {CypressCommand} firstCommand
 * @returns {CypressStep | undefined}
 */
exports.readStep = (firstCommand) => {
  const commands = [];
  const calls = [];
  for (let command = firstCommand; command && !assignedCommands.has(command); command = findNextInChain(command)) {
    const call = readLocatorCall(command);
    if (!call || (commands.length && call.name === 'get')) break;
    assignedCommands.add(command);
    commands.push(command);
    calls.push(call);
  }
  return commands.length ? { commands, calls, followingCommands: listFollowingCommands(commands.at(-1)) } : undefined;
};

/** @type {(step: CypressStep) => Probe.CypressChain} */
exports.describeStep = ({ calls, followingCommands }) => ({
  calls: calls.map(({ name, args, stack }) => ({ name, args: encodeArgument(args), stack })),
  following: followingCommands.map((command) => ({ name: command.get('name'), args: encodeArgument(command.get('args')) })),
  stack: getInvocationStack(followingCommands[0]),
});

/** @param {CypressCommand} command */
function readLocatorCall(command) {
  const name = command.get('name');
  if (!(command.get('query') || name === 'xpath') || NON_LOCATOR_QUERIES.includes(name)) return undefined;
  const call = config.runner.locatorCommands.includes(name) ? { name, args: command.get('args'), stack: '' } : unwrapCustomQuery(command);
  const isAlias = call?.name === 'get' && String(call.args[0]).startsWith('@');
  return call && !isAlias ? { ...call, stack: call.stack + getInvocationStack(command) } : undefined;
}

/** @type {(command: CypressCommand) => string} */
function getInvocationStack(command) {
  if (!command || config.mode === 'record') return '';
  return `\n${command.get('userInvocationStack') ?? ''}${getInvocationStack(callersByAttributes.get(command.attributes))}`;
}

/**
 * Returns the command that receives the subject of `command`. A chain that ends in a custom command continues at its caller.
 * @param {CypressCommand} command
 */
function findNextInChain(command) {
  const nextCommand = command.get('next');
  if (INTERNAL_COMMANDS.includes(nextCommand?.get('name'))) return undefined;
  const subjectLinks = cy.state('subjectLinks') ?? {};
  for (let chainerId = command.get('chainerId'); nextCommand && chainerId; chainerId = subjectLinks[chainerId]) {
    if (chainerId === nextCommand.get('chainerId')) return nextCommand;
  }
  return undefined;
}

/**
 * Lists the rest of the chain after `lastQuery`. A chain that ends in an alias continues at the alias's first use.
 * @param {CypressCommand} lastQuery
 * @returns {CypressCommand[]}
 */
function listFollowingCommands(lastQuery) {
  const commands = [];
  for (let command = findNextInChain(lastQuery); command && commands.length < MAX_FOLLOWING_COMMANDS; command = findNextInChain(command)) {
    if (command.get('name') === 'get') break;
    commands.push(command);
  }
  if (commands.length !== 1 || commands[0].get('name') !== 'as') return commands;
  const alias = `@${commands[0].get('args')[0]}`;
  let aliasQuery = commands[0];
  while (aliasQuery && !(aliasQuery.get('name') === 'get' && aliasQuery.get('args')[0] === alias)) aliasQuery = aliasQuery.get('next');
  return aliasQuery ? [...commands, ...listFollowingCommands(aliasQuery)] : commands;
}

/**
 * Converts `value` to JSON. Functions, elements and other class instances become empty objects.
 * @type {(value: any, depth?: number) => any}
 */
function encodeArgument(value, depth = 0) {
  const { _ } = Cypress;
  if (_.isRegExp(value)) return { $pattern: [value.source, value.flags] };
  if (!_.isObject(value)) return value ?? null;
  if (depth > 1) return {};
  if (Array.isArray(value)) return value.map((item) => encodeArgument(item, depth + 1));
  return _.isPlainObject(value) ? _.mapValues(value, (/** @type {unknown} */ item) => encodeArgument(item, depth + 1)) : {};
}
