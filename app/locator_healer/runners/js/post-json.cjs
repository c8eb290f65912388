// Uses node:http because Node.js 16 has no global fetch.
const http = require('node:http');
const { json } = require('node:stream/consumers');

const agent = new http.Agent({ keepAlive: true });

/**
 * Sends `message` to `url` as JSON, and resolves to the parsed response body.
 * @type {(url: string, message: object) => Promise<any>}
 */
exports.postJson = (url, message) =>
  new Promise((resolve, reject) => {
    const request = http.request(url, { method: 'POST', agent }, (response) => json(response).then(resolve, reject));
    request.on('error', reject).end(JSON.stringify(message));
  });
