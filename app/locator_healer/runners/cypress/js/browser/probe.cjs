// Starts the probe in the spec's window, after the user's support file.
const { injectPreviewHeaders, monitorApplication } = require('./application.cjs');
const config = require('./config.cjs');
const { interceptCommands } = require('./pauses.cjs');
const { recordFingerprints } = require('./recording.cjs');
const { monitorSecrets } = require('./secrets.cjs');
const { selectTests } = require('./selection.cjs');
const { trackCallers } = require('./steps.cjs');
const { reportTests } = require('./tests.cjs');

reportTests();
monitorSecrets();
if (config.mode === 'record') {
  recordFingerprints();
} else {
  trackCallers();
  monitorApplication();
  injectPreviewHeaders();
  selectTests();
  interceptCommands();
}
