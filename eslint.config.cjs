// Its packages are those of tests/browser/package.json. NODE_PATH says where they are installed.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build/", "dist/", "gltf-brdf-demo/", ".venv*/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "max-len": ["error", 130] },
  },
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
];
