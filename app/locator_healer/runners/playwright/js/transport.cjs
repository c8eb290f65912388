// The probe's two channels to the healer: an event file for notifications, and the bridge for requests.
const fs = require('node:fs');
const path = require('node:path');
const { exchangeMessages } = require('../../js/exchange.cjs');
const { postJson } = require('../../js/post-json.cjs');
const config = require('./config.cjs');

/** @type {number | undefined} */
let eventFileDescriptor;

/**
 * Appends an event for `events.py`. Each process has its own file, so lines never interleave.
 * @type {Probe.EmitEvent<Probe.PlaywrightTopics>}
 */
exports.emitEvent = (topic, body) => {
  eventFileDescriptor ??= fs.openSync(path.join(config.tempDirectory, `events-${process.pid}.jsonl`), 'a');
  fs.writeSync(eventFileDescriptor, `${JSON.stringify({ topic, body })}\n`);
};

/** @type {Probe.SendRequest<Probe.PlaywrightTopics>} */
exports.sendRequest = (topic, body, commands) => exchangeMessages((message) => postJson(config.bridgeUrl, message), topic, body, commands);
