// For each function of `fs`: the paths that a call changes, and the state that it is expected to leave there.
const { constants, existsSync, fstatSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { MAX_DIGEST_BYTES, computeDigest, readState } = require('./undo-journal.cjs');

/**
 * @typedef {import('./undo-journal.cjs').Change} Change
 * @typedef {import('./undo-journal.cjs').FileState} FileState
 * @typedef {import('./undo-journal.cjs').Prediction} Prediction
 * @typedef {{file: string, inode: string, isAppend: boolean, position?: number}} Descriptor
 *   `position` is undefined if reads also move it.
 */

const EMPTY_BUFFER = Buffer.alloc(0);

/** @type {(target: any) => string} */
const toPathString = (target) => (target instanceof URL ? fileURLToPath(target) : String(target));

/**
 * Resolves the symlinks of a path that need not exist. The last component is resolved only if `followsLink` is true.
 * @type {(file: string, followsLink: boolean) => string}
 */
function resolvePath(file, followsLink) {
  if (followsLink && existsSync(file)) return realpathSync.native(file);
  const parent = path.dirname(file);
  if (parent === file) return path.resolve(file);
  const resolved = path.join(resolvePath(parent, true), path.basename(file));
  if (!followsLink || !lstatSync(resolved, { throwIfNoEntry: false })?.isSymbolicLink()) return resolved;
  return resolvePath(path.resolve(path.dirname(resolved), readlinkSync(resolved)), true);
}

/**
 * Lists `root` (as '') and its descendants, relative to `root`, without following symlinks.
 * @type {(root: string, relative?: string) => string[]}
 */
function listTree(root, relative = '') {
  const file = path.join(root, relative);
  if (!lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) return [relative];
  return [relative, ...readdirSync(file).flatMap((name) => listTree(root, path.join(relative, name)))];
}

/** @type {(flags: string | number) => {isWrite: boolean, isAppend: boolean, isTruncate: boolean, isRead: boolean}} */
function parseFlags(flags) {
  if (typeof flags !== 'number') {
    return { isWrite: /[wa+]/.test(flags), isAppend: /a/.test(flags), isTruncate: /w/.test(flags), isRead: /[r+]/.test(flags) };
  }
  const { O_WRONLY, O_RDWR, O_CREAT, O_APPEND, O_TRUNC } = constants;
  return {
    isWrite: Boolean(flags & (O_WRONLY | O_RDWR | O_CREAT)),
    isAppend: Boolean(flags & O_APPEND),
    isTruncate: Boolean(flags & O_TRUNC),
    isRead: !(flags & O_WRONLY),
  };
}

/** @type {(data: any, encoding?: any) => Buffer} */
function toBuffer(data, encoding) {
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.from(data, typeof encoding === 'string' ? /** @type {BufferEncoding} */ (encoding) : undefined);
}

/**
 * Predicts the state of `file` with its first `keptSize` bytes kept, `data` at `offset`, and a length of `size`.
 * @type {(file: string, keptSize: number, data: Buffer, offset: number, size: number) => Partial<FileState>}
 */
function predictContent(file, keptSize, data, offset, size) {
  if (Math.max(size, keptSize) > MAX_DIGEST_BYTES) return { kind: 'file', size };
  const content = Buffer.alloc(size);
  if (keptSize) readFileSync(file).copy(content);
  data.copy(content, offset);
  return { kind: 'file', size, digest: computeDigest(content) };
}

/** @type {(file: string, data: Buffer, position: number | 'end', isTruncate?: boolean) => Change} */
const describeWrite = (file, data, position, isTruncate) => ({
  file,
  predict(before) {
    const keptSize = isTruncate ? 0 : (before.size ?? 0);
    const offset = position === 'end' ? keptSize : position;
    const size = data.length ? Math.max(keptSize, offset + data.length) : keptSize;
    const expected = predictContent(file, keptSize, data, offset, size);
    const isAppend = !isTruncate && (offset >= keptSize || !data.length);
    return { expected, data, offset, appended_size: isAppend ? data.length : undefined };
  },
});

/** @type {(file: string, expected?: Partial<FileState>) => Change} */
const describeResult = (file, expected) => ({ file, predict: () => ({ expected }) });

/** @type {(state: FileState) => Partial<FileState>} */
const selectContentFields = ({ kind, size, digest, target, inode, mtime }) => ({ kind, size, digest, target, inode, mtime });

/** @type {(file: string, source: string) => Change} */
const describeCopy = (file, source) => ({
  file,
  predict() {
    const { kind, size, digest } = readState(source);
    return { expected: { kind, size, digest }, ...(kind === 'file' && { data_path: source, offset: 0 }) };
  },
});

/** @type {(directory: string) => Change[]} */
function describeMissingDirectories(directory) {
  if (existsSync(directory)) return [];
  return [...describeMissingDirectories(path.dirname(directory)), describeResult(directory, { kind: 'directory' })];
}

/**
 * Creates the table of `fs` functions for one process.
 * @param {string} root the checkout
 * @param {string} tempDirectory the run's own directory, which is never logged
 */
function createChangeTable(root, tempDirectory) {
  /** @type {Map<number, Descriptor>} */
  const descriptors = new Map();

  /** @type {(file: string, directory: string) => boolean} */
  const isInside = (file, directory) => file.startsWith(directory + path.sep);
  /** @type {(file: string) => boolean} */
  const isInCheckout = (file) => isInside(file, root) && !path.relative(root, file).split(path.sep).includes('node_modules');

  /** @type {(target: any) => Descriptor | undefined} */
  function findDescriptor(target) {
    const fileDescriptor = target?.fd ?? target;
    const descriptor = descriptors.get(fileDescriptor);
    if (!descriptor) return undefined;
    // The number may have been reused, or the path may now name another file.
    const inodes = [fstatSync(fileDescriptor, { bigint: true }), lstatSync(descriptor.file, { bigint: true, throwIfNoEntry: false })];
    return inodes.every((stats) => `${stats?.ino}` === descriptor.inode) ? descriptor : undefined;
  }

  /** @type {(target: any) => boolean} */
  const isDescriptor = (target) => typeof (target?.fd ?? target) === 'number';

  /**
   * Calls `describe` with the real path of `target`, if changes to that path are logged.
   * @type {(target: any, followsLink: boolean, describe: (file: string) => Change[]) => Change[]}
   */
  function describeTarget(target, followsLink, describe) {
    if (isDescriptor(target)) {
      const descriptor = findDescriptor(target);
      return descriptor ? describe(descriptor.file) : [];
    }
    const file = resolvePath(toPathString(target), followsLink);
    const isLogged = isInCheckout(file) || isInCheckout(path.resolve(toPathString(target)));
    return isLogged && !isInside(file, tempDirectory) ? describe(file) : [];
  }

  /** @type {(target: any, getData: () => Buffer, position?: unknown) => Change[]} */
  function describeDescriptorWrite(target, getData, position) {
    const descriptor = findDescriptor(target);
    if (!descriptor) return [];
    const { file } = descriptor;
    const data = getData();
    if (descriptor.isAppend) return [describeWrite(file, data, 'end')];
    if (typeof position === 'number' && position >= 0) return [describeWrite(file, data, position)];
    if (descriptor.position === undefined) return [describeResult(file)];
    descriptor.position += data.length;
    return [describeWrite(file, data, descriptor.position - data.length)];
  }

  /** @type {(defaultFlag: string) => (target: any, data: any, options: any) => Change[]} */
  const describeWriteFile = (defaultFlag) => (target, data, options) => {
    const getData = () => toBuffer(data, options?.encoding ?? options);
    if (isDescriptor(target)) return describeDescriptorWrite(target, getData);
    const { isAppend, isTruncate } = parseFlags(options?.flag ?? defaultFlag);
    return describeTarget(target, true, (file) => [describeWrite(file, getData(), isAppend ? 'end' : 0, isTruncate)]);
  };

  /** @type {(target: any, length: unknown) => Change[]} */
  const describeTruncate = (target, length) =>
    describeTarget(target, true, (file) => {
      const size = typeof length === 'number' ? Math.max(0, length) : 0;
      return [{ file, predict: (before) => ({ expected: predictContent(file, before.size ?? 0, EMPTY_BUFFER, 0, size) }) }];
    });

  /** @type {(target: any) => Change[]} */
  const describeMetadataChange = (target) =>
    describeTarget(target, true, (file) => [
      { file, predict: (before) => ({ expected: { ...selectContentFields(before), mtime: undefined } }) },
    ]);

  /** @type {(file: string, isRecursive: boolean) => Change[]} */
  const describeDeletion = (file, isRecursive) =>
    (isRecursive ? listTree(file) : ['']).map((relative) => describeResult(path.join(file, relative), { kind: 'missing' }));

  /** @type {(target: any, options: any) => Change[]} */
  const describeRemove = (target, options) => describeTarget(target, false, (file) => describeDeletion(file, options?.recursive));

  /** @type {Record<string, (...values: any[]) => Change[]>} */
  const describers = {
    writeFile: describeWriteFile('w'),
    appendFile: describeWriteFile('a'),
    open(target, flags) {
      const { isWrite, isTruncate } = parseFlags(typeof flags === 'function' ? 'r' : (flags ?? 'r'));
      return isWrite ? describeTarget(target, true, (file) => [describeWrite(file, EMPTY_BUFFER, 'end', isTruncate)]) : [];
    },
    write(target, data, ...rest) {
      if (typeof data === 'string') return describeDescriptorWrite(target, () => toBuffer(data, rest[1]), rest[0]);
      const [offset, length, position] = rest[0] && typeof rest[0] === 'object' ? [rest[0].offset, rest[0].length, rest[0].position] : rest;
      const start = typeof offset === 'number' ? offset : 0;
      const getData = () => toBuffer(data).subarray(start, typeof length === 'number' ? start + length : undefined);
      return describeDescriptorWrite(target, getData, position);
    },
    writev: (target, buffers, position) => describeDescriptorWrite(target, () => Buffer.concat(buffers.map(toBuffer)), position),
    truncate: describeTruncate,
    ftruncate: describeTruncate,
    chmod: describeMetadataChange,
    fchmod: describeMetadataChange,
    utimes: describeMetadataChange,
    futimes: describeMetadataChange,
    rm: describeRemove,
    rmdir: describeRemove,
    unlink: describeRemove,
    mkdir: (target) => describeTarget(target, false, describeMissingDirectories),
    symlink: (linkTarget, target) =>
      describeTarget(target, false, (file) => [describeResult(file, { kind: 'symlink', target: toPathString(linkTarget) })]),
    link: (source, target) =>
      describeTarget(target, false, (file) => [
        describeResult(file, selectContentFields(readState(toPathString(source)))),
        ...describeMetadataChange(source),
      ]),
    copyFile: (source, target) => describeTarget(target, true, (file) => [describeCopy(file, resolvePath(toPathString(source), true))]),
    cp: (source, target, options) =>
      describeTarget(target, false, (file) => {
        /** @type {(from: string, to: string) => Change[]} */
        const describeTree = (from, to) => {
          const realSource = resolvePath(from, Boolean(options?.dereference));
          const names = lstatSync(realSource).isDirectory() ? readdirSync(realSource) : [];
          const children = names.flatMap((name) => describeTree(path.join(realSource, name), path.join(to, name)));
          // Whether `cp` replaces a symlink at the destination or writes through it depends on the Node.js version.
          const destinations = new Set([resolvePath(to, false), resolvePath(to, true)]);
          return [...[...destinations].map((destination) => describeCopy(destination, realSource)), ...children];
        };
        return [...describeMissingDirectories(path.dirname(file)), ...describeTree(toPathString(source), file)];
      }),
    rename(source, target) {
      const from = resolvePath(toPathString(source), false);
      const changes = describeTarget(target, false, (file) => [
        ...listTree(from).map((relative) =>
          describeResult(path.join(file, relative), selectContentFields(readState(path.join(from, relative)))),
        ),
        // A source outside the checkout is logged too: the undo deletes the destination, which is its only copy.
        ...(isInside(from, tempDirectory) ? [] : describeDeletion(from, true)),
      ]);
      return changes.length ? changes : describeRemove(source, { recursive: true });
    },
  };

  return {
    describers,
    /** @type {(fileDescriptor: number, file: string, flags: string | number) => void} */
    registerDescriptor(fileDescriptor, file, flags) {
      const { isAppend, isRead } = parseFlags(flags);
      const inode = `${fstatSync(fileDescriptor, { bigint: true }).ino}`;
      descriptors.set(fileDescriptor, { file, inode, isAppend, position: isRead ? undefined : 0 });
    },
    /** @type {(source: any, target: any) => void} */
    renameDescriptors(source, target) {
      const [from, to] = [source, target].map((file) => resolvePath(toPathString(file), false));
      for (const descriptor of descriptors.values()) {
        if (descriptor.file === from || isInside(descriptor.file, from)) descriptor.file = to + descriptor.file.slice(from.length);
      }
    },
    /** @type {(directory: any) => Change[]} */
    describeCreatedDirectory: (directory) => describeTarget(directory, false, (file) => [describeResult(file, { kind: 'directory' })]),
  };
}

module.exports = { createChangeTable };
