/**
 * Lists the areas of the viewport that show text, typed values and controls, so that a screenshot can be masked.
 * `ref` is the element to outline, or with `isFrame` a frame that the caller surveys itself.
 * @param {{ ref: number | null, isFrame: boolean }} argument
 */
({ ref, isFrame }) => {
  /** @typedef {[number, number, number, number]} Box left, top, right, bottom */
  /** @typedef {{ kind: 'typed' | 'caption' | 'content', box: Box, texts: number[], onTop: boolean }} Area */
  /** @typedef {{ box: Box, scale: number, areas: Area[], frames: Survey[] }} Survey */

  const roles = 'button link tab menuitem menuitemcheckbox menuitemradio checkbox radio switch'.split(' ');
  const CONTROLS = ['button', 'summary', 'a[href]', ...roles.map((role) => `[role=${role}]`)].join();
  const CAPTIONS = `${CONTROLS},label,legend,h1,h2,h3,h4,h5,h6,[role=heading],thead th,[role=columnheader]`;
  const UNTYPED_INPUTS = ['button', 'submit', 'reset', 'image', 'checkbox', 'radio', 'range', 'color'];
  const MAX_CAPTION_LENGTH = 80; // a link around a whole card is content
  const target = /** @type {any} */ (document)[Symbol.for('locator-healer.refs')]?.elements[ref ?? -1];

  /** Areas reference their texts by index, because one long text may fill many lines. @type {Map<string[], number>} */
  const texts = new Map();
  /** @type {(parts: string[]) => number} */
  const getTextIndex = (parts) => texts.get(parts) ?? texts.set(parts, texts.size).size - 1;
  /** @type {(rect: DOMRect) => Box} */
  const toBox = (rect) => [rect.left, rect.top, rect.right, rect.bottom];
  /** @type {(element: Element) => CSSStyleDeclaration} */
  const getStyle = (element) => /** @type {Window} */ (element.ownerDocument.defaultView).getComputedStyle(element);

  /** @type {(element: HTMLElement) => { box: Box, scale: number }} */
  const getContentBox = (element) => {
    const [rect, style] = [element.getBoundingClientRect(), getStyle(element)];
    const scale = rect.width / element.offsetWidth || 1;
    const getPixels = (/** @type {string} */ property) => scale * parseFloat(style.getPropertyValue(property));
    const [left, top, right, bottom] = ['left', 'top', 'right', 'bottom'].map(
      (side) => getPixels(`border-${side}-width`) + getPixels(`padding-${side}`),
    );
    return { box: [rect.left + left, rect.top + top, rect.right - right, rect.bottom - bottom], scale };
  };

  /** @type {(element: Element, box: Box) => boolean} */
  const isOnTop = (element, [left, top, right, bottom]) => {
    const root = /** @type {Document} */ (element.getRootNode());
    const hitElement = root.elementFromPoint((Math.max(left, 0) + right) / 2, (Math.max(top, 0) + bottom) / 2);
    return !hitElement || element.contains(hitElement) || (hitElement.contains(element) && getStyle(element).pointerEvents === 'none');
  };

  /** @type {(root: Document, placement: { box: Box, scale: number }) => Survey} */
  const surveyDocument = (root, placement) => {
    const view = /** @type {Window} */ (root.defaultView);
    const range = root.createRange();
    /** @type {Survey} */
    const survey = { ...placement, areas: [], frames: [] };
    /** @type {(element: Element, box: Box) => boolean} */
    const isInViewport = (element, [left, top, right, bottom]) =>
      Math.max(left, 0) < Math.min(right, view.innerWidth) &&
      Math.max(top, 0) < Math.min(bottom, view.innerHeight) &&
      getStyle(element).visibility === 'visible';
    /** @type {(kind: Area['kind'], element: Element, box: Box, ...texts: string[][]) => void} */
    const addArea = (kind, element, box, ...areaTexts) => {
      if (!isInViewport(element, box)) return;
      survey.areas.push({ kind, box, texts: areaTexts.map(getTextIndex), onTop: isOnTop(element, box) });
    };

    /** @type {(frame: any) => void} */
    const addFrame = (frame) => {
      const contentBox = getContentBox(frame);
      if ((isFrame && frame === target) || !isInViewport(frame, contentBox.box)) return;
      if (frame.contentDocument?.defaultView) survey.frames.push(surveyDocument(frame.contentDocument, contentBox));
      else addArea('typed', frame, contentBox.box); // another origin: it may be a card form
    };

    /** @type {(field: any) => void} */
    const addField = (field) => {
      const typedValue = field.localName !== 'select' && !UNTYPED_INPUTS.includes(field.type) && field.value;
      const selectedText = [...(field.selectedOptions ?? [])].map((option) => option.text).join(' ');
      const caption = typedValue || selectedText ? '' : field.value || field.placeholder;
      addArea('caption', field, toBox(field.getBoundingClientRect()), [caption]);
      if (typedValue || selectedText) addArea(typedValue ? 'typed' : 'content', field, getContentBox(field).box, [selectedText]);
    };

    /**
     * `inlineRun` collects a whole run of inline text, because markup may split a secret.
     * @type {(node: any, parent: HTMLElement, inlineRun: string[], inCaption: boolean) => void}
     */
    const visitNode = (node, parent, inlineRun, inCaption) => {
      if (node.nodeType === Node.TEXT_NODE) {
        inlineRun.push(node.data);
        if (!node.data.trim()) return;
        range.selectNodeContents(node);
        const nodeText = [node.data];
        const kind = parent.isContentEditable ? 'typed' : inCaption ? 'caption' : 'content';
        for (const rect of range.getClientRects()) addArea(kind, parent, toBox(rect), nodeText, inlineRun);
        return;
      }
      const style = node.nodeType === Node.ELEMENT_NODE && getStyle(node);
      if (!style || style.display === 'none') return;
      if (node.matches('iframe,frame,object,embed')) return addFrame(node);
      if (node.matches('input,textarea,select')) return addField(node);

      const isControl = node.matches(CONTROLS) || (node === target && style.cursor === 'pointer');
      const isCaption = (isControl || node.matches(CAPTIONS)) && node.textContent.trim().length <= MAX_CAPTION_LENGTH;
      if (isControl && isCaption && !node.querySelector('img,canvas,video')) {
        for (const rect of node.getClientRects()) addArea('caption', node, toBox(rect));
      }
      const childRun = /^(inline|contents)/.test(style.display) ? inlineRun : [];
      const slotted = node.assignedNodes?.() ?? [];
      for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes) {
        visitNode(child, slotted.length ? node.getRootNode().host : node, childRun, inCaption || isCaption);
      }
    };

    if (root.documentElement) visitNode(root.documentElement, root.documentElement, [], false);
    return survey;
  };

  // On an emulated phone the screenshot shows the visual viewport, which may be zoomed and panned.
  const zoomedViewport = window === window.top && window.visualViewport?.scale !== 1 ? window.visualViewport : null;
  const { offsetLeft = 0, offsetTop = 0, width = window.innerWidth } = zoomedViewport ?? {};
  const placement =
    target?.isConnected &&
    (isFrame ? getContentBox(target) : { box: toBox(target.getBoundingClientRect()), scale: 1 });
  const { areas, frames } = surveyDocument(document, { box: [0, 0, 0, 0], scale: 1 });
  const viewport = { left: offsetLeft, top: offsetTop, width };
  return { areas, frames, viewport, target: placement || null, texts: [...texts.keys()].map((parts) => parts.join('')) };
};
