/**
 * An XPath for an element in the manner of Robula+ (Leotta, Stocco, Ricca and Tonella, 2016), written from the method:
 * starting at the path that matches everything, specialise breadth first until one path finds the element alone.
 */
(element) => {
  const PREFERRED = ['name', 'class', 'title', 'alt', 'value'];
  const EXCLUDED = ['id', 'href', 'src', 'onclick', 'onload', 'tabindex', 'width', 'height', 'style', 'size', 'maxlength'];
  const MAX_PATHS = 20_000;
  const page = element.ownerDocument;
  const ancestry = [];
  for (let node = element; node; node = node.parentElement) ancestry.push(node);

  const isQuotable = (text) => !text.includes('"');
  const getPriority = ({ name }) => (PREFERRED.includes(name) ? PREFERRED.indexOf(name) : PREFERRED.length);
  const getSiblings = (node) => [...(node.parentElement?.children ?? [node])];
  const formatXPath = (steps) => `//${steps.map(({ tag, test, position }) => tag + (test ?? '') + (position ?? '')).join('/')}`;

  /** Yields each path that adds one predicate to the first step, or one more step. */
  function* specializePath([head, ...rest]) {
    const node = ancestry[rest.length];
    const extendHead = (change) => [{ ...head, ...change }, ...rest];
    if (head.tag === '*' && !head.position) yield extendHead({ tag: node.localName });
    if (!head.test && !head.position) {
      if (node.id && isQuotable(node.id)) yield extendHead({ test: `[@id="${node.id}"]` });
      const text = [...node.childNodes].find((child) => child.nodeType === Node.TEXT_NODE)?.data.trim();
      if (text && isQuotable(text)) yield extendHead({ test: `[contains(text(),"${text}")]` });
      const tests = [...node.attributes]
        .filter(({ name, value }) => /^[\w-]+$/.test(name) && !EXCLUDED.includes(name) && isQuotable(value))
        .sort((left, right) => getPriority(left) - getPriority(right))
        .map(({ name, value }) => `@${name}="${value}"`);
      for (const test of tests) yield extendHead({ test: `[${test}]` });
      const sets = tests.slice(0, 5).reduce((subsets, test) => [...subsets, ...subsets.map((set) => [...set, test])], [[]]);
      for (const set of sets.filter(({ length }) => length > 1).sort((left, right) => left.length - right.length)) {
        yield extendHead({ test: `[${set.join(' and ')}]` });
      }
      const sameTagSiblings = getSiblings(node).filter(({ localName }) => [localName, '*'].includes(head.tag));
      yield extendHead({ position: `[${sameTagSiblings.indexOf(node) + 1}]` });
    }
    if (rest.length + 1 < ancestry.length) yield [{ tag: '*' }, head, ...rest];
  }

  const queue = [[{ tag: '*' }]];
  const visited = new Set();
  for (const path of queue) {
    for (const next of specializePath(path)) {
      const xpath = formatXPath(next);
      if (visited.has(xpath)) continue;
      visited.add(xpath);
      const matches = page.evaluate(xpath, page, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
      if (matches.snapshotLength === 1 && matches.snapshotItem(0) === element) return xpath;
      if (matches.snapshotLength) queue.push(next);
    }
    if (visited.size > MAX_PATHS) break;
  }
  return formatXPath(ancestry.map((node) => ({ tag: '*', position: `[${getSiblings(node).indexOf(node) + 1}]` })).reverse());
};
