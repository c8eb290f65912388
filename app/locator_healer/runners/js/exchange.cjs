/**
 * Runs the probe's side of one exchange with `bridge.py`: posts the request, executes the commands that the healer
 * sends back, and resolves to the healer's response.
 * @param {(message: object) => Promise<any>} postMessage
 * @param {string} topic
 * @param {unknown} body
 * @param {Probe.Commands} [commands]
 */
exports.exchangeMessages = async (postMessage, topic, body, commands = {}) => {
  let reply = await postMessage({ topic, body });
  while ('command' in reply) {
    let result;
    try {
      result = { value: await commands[reply.command](reply.argument) };
    } catch (error) {
      result = { error: String(error) };
    }
    reply = await postMessage({ exchangeId: reply.exchangeId, ...result });
  }
  return reply.response;
};
