/**
 * Computes roles, accessible names, labels and texts approximately as Playwright does. None includes typed values.
 * Results are memoized, so use the returned functions within one task of the page's event loop.
 * @param {Document} document
 * @returns {Semantics}
 */
(document) => {
  const MAX_TEXT_LENGTH = 160;
  const parseSet = (/** @type {string} */ words) => new Set(words.split(' '));
  const parseMap = (/** @type {string} */ pairs) =>
    new Map(pairs.split(' ').map((pair) => /** @type {[string, string]} */ (pair.split(':'))));
  const ROLE_OF_TAG = parseMap(
    'article:article aside:complementary blockquote:blockquote button:button caption:caption code:code ' +
      'datalist:listbox dd:definition del:deletion details:group dfn:term dialog:dialog dt:term em:emphasis ' +
      'fieldset:group figure:figure h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading hr:separator ' +
      'html:document ins:insertion li:listitem main:main mark:mark math:math menu:list meter:meter nav:navigation ' +
      'ol:list optgroup:group option:option output:status p:paragraph progress:progressbar search:search ' +
      'strong:strong sub:subscript sup:superscript svg:img table:table tbody:rowgroup textarea:textbox ' +
      'tfoot:rowgroup thead:rowgroup time:time tr:row ul:list',
  );
  const ROLE_OF_INPUT = parseMap(
    'button:button checkbox:checkbox file:button hidden: image:button number:spinbutton radio:radio range:slider ' +
      'reset:button search:searchbox submit:button',
  );
  const NAMED_BY_CONTENT = parseSet(
    'button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio ' +
      'row rowheader switch tab tooltip treeitem',
  );
  const NAMING_CHILD = parseMap('fieldset:legend figure:figcaption table:caption svg:title');
  const TEXTLESS_TAGS = parseSet('head script style noscript template textarea');
  // Reading generated content is slow, and these are the elements that have it in practice.
  const GENERATED_CONTENT_TAGS = parseSet('a button i label span');

  /** @type {Semantics['memoizeByKey']} */
  const memoizeByKey = (compute) => {
    const cache = new Map();
    return (key) => {
      let value = cache.get(key);
      if (value === undefined) cache.set(key, (value = compute(key)));
      return value;
    };
  };
  const window = /** @type {Window} */ (document.defaultView);
  const normalizeText = (/** @type {string | null | undefined} */ text) =>
    text ? text.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ').trim().slice(0, MAX_TEXT_LENGTH).toWellFormed() : '';

  const getStyle = memoizeByKey((/** @type {Element} */ element) => {
    const { display, visibility, cursor } = window.getComputedStyle(element);
    return { display, visibility, cursor };
  });
  const getParent = (/** @type {Element} */ element) =>
    element.parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host ?? null;
  const isRendered = (/** @type {Element} */ element) => getStyle(element).display !== 'none';
  const isInputButton = (/** @type {any} */ element) =>
    element.localName === 'input' && ['button', 'submit', 'reset'].includes(element.type);

  const isTextField = (/** @type {any} */ element) =>
    element.localName === 'input'
      ? !/^(button|submit|reset|image|checkbox|radio|file|hidden)$/.test(element.type)
      : element.localName === 'textarea' || element.isContentEditable === true;

  /** Returns the children in the flat tree: those of the shadow root, or the assigned nodes of a slot. */
  const getRenderedChildren = (/** @type {any} */ element) => {
    const assigned = element.localName === 'slot' ? element.assignedNodes() : [];
    return /** @type {Iterable<Node>} */ (assigned.length ? assigned : (element.shadowRoot ?? element).childNodes);
  };

  /** @param {Element} element @param {(child: Element) => string} readText */
  const joinChildren = (element, readText) => {
    if (TEXTLESS_TAGS.has(element.localName) || isTextField(element)) return '';
    let text = '';
    for (const node of getRenderedChildren(element)) {
      const child = /** @type {Element} */ (node);
      if (node.nodeType === 3) text += node.nodeValue;
      else if (node.nodeType === 1 && isRendered(child)) {
        const isInline = ['inline', 'contents'].includes(getStyle(child).display) && child.localName !== 'br';
        text += isInline ? readText(child) : ` ${readText(child)} `;
      }
      if (text.length > MAX_TEXT_LENGTH && (text = text.replace(/\s+/g, ' ')).length > MAX_TEXT_LENGTH) break;
    }
    return text.slice(0, MAX_TEXT_LENGTH + 2);
  };

  /** @type {(element: any) => string} */
  const getRawText = memoizeByKey((element) => (isInputButton(element) ? element.value : joinChildren(element, getRawText)));
  const getText = memoizeByKey((/** @type {any} */ node) => {
    if (node.nodeType === 1) return normalizeText(getRawText(node));
    return node.nodeType === 3 && !node.parentElement?.isContentEditable ? normalizeText(node.nodeValue) : '';
  });

  /** @param {any} element @returns {string} */
  const getImplicitRole = (element) => {
    switch (element.localName) {
      case 'a':
      case 'area':
        return element.hasAttribute('href') ? 'link' : '';
      case 'input':
        return ROLE_OF_INPUT.get(element.type) ?? (element.list ? 'combobox' : 'textbox');
      case 'select':
        return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
      case 'img':
        return element.getAttribute('alt') === '' && !element.title ? 'presentation' : 'img';
      case 'td':
        return element.closest('table')?.matches('[role=grid], [role=treegrid]') ? 'gridcell' : 'cell';
      case 'th':
        if (element.scope) return element.scope.startsWith('row') ? 'rowheader' : 'columnheader';
        return element.parentElement?.querySelector(':scope > td:not(:empty)') ? 'rowheader' : 'columnheader';
      case 'header':
      case 'footer':
        if (element.parentElement?.closest('article, aside, main, nav, section')) return '';
        return element.localName === 'header' ? 'banner' : 'contentinfo';
      case 'form':
      case 'section':
        if (!element.matches('[aria-label], [aria-labelledby]')) return '';
        return element.localName === 'form' ? 'form' : 'region';
      default:
        return ROLE_OF_TAG.get(element.localName) ?? '';
    }
  };
  const getRole = memoizeByKey((/** @type {Element} */ element) => {
    const explicit = element.getAttribute('role')?.trim().split(/\s+/)[0];
    if (!explicit) return getImplicitRole(element);
    const isIgnored = /^(none|presentation)$/.test(explicit) && element.matches('a[href], button, input, select');
    return isIgnored ? getImplicitRole(element) : explicit;
  });

  // `element.labels` searches the whole document for each field.
  const indexLabels = memoizeByKey((/** @type {ParentNode} */ root) => {
    /** @type {Map<Element | null, Element[]>} */
    const labels = new Map();
    for (const label of root.querySelectorAll('label')) labels.set(label.control, [...(labels.get(label.control) ?? []), label]);
    return labels;
  });
  const getRoot = (/** @type {Element} */ element) => /** @type {Document} */ (element.getRootNode());

  /** @param {Element} element @param {string} pseudo */
  const getGeneratedContent = (element, pseudo) =>
    GENERATED_CONTENT_TAGS.has(element.localName) ? (/^"(.*)"$/.exec(window.getComputedStyle(element, pseudo).content)?.[1] ?? '') : '';

  /** @param {any} element @returns {string} */
  const getNativeName = (element) => {
    if (isInputButton(element)) return element.value || { submit: 'Submit', reset: 'Reset' }[String(element.type)] || '';
    const tag = NAMING_CHILD.get(element.localName);
    const child = tag && [...element.children].find((child) => child.localName === tag);
    return child ? getContent(child) : (element.getAttribute('alt') ?? '');
  };

  /** @param {Element} child */
  const getNameAsContent = (child) => {
    if (child.getAttribute('aria-hidden') === 'true' || child.localName === 'select' || isTextField(child)) return '';
    if (getStyle(child).visibility !== 'visible' && getStyle(getParent(child) ?? child).visibility === 'visible') return '';
    return child.getAttribute('aria-label') || getNativeName(child) || getContent(child) || child.getAttribute('title') || '';
  };
  /** @type {(element: Element) => string} */
  const getContent = memoizeByKey(
    (element) => getGeneratedContent(element, '::before') + joinChildren(element, getNameAsContent) + getGeneratedContent(element, '::after'),
  );

  /** Returns the text that `getByLabel` matches. */
  const getLabel = memoizeByKey((/** @type {Element} */ element) => {
    const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
    const sources = ids.flatMap((id) => getRoot(element).getElementById(id) ?? []);
    const readText = (/** @type {Element[]} */ labels) =>
      normalizeText(labels.map((label) => label.getAttribute('aria-label') || getContent(label)).join(' '));
    return (
      readText(sources) || normalizeText(element.getAttribute('aria-label')) || readText(indexLabels(getRoot(element)).get(element) ?? [])
    );
  });

  /** @param {Element} element */
  const getName = (element) =>
    getLabel(element) ||
    normalizeText(getNativeName(element)) ||
    (NAMED_BY_CONTENT.has(getRole(element)) || element.localName === 'summary' ? normalizeText(getContent(element)) : '') ||
    normalizeText(element.getAttribute('title')) ||
    normalizeText(element.getAttribute('placeholder'));

  return { getStyle, getParent, isRendered, getRole, getName, getLabel, getText, isInputButton, isTextField, memoizeByKey };
};
