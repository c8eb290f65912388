/**
 * Returns functions that describe the elements of `document` with the fields of `core.observation.Element`.
 * It reads no typed value. It uses no globals, because Cypress calls it from another window than the page's.
 * @param {Document} document
 * @param {(document: Document) => Semantics} createSemantics semantics.js
 * @returns {Describer}
 */
(document, createSemantics) => {
  const MAX_NEARBY_LENGTH = 60;
  const MAX_ROW_LENGTH = 100;
  const MAX_ATTRIBUTE_LENGTH = 300;
  const SKIPPED_ATTRIBUTE =
    /^(on|aria-value|data-v-|_ng|ng-reflect-)|^(srcdoc|srcset|content|d|points|transform|viewBox|xmlns)$/;
  const SECRET_ATTRIBUTE = /token|secret|csrf|xsrf|nonce|passw|session|signature|api-?key|jwt|bearer|authoriz/i;
  const URL_ATTRIBUTE = /(^|[-:])(href|src|url|uri)$|^(action|formaction|poster|cite|ping|data)$/;
  const TOKEN = /(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]*[a-z\d]{20,}[\w-]*|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi;
  const PLAIN_DECLARATION = /^\s*[a-z][a-z-]*\s*:[\w\s.,%#()!-]*;?$/;
  const ROWS = 'tr, li, article, [role=row], [role=listitem]';
  const FIXED_VALUE = 'button, option, input[type=radio], input[type=checkbox]';
  const HEADINGS = 'h1, h2, h3, h4, h5, h6, legend, caption, summary, [role=heading]';

  const { getStyle, getParent, isRendered, getRole, getName, getLabel, getText, isInputButton, isTextField, memoizeByKey } =
    createSemantics(document);
  const window = /** @type {Window} */ (document.defaultView);
  const { scrollX, scrollY } = window;
  const typedValues = new Set(
    [...document.querySelectorAll('input, textarea')].filter(isTextField).map((/** @type {any} */ field) => field.value),
  );

  /** Keeps the path and the names of parameters. @param {string} url */
  const sanitizeUrl = (url) =>
    /^(data|blob|javascript):/i.test(url)
      ? url.slice(0, url.indexOf(':') + 1)
      : url
          .slice(0, MAX_ATTRIBUTE_LENGTH)
          .replace(/\/\/[^/]*@/, '//')
          .replace(/=[^&#]*/g, '=')
          .replace(TOKEN, '*');

  /** Drops custom properties, URLs and strings, which may contain user data. @param {string} inlineStyle */
  const sanitizeStyle = (inlineStyle) =>
    inlineStyle
      .slice(0, MAX_ATTRIBUTE_LENGTH)
      .replace(/url\([^)]*\)?|"[^"]*"?|'[^']*'?/gi, '?')
      .split(/(?<=;)/)
      .filter((declaration) => PLAIN_DECLARATION.test(declaration))
      .join('')
      .replace(TOKEN, '*');

  /** @param {Element} element */
  const getAttributes = (element) => {
    /** @type {Record<string, string>} */
    const attributes = {};
    for (const name of element.getAttributeNames()) {
      const value = element.getAttribute(name) ?? '';
      if (name === 'class' || name === 'id') attributes[name] = value.slice(0, MAX_ATTRIBUTE_LENGTH);
      else if (name === 'style') attributes[name] = sanitizeStyle(value);
      else if (SKIPPED_ATTRIBUTE.test(name) || SECRET_ATTRIBUTE.test(name)) continue;
      else if (name === 'value') {
        if (isInputButton(element) || element.matches(FIXED_VALUE)) attributes[name] = sanitizeUrl(value).slice(0, MAX_NEARBY_LENGTH);
      } else if (URL_ATTRIBUTE.test(name) || /^(https?:)?\/\S*[?@]/.test(value)) attributes[name] = sanitizeUrl(value);
      else if (!name.startsWith('data-')) attributes[name] = value.slice(0, MAX_ATTRIBUTE_LENGTH);
      // Frameworks mirror a field's value and whole states into data attributes.
      else if (/^[[{]/.test(value) || (value && typedValues.has(value) && !/test|cy|qa/.test(name))) attributes[name] = '';
      else attributes[name] = value.slice(0, MAX_ATTRIBUTE_LENGTH).replace(TOKEN, '*');
    }
    return attributes;
  };

  /** Returns a short hash of the link's URL, so that destinations can be compared without storing the URL. */
  const hashDestination = (/** @type {any} */ link) => {
    if (link.localName !== 'a' || /^(#!?|javascript:.*|)$/.test(link.getAttribute('href') ?? '')) return '';
    const url = `${link.host === window.location.host ? '' : link.host}${link.pathname}${link.search}${link.hash}`;
    let digest = 0;
    for (let index = 0; index < url.length; index++) digest = (Math.imul(digest, 31) + url.charCodeAt(index)) | 0;
    return (digest >>> 0).toString(36);
  };

  /** @param {Element} element @param {'previousSibling' | 'nextSibling'} direction */
  const findAdjacentNode = (element, direction) => {
    /** @type {Element | null} */
    let ancestor = element;
    for (let level = 0; ancestor && level < 4; level++, ancestor = getParent(ancestor)) {
      /** @type {Node | null} */
      let node = ancestor[direction];
      for (let step = 0; node && step < 6; step++, node = node[direction]) {
        const sibling = /** @type {Element} */ (node);
        if ((node.nodeType !== 1 || isRendered(sibling)) && getText(node)) return sibling;
      }
    }
    return null;
  };
  const getShortText = (/** @type {Node | null} */ node) => (node ? getText(node).slice(0, MAX_NEARBY_LENGTH) : '');
  const containsControl = memoizeByKey(
    (/** @type {Element} */ node) => node.nodeType === 1 && (node.matches(CONTROLS) || node.querySelector(CONTROLS) !== null),
  );

  /** Another control is never the label of a field. @type {(element: any, before: Element | null, after: Element | null) => string} */
  const getAdjacentLabel = (element, before, after) => {
    if (!/^(input|select|textarea)$/.test(element.localName)) return getShortText(before);
    const adjacent = /^(checkbox|radio)$/.test(element.type) && after?.parentNode === element.parentNode ? after : before;
    return adjacent && containsControl(adjacent) ? '' : getShortText(adjacent);
  };

  /** @param {Element} element */
  const isRepeated = (element) =>
    [element.previousElementSibling, element.nextElementSibling].some(
      (sibling) =>
        sibling?.localName === element.localName &&
        sibling.classList[0] === element.classList[0] &&
        sibling.childElementCount === element.childElementCount &&
        sibling.firstElementChild?.localName === element.firstElementChild?.localName,
    );

  /** @type {(element: Element) => Element | null} */
  const findEnclosingRow = memoizeByKey((element) => {
    const parent = getParent(element);
    if (!parent) return null;
    const isRow = parent.matches(ROWS) || (parent.localName !== 'td' && isRepeated(parent));
    return isRow && getText(parent) !== getText(element) ? parent : findEnclosingRow(parent);
  });

  /** Returns the heading at the start of `element`, which may be wrapped in a header. @param {Element} element */
  const getHeading = (element) => {
    const header = element.firstElementChild;
    for (let first = header, depth = 0; header && first && depth < 3; first = first.firstElementChild, depth++) {
      if (first.matches(HEADINGS)) return getText(header).length < getText(first).length + 10 ? getText(first) : '';
      if (first.matches('fieldset, form, section, article') || isRepeated(first)) break;
    }
    return '';
  };

  /** @type {(element: Element) => string} */
  const getSectionName = memoizeByKey((element) => {
    const parent = getParent(element);
    const ownName = element.childElementCount > 1 && (getLabel(element) || getHeading(element));
    return (ownName || (parent ? getSectionName(parent) : '')).slice(0, MAX_NEARBY_LENGTH);
  });

  /** @param {Element} control */
  const getIcon = (control) => {
    const image = control.childElementCount < 4 && control.querySelector('svg, img, i, [class*=icon]');
    if (!image) return '';
    const { class: classes, src, 'data-icon': icon, 'data-testid': testId } = getAttributes(image);
    const use = image.querySelector('use');
    const file = (src ?? use?.getAttribute('href') ?? use?.getAttribute('xlink:href'))?.split('?')[0].split(/[/#]/).pop();
    return [icon, testId, file, classes].filter(Boolean).join(' ').slice(0, MAX_ROW_LENGTH);
  };

  /** @param {string} selector @returns {(element: Element) => boolean} */
  const createAncestorMatcher = (selector) => {
    /** @type {(element: Element) => boolean} */
    const matches = memoizeByKey((element) => {
      const parent = getParent(element);
      return element.matches(selector) || (parent !== null && matches(parent));
    });
    return matches;
  };
  const isDisabled = createAncestorMatcher(':disabled, [aria-disabled=true]');
  const isAriaHidden = createAncestorMatcher('[aria-hidden=true], [inert]');

  /** @type {Map<Element, number>} */
  const positions = new Map();
  /** @param {Element} element */
  const getPosition = (element) => {
    if (!positions.has(element)) {
      const counts = new Map();
      for (let child = element.parentNode?.firstElementChild; child; child = child.nextElementSibling) {
        counts.set(child.localName, (counts.get(child.localName) ?? 0) + 1);
        positions.set(child, counts.get(child.localName));
      }
    }
    return positions.get(element);
  };

  /** @type {(element: Element) => boolean} */
  const isVisible = (element) => {
    if (element.localName === 'option') return isVisible(element.closest('select') ?? document.head);
    if (getStyle(element).display === 'contents') return [...element.children].some(isVisible);
    if (!element.checkVisibility() || getStyle(element).visibility !== 'visible') return false;
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0;
  };

  const CONTROLS =
    'a, button, input, select, textarea, summary, option, [onclick], [tabindex]:not([tabindex^="-"]), [role=button], ' +
    '[role=link], [role=tab], [role^=menuitem], [role=option], [role=checkbox], [role=radio], [role=switch], ' +
    '[role=treeitem], [role=combobox], [role=textbox], [contenteditable=""], [contenteditable=true]';

  /** @param {Element} element */
  const isClickable = (element) => {
    const parent = getParent(element);
    const setsPointer = getStyle(element).cursor === 'pointer' && !(parent && getStyle(parent).cursor === 'pointer');
    return setsPointer || element.matches(CONTROLS);
  };

  /** @param {Element} element */
  const summarizeElement = (element) => ({
    tag: element.localName,
    attributes: getAttributes(element),
    role: getRole(element) || undefined,
    position: getPosition(element),
  });

  /** Values that equal Python's defaults are left undefined, which keeps them out of the JSON. @param {Element} element */
  const describeElement = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const [before, after] = [findAdjacentNode(element, 'previousSibling'), findAdjacentNode(element, 'nextSibling')];
    const row = findEnclosingRow(element);
    const [parent, clickable] = [getParent(element), isClickable(element)];
    return Object.assign(summarizeElement(element), {
      name: getName(element) || undefined,
      label: getLabel(element) || undefined,
      text: getText(element) || undefined,
      adjacent_label: getAdjacentLabel(element, before, after) || undefined,
      nearby_text: `${getShortText(before)} ${getShortText(after)}`.trim() || undefined,
      row_text: row ? getText(row).slice(0, MAX_ROW_LENGTH) : undefined,
      section: (parent && getSectionName(parent)) || undefined,
      icon: (clickable && getIcon(element)) || undefined,
      destination: hashDestination(element) || undefined,
      box: [x + scrollX, y + scrollY, width, height].map(Math.round),
      visible: isVisible(element) && undefined,
      enabled: !isDisabled(element) && undefined,
      exposed: !isAriaHidden(element) && undefined,
      editable: (isTextField(element) && !element.hasAttribute('readonly')) || undefined,
      clickable: clickable || undefined,
      modal: element.matches('dialog:modal, [aria-modal=true]') || undefined,
      in_shadow: element.getRootNode() !== document || undefined,
    });
  };

  return { describeElement, summarizeElement, getParent, getLabel, sanitizeUrl, CONTROLS };
};
