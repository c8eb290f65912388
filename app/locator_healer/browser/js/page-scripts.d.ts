// The return types of semantics.js and describer.js. `browser/observer.py` passes each one to the next script.

interface Semantics {
  getStyle(element: Element): { display: string; visibility: string; cursor: string };
  getParent(element: Element): Element | null;
  isRendered(element: Element): boolean;
  getRole(element: Element): string;
  getName(element: Element): string;
  getLabel(element: Element): string;
  getText(node: Node): string;
  isInputButton(element: Element): boolean;
  isTextField(element: Element): boolean;
  memoizeByKey<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value;
}

interface Describer {
  describeElement(element: Element): { clickable?: boolean; visible?: boolean };
  /** Only the tag, attributes, role and position. */
  summarizeElement(element: Element): object;
  getParent(element: Element): Element | null;
  getLabel(element: Element): string;
  sanitizeUrl(url: string): string;
  /** A selector for everything that a user can operate. */
  CONTROLS: string;
}

interface String {
  toWellFormed(): string;
}
