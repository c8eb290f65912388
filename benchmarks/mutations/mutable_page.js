/**
 * Replaces the body with a new copy of the original, and applies `steps` to the copy.
 * A step names elements by their refs in the unchanged page. Returns the refs that `followed` has afterwards.
 */
({ steps, followed }, getRefs) => {
  const original = (window.original ??= document.body);
  const { elements } = document[Symbol.for('locator-healer.refs')];
  const body = steps.length ? original.cloneNode(true) : original;
  const copies = [body, ...body.querySelectorAll('*')];
  const copyByOriginal = new Map([original, ...original.querySelectorAll('*')].map((element, index) => [element, copies[index]]));
  if (document.body !== body) document.body.replaceWith(body);

  const findTextNodes = (element) =>
    [...element.childNodes].flatMap((node) => (node.nodeType === 3 ? (node.data.trim() ? [node] : []) : findTextNodes(node)));
  const getLabels = (element) => [...(element.labels ?? [])];
  const reword = (element, text) => {
    for (const name of ['aria-label', 'title', 'placeholder']) if (element.hasAttribute(name)) element.setAttribute(name, text);
    if (element.matches('input[type=submit], input[type=button]')) element.setAttribute('value', text);
    const containers = element.matches('input, select, textarea') ? getLabels(element) : [element];
    for (const container of containers) findTextNodes(container).forEach((node, index) => (node.data = index ? '' : text));
    element.querySelectorAll('[title]').forEach((part) => part.setAttribute('title', text));
    element.querySelectorAll('[alt]').forEach((part) => part.setAttribute('alt', text));
  };
  const operations = {
    attribute(element, name, value) {
      if (name === 'id') {
        for (const label of getLabels(element)) if (label.htmlFor) value ? (label.htmlFor = value) : label.append(element);
      }
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    },
    reword,
    wrap(element, tag, className) {
      const wrapper = Object.assign(document.createElement(tag), { className });
      element.replaceWith(wrapper);
      wrapper.append(element);
    },
    retag(element, tag, ref) {
      const other = document.createElement(tag);
      for (const { name, value } of element.attributes) if (name !== 'href') other.setAttribute(name, value);
      if (tag === 'a') other.href = '#';
      other.append(...(element.matches('input') ? [element.value] : element.childNodes));
      element.replaceWith(other);
      copyByOriginal.set(elements[ref], other);
    },
    move(element, ref, atStart) {
      copyByOriginal.get(elements[ref])[atStart ? 'prepend' : 'append'](...getLabels(element).filter((l) => !l.contains(element)), element);
    },
    duplicate(element, ref, atStart, className, text) {
      const region = Object.assign(document.createElement('div'), { className });
      const clone = element.cloneNode(true);
      for (const name of ['id', 'name', 'data-testid']) {
        if (clone.hasAttribute(name)) clone.setAttribute(name, `${className}-${clone.getAttribute(name)}`);
      }
      const label = getLabels(element)[0];
      if (label) region.append(Object.assign(document.createElement('label'), { htmlFor: clone.id, textContent: label.textContent }));
      region.append(clone);
      copyByOriginal.get(elements[ref])[atStart ? 'prepend' : 'append'](region);
      if (text) reword(clone, text);
    },
    remove(element) {
      for (const node of [...getLabels(element), element]) node.remove();
    },
  };
  for (const [operation, ref, ...rest] of steps) operations[operation](copyByOriginal.get(elements[ref]), ...rest);
  return getRefs(followed.map((ref) => copyByOriginal.get(elements[ref])));
};
