const fs = require('node:fs');
const path = require('node:path');
const { createChangeTable } = require('./file-changes.cjs');
const { openJournal } = require('./undo-journal.cjs');

/** @typedef {import('./undo-journal.cjs').Change} Change */

const FILE_HANDLE_METHODS = ['write', 'writev', 'writeFile', 'appendFile', 'truncate', 'chmod', 'utimes'];

/** @type {(data: any) => boolean} */
const isChunkSource = (data) =>
  typeof data === 'object' && !ArrayBuffer.isView(data) && Boolean(data?.[Symbol.asyncIterator] ?? data?.[Symbol.iterator]);

/**
 * Logs each change that this process makes to the checkout, so that `protection/undo.py` can revert it.
 * Tests write sessions, screenshots and snapshots there, and read them again, so the writes themselves must happen.
 * @param {string} root
 * @param {string} tempDirectory
 */
exports.logWrites = (root, tempDirectory) => {
  const beginChange = openJournal(path.join(tempDirectory, 'undo'));
  const table = createChangeTable(root, tempDirectory);
  // Node.js implements some functions of `fs` with others, and the journal uses them too.
  let isNestedCall = false;

  /** @type {<Result>(action: () => Result) => Result} */
  function runUnlogged(action) {
    const wasNestedCall = isNestedCall;
    isNestedCall = true;
    try {
      return action();
    } finally {
      isNestedCall = wasNestedCall;
    }
  }

  /**
   * An invalid argument or path is for the original function to report. A change without an entry is never reverted.
   * @type {<Result>(action: () => Result) => Result | undefined}
   */
  function tryLogging(action) {
    try {
      return runUnlogged(action);
    } catch (/** @type {any} */ error) {
      // Without space for the backup, the write must not happen.
      if (error.code === 'ENOSPC' || error.code === 'EDQUOT') throw error;
      return undefined;
    }
  }

  /** @type {(name: string, values: any[]) => {changes: Change[], end: () => void}} */
  function beginCall(name, values) {
    const changes = tryLogging(() => table.describers[name]?.(...values)) ?? [];
    const endCallbacks = changes.map((change) => tryLogging(() => beginChange(change)));
    return { changes, end: () => endCallbacks.splice(0).forEach((endChange) => endChange && tryLogging(endChange)) };
  }

  /** @type {(name: string, values: any[], changes: Change[], result: any) => void} */
  function handleResult(name, values, changes, result) {
    if (name === 'rename') table.renameDescriptors(values[0], values[1]);
    if (name.startsWith('mkdtemp')) {
      for (const change of table.describeCreatedDirectory(result.path ?? result)) beginChange(change, { kind: 'missing' })();
    }
    if (name === 'open' && changes.length) {
      table.registerDescriptor(result.fd ?? result, changes[0].file, values[1]);
      if (typeof result === 'object') for (const method of FILE_HANDLE_METHODS) wrapFunction(result, method, method, 'handle');
    }
  }

  /**
   * Logs each chunk of a stream that `writeFile` consumes. It requests a chunk only after it has written the last one.
   * @type {(name: string, values: any[], call: (chunks: AsyncIterable<unknown>) => Promise<unknown>) => Promise<unknown>}
   */
  function writeChunks(name, [target, chunks, options], call) {
    let operation = beginCall(name, [target, '', options]);
    async function* logChunks() {
      operation.end();
      for await (const chunk of chunks) {
        operation = beginCall('appendFile', [target, chunk, options?.encoding ?? (typeof options === 'string' ? options : null)]);
        yield chunk;
        operation.end();
      }
    }
    return runUnlogged(() => call(logChunks())).finally(() => operation.end());
  }

  /** @type {(owner: any, key: string, name: string, style: 'sync' | 'callback' | 'promise' | 'handle') => void} */
  function wrapFunction(owner, key, name, style) {
    if (!owner[key]) return;
    owner[key] = new Proxy(owner[key], {
      apply(original, self, parameters) {
        const callOriginal = () => Reflect.apply(original, self, parameters);
        if (isNestedCall) return callOriginal();
        const values = style === 'handle' ? [owner, ...parameters] : [...parameters];
        const isPromise = style === 'promise' || style === 'handle';
        if (isPromise && name.endsWith('File') && name !== 'copyFile' && isChunkSource(values[1])) {
          return writeChunks(name, values, (chunks) => {
            parameters[style === 'handle' ? 0 : 1] = chunks;
            return callOriginal();
          });
        }
        const { changes, end } = beginCall(name, values);
        if (!changes.length && !name.startsWith('mkdtemp')) return callOriginal();
        /** @type {(result: any) => any} */
        const handleSuccess = (result) => {
          end();
          tryLogging(() => handleResult(name, values, changes, result));
          return result;
        };
        /** @type {(error: unknown) => never} */
        const handleError = (error) => {
          end();
          throw error;
        };
        const callbackIndex = style === 'callback' ? parameters.map((value) => typeof value).lastIndexOf('function') : -1;
        if (callbackIndex >= 0) {
          const callback = parameters[callbackIndex];
          parameters[callbackIndex] = (/** @type {any[]} */ ...results) => {
            if (results[0]) end();
            else handleSuccess(results[1]);
            return callback(...results);
          };
        }
        try {
          const result = runUnlogged(callOriginal);
          if (isPromise) return /** @type {Promise<unknown>} */ (result).then(handleSuccess, handleError);
          return style === 'sync' ? handleSuccess(result) : result;
        } catch (error) {
          return handleError(error);
        }
      },
    });
  }

  // Write streams need no wrapper: they call `fs.open`, `fs.write` and `fs.writev`.
  for (const name of [...Object.keys(table.describers), 'mkdtemp', 'mkdtempDisposable']) {
    wrapFunction(fs, name, name, 'callback');
    wrapFunction(fs, `${name}Sync`, name, 'sync');
    wrapFunction(fs.promises, name, name, 'promise');
  }
  require('node:module').syncBuiltinESMExports();
};
