/**
 * Reports the pending timers, animations and channels of a document. The first call, made before the page's own
 * scripts run, installs the instrumentation.
 * Times are in milliseconds.
 * @param {any} [target] The window to observe, if it is not the one in which this script runs.
 */
(target) => {
  const view = target ?? window;
  const key = Symbol.for('locator-healer.activity');
  if (view[key]) return view[key]();

  const getTime = view.performance.now.bind(view.performance);
  const fromStart = view.document.readyState === 'loading' || view.location.href === 'about:blank';
  /** @type {Map<unknown, {startTime: number, delay: number, repeats: boolean}>} */
  const timers = new Map();
  /** @type {{address: string, isOpen: () => boolean}[]} */
  const channels = [];
  /** A timeout whose callback has already fired once is treated as an interval. */
  const firedCallbacks = new WeakSet();
  let lastMutationTime = getTime();

  /** @type {(name: string, handler: ProxyHandler<any>) => void} */
  const intercept = (name, handler) => {
    if (view[name]) view[name] = new Proxy(view[name], handler);
  };
  for (const [scheduleName, cancelName, queue] of [
    ['setTimeout', 'clearTimeout', 'timer'],
    ['setInterval', 'clearInterval', 'timer'],
    ['requestAnimationFrame', 'cancelAnimationFrame', 'frame'],
    ['requestIdleCallback', 'cancelIdleCallback', 'idle'],
  ]) {
    const repeats = scheduleName === 'setInterval';
    intercept(scheduleName, {
      apply(original, _, [callback, ...rest]) {
        if (typeof callback !== 'function') return original.call(view, callback, ...rest);
        const runCallback = (/** @type {unknown[]} */ ...args) => {
          if (!repeats) timers.delete(queue + id);
          firedCallbacks.add(callback);
          return callback.apply(view, args);
        };
        const id = original.call(view, runCallback, ...rest);
        timers.set(queue + id, { startTime: getTime(), delay: Number(rest[0]) || 0, repeats: repeats || firedCallbacks.has(callback) });
        return id;
      },
    });
    intercept(cancelName, {
      apply(original, _, [id]) {
        timers.delete(queue + id);
        return original.call(view, id);
      },
    });
  }
  for (const name of ['WebSocket', 'EventSource', 'Worker']) {
    intercept(name, {
      construct(original, args, newTarget) {
        const channel = Reflect.construct(original, args, newTarget);
        channels.push({ address: args.join(' '), isOpen: () => !(channel.readyState > 1) });
        return channel;
      },
    });
  }

  const observer = new view.MutationObserver(() => (lastMutationTime = getTime()));
  const observerOptions = { subtree: true, childList: true, attributes: true, characterData: true };
  observer.observe(view.document, observerOptions);
  view.Element.prototype.attachShadow = new Proxy(view.Element.prototype.attachShadow, {
    apply(original, host, args) {
      const root = Reflect.apply(original, host, args);
      observer.observe(root, observerOptions);
      return root;
    },
  });

  const getActivity = () => ({
    fromStart,
    loaded: view.document.readyState === 'complete',
    quietFor: getTime() - lastMutationTime,
    timers: [...timers.values()].map(({ startTime, delay, repeats }) => {
      const age = getTime() - startTime;
      return { age, dueIn: delay - (repeats && delay ? age % delay : age), repeats };
    }),
    animations: view.document
      .getAnimations()
      .filter((/** @type {Animation} */ animation) => animation.playState === 'running')
      .filter((/** @type {Animation} */ animation) => animation.effect?.getComputedTiming().endTime !== Infinity).length,
    channels: channels.filter((channel) => channel.isOpen()).map((channel) => channel.address),
  });
  Object.defineProperty(view, key, { value: getActivity });
  return getActivity();
};
