const fs = require('node:fs');

/** @type {Probe.ProbeConfig<Probe.PlaywrightOptions>} */
module.exports = JSON.parse(fs.readFileSync(String(process.env.LOCATOR_HEALER_PLAN), 'utf8'));
