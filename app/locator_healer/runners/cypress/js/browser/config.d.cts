/** The probe configuration. It is no file at run time: `module-loader.js` provides it. */
declare const config: Probe.ProbeConfig<Probe.CypressOptions>;
export = config;
