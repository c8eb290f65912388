const fs = require('node:fs');
const path = require('node:path');
const { fileURLToPath } = require('node:url');

/**
 * Redirects this process's reads of edited files in the checkout to their edited copies.
 * @param {Record<string, string>} editedCopies the path of each edited copy, by the real path of its original
 * @param {(file: string) => void} onRead called with the original's path on each redirected read
 */
exports.installOverlay = (editedCopies, onRead) => {
  const editedNames = new Set(Object.keys(editedCopies).map((file) => path.basename(file)));
  /** @type {(target: unknown) => unknown} */
  const redirectPath = (target) => {
    const file = target instanceof URL && target.protocol === 'file:' ? fileURLToPath(target) : target;
    if (typeof file !== 'string' || !editedNames.has(path.basename(file)) || !fs.existsSync(file)) return target;
    const realPath = fs.realpathSync(file);
    if (!(realPath in editedCopies)) return target;
    onRead(realPath);
    return editedCopies[realPath];
  };
  for (const [owner, key] of /** @type {[any, string][]} */ ([[fs, 'readFileSync'], [fs, 'readFile'], [fs.promises, 'readFile']])) {
    owner[key] = new Proxy(owner[key], {
      apply: (original, self, [target, ...rest]) => Reflect.apply(original, self, [redirectPath(target), ...rest]),
    });
  }
  require('node:module').syncBuiltinESMExports();
};
