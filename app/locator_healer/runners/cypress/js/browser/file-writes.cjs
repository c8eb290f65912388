// Reports `cy.writeFile` and downloads to `file_writes.py`, which logs them for the undo.
const { sendRequest } = require('./transport.cjs');

/** @type {Promise<unknown>} */
let pendingMessages = Promise.resolve();

/** Resolves when every download event so far is logged. */
exports.waitForDownloadMessages = () => pendingMessages;

exports.reportDownloads = () => {
  /** @type {Probe.EmitEvent<Probe.CypressTopics>} */
  const enqueueMessage = (topic, body) => {
    pendingMessages = pendingMessages.then(() => sendRequest(topic, body)).catch(() => {});
  };
  const { start, end } = Cypress.downloads;
  Cypress.downloads.start = (/** @type {any} */ download) => {
    enqueueMessage('download-begin', { id: String(download.id), path: download.filePath });
    return start(download);
  };
  Cypress.downloads.end = (/** @type {any} */ download, /** @type {boolean} */ isCanceled) => {
    if (!isCanceled) enqueueMessage('write-end', String(download.id));
    return end(download, isCanceled);
  };
};

/**
 * Returns the `write-begin` message for the arguments of `cy.writeFile`, or undefined if Cypress rejects them.
 * @param {any[]} parameters
 * @returns {Probe.CypressFileWrite | undefined}
 */
exports.describeWriteFile = ([name, contents, encoding, options]) => {
  const settings = encoding && typeof encoding === 'object' ? encoding : { encoding, ...options };
  const isSerialized = contents && typeof contents === 'object' && !Cypress.Buffer.isBuffer(contents);
  try {
    const data = Cypress.Buffer.from(isSerialized ? JSON.stringify(contents, null, 2) : contents, settings.encoding ?? 'utf8');
    const directory = Cypress.config('projectRoot');
    return { id: `write-${Math.random()}`, directory, name: String(name), base64: data.toString('base64'), flag: String(settings.flag ?? 'w') };
  } catch {
    return undefined;
  }
};
