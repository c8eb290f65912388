/**
 * Loads the probe's modules in the browser, which has no `require`. Only the first call in a window has an effect.
 * @param {Record<string, string>} sourcesByName
 * @param {object} config
 */
(sourcesByName, config) => {
  const loadedFlag = Symbol.for('locator-healer.probe');
  if (loadedFlag in window) return;
  Object.defineProperty(window, loadedFlag, {});

  /** @type {Record<string, object>} */
  const exportsByName = { 'config.cjs': config };
  const require = (/** @type {string} */ path) => {
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (!exportsByName[name]) {
      exportsByName[name] = {};
      // `sourceURL` distinguishes the probe's stack frames from the bundle's.
      new Function('exports', 'require', `${sourcesByName[name]}\n//# sourceURL=locator-healer/${name}`)(exportsByName[name], require);
    }
    return exportsByName[name];
  };
  require('./probe.cjs');
};
