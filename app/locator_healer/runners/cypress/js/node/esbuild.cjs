const fs = require('node:fs');

/**
 * Returns `esbuild` with a `build` that emits an inline source map and loads edited files through `fs`.
 * esbuild is a native program, so its own reads would bypass the overlay.
 * @param {any} esbuild
 * @param {Record<string, string>} editedCopies
 */
exports.wrapEsbuild = (esbuild, editedCopies) => {
  const overlayPlugin = {
    name: 'locator-healer',
    setup(/** @type {any} */ build) {
      build.onLoad({ filter: /./, namespace: 'file' }, (/** @type {{path: string}} */ { path }) =>
        path in editedCopies ? { contents: fs.readFileSync(path), loader: 'default' } : undefined,
      );
    },
  };
  const build = (/** @type {any} */ options) =>
    esbuild.build({ ...options, sourcemap: 'inline', plugins: [...(options.plugins ?? []), overlayPlugin] });
  return Object.defineProperty({ ...esbuild, build, default: { ...esbuild, build } }, '__esModule', { value: true });
};
