/**
 * Collects the values in a document that may be secrets, as `[source, name, value]`. `redaction/candidates.py` decides
 * which of them are. It uses no globals, because Cypress calls it from another window than the page's.
 * @param {Document} document
 * @param {{ typedText?: string, targets?: Element[], isIncremental?: boolean }} options `targets` received `typedText`.
 *   With `isIncremental`, values that an earlier incremental call returned for this document are omitted.
 */
(document, { typedText, targets = [], isIncremental = false }) => {
  const MAX_VALUE_LENGTH = 1_000_000;
  const NAME_ATTRIBUTES = ['name', 'id', 'autocomplete', 'aria-label', 'placeholder'];
  const view = /** @type {Window} */ (document.defaultView);
  /** @type {Map<string, string>} */
  const collected = isIncremental
    ? (/** @type {any} */ (document)[Symbol.for('locator-healer.secret-candidates')] ??= new Map())
    : new Map();
  /** @type {[string, string, unknown][]} */
  const candidates = [];

  /** @type {(key: string, value: string) => boolean} */
  const markCollected = (key, value) => {
    if (!value || value.length > MAX_VALUE_LENGTH || collected.get(key) === value) return false;
    collected.set(key, value);
    return true;
  };
  /** @param {any} field */
  const describeField = (field) => ({
    type: field.localName === 'input' ? field.type : field.localName,
    names: [
      ...NAME_ATTRIBUTES.map((name) => field.getAttribute(name)),
      ...[...(field.labels ?? [])].map((label) => label.textContent.slice(0, 200)),
    ].filter(Boolean),
  });

  if (typedText !== undefined) {
    // Typing into a label or a shadow host goes to the field that it stands for.
    const fields = targets.map((/** @type {any} */ target) => target.control ?? target.shadowRoot?.activeElement ?? target);
    const isField = (/** @type {any} */ field) => field.isContentEditable || field.matches('input, textarea');
    candidates.push(['input', '', { text: typedText, fields: fields.filter(isField).map(describeField) }]);
  }
  document.querySelectorAll('input, textarea').forEach((/** @type {any} */ field, index) => {
    if (markCollected(`field ${index}`, field.value)) candidates.push(['field', '', { ...describeField(field), value: field.value }]);
  });
  for (const url of [document.URL, ...(view?.performance.getEntriesByType('resource') ?? []).map(({ name }) => name)]) {
    if (markCollected(`url ${url}`, url)) candidates.push(['url', '', url]);
  }
  try {
    for (const area of /** @type {const} */ (['localStorage', 'sessionStorage'])) {
      for (const name of Object.keys(view[area])) {
        const value = view[area].getItem(name) ?? '';
        if (markCollected(`${area} ${name}`, value)) candidates.push(['variable', name, value]);
      }
    }
    if (markCollected('cookie', document.cookie)) candidates.push(['header', 'cookie', document.cookie]);
  } catch {
    // A document with an opaque origin, such as `about:blank`, has neither storage nor cookies.
  }
  return candidates;
};
