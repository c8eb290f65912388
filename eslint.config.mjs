import js from '@eslint/js';
import node from 'eslint-plugin-n';
import globals from 'globals';

export default [
  { ignores: ['.venv/', 'fixtures/**/*.ts', '.tools/', 'fixtures/upgrades/', 'fixtures/more-upgrades/*/', '**/node_modules/', 'heal-report/'] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    files: ['**/*cypress*/**/*.{js,cjs,mjs}', '**/*cypress*.{js,cjs,mjs}', '**/*.cy.js'],
    languageOptions: { globals: { ...globals.mocha, cy: 'readonly', Cypress: 'readonly', expect: 'readonly' } },
  },
  // The probes run in the user's runner, so their minimum Node.js version is the runners', not that of `engines`.
  // 16.11 is the first release with all of ES2022, the level to which tsconfig.json restricts the library.
  { files: ['app/**/*.{js,cjs}'], languageOptions: { ecmaVersion: 2022 } },
  {
    files: ['app/**/*.cjs'],
    ignores: ['app/**/browser/**'],
    plugins: { n: node },
    settings: { node: { version: '>=16.11.0' } },
    rules: {
      'n/no-unsupported-features/es-builtins': 'error',
      'n/no-unsupported-features/es-syntax': 'error',
      // Node.js 16.7 has fs.cpSync without a flag, though marked experimental.
      'n/no-unsupported-features/node-builtins': ['error', { ignores: ['fs.cpSync'] }],
    },
  },
];
