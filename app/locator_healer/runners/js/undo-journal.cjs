// Writes the journal that `protection/journal.py` reads. That module documents the records.
const { createHash, randomUUID } = require('node:crypto');
const { appendFileSync, constants, copyFileSync, existsSync, lstatSync, mkdirSync } = require('node:fs');
const { readFileSync, readlinkSync, unlinkSync, writeFileSync } = require('node:fs');
const path = require('node:path');

/** Equal to `MAX_DIGEST_BYTES` in `protection/file_state.py`. */
const MAX_DIGEST_BYTES = 64 * 1024;

/**
 * @typedef {object} FileState
 * @property {'missing' | 'file' | 'directory' | 'symlink' | 'other'} kind
 * @property {number} [mode]
 * @property {number} [size]
 * @property {string} [digest] SHA-256 of a file of at most MAX_DIGEST_BYTES
 * @property {string} [target]
 * @property {string} [inode]
 * @property {string} [mtime]
 * @property {string} [ctime]
 *
 * @typedef {object} Prediction
 * @property {Partial<FileState>} [expected] fields of the state after the operation
 * @property {number} [appended_size] bytes that the operation adds to the end of the file
 * @property {number} [offset] where `data`, or the content of `data_path`, is written
 * @property {Buffer} [data]
 * @property {string} [data_path]
 *
 * @typedef {{file: string, predict: (before: FileState) => Prediction}} Change
 */

/** @type {(content: Buffer | string) => string} */
const computeDigest = (content) => createHash('sha256').update(content).digest('hex');

/** @type {(file: string) => FileState} */
function readState(file) {
  try {
    const stats = lstatSync(file, { bigint: true });
    const mode = Number(stats.mode) & 0o7777;
    if (stats.isSymbolicLink()) return { kind: 'symlink', target: readlinkSync(file) };
    if (!stats.isFile()) return { kind: stats.isDirectory() ? 'directory' : 'other', mode };
    const size = Number(stats.size);
    const digest = size <= MAX_DIGEST_BYTES ? computeDigest(readFileSync(file)) : undefined;
    return { kind: 'file', mode, size, digest, inode: `${stats.ino}`, mtime: `${stats.mtimeNs}`, ctime: `${stats.ctimeNs}` };
  } catch (/** @type {any} */ error) {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return { kind: 'missing' };
    throw error;
  }
}

/**
 * Creates the journal's directory, and returns a function that logs the start of a change.
 * The function that it returns in turn logs the end.
 * @param {string} directory
 * @returns {(change: Change, before?: FileState) => () => void}
 */
function openJournal(directory) {
  mkdirSync(directory, { recursive: true });
  // One write with O_APPEND orders the records of all processes. The leading newline ends a truncated record.
  /** @type {(record: object) => void} */
  const appendRecord = (record) => appendFileSync(path.join(directory, 'journal.jsonl'), `\n${JSON.stringify(record)}\n`);

  return ({ file, predict }, knownBefore) => {
    const id = randomUUID();
    appendRecord({ type: 'begin', id, path: file });
    const before = knownBefore ?? readState(file);
    // Holds the last state that needs no backup: it has one, or the run wrote it.
    const cachePath = path.join(directory, `${computeDigest(file)}.state`);
    if (before.kind === 'file' && !(existsSync(cachePath) && readFileSync(cachePath, 'utf8') === JSON.stringify(before))) {
      copyFileSync(file, path.join(directory, `${id}.backup`), constants.COPYFILE_FICLONE);
    }
    const { data, ...prediction } = predict(before);
    if (data) writeFileSync((prediction.data_path = path.join(directory, `${id}.data`)), data);
    appendRecord({ type: 'prepare', id, path: file, before, ...prediction });
    writeFileSync(cachePath, JSON.stringify(before));

    return () => {
      const after = readState(file);
      appendRecord({ type: 'end', id, path: file, after });
      const fields = Object.entries(prediction.expected ?? {});
      if (fields.every(([name, value]) => value === undefined || Reflect.get(after, name) === value)) {
        writeFileSync(cachePath, JSON.stringify(after));
      }
      if (data) unlinkSync(String(prediction.data_path));
    };
  };
}

module.exports = { MAX_DIGEST_BYTES, computeDigest, openJournal, readState };
