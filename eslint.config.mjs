import js from "@eslint/js";
import globals from "globals";

// Entry functions are anonymous function statements, which only CouchDB can parse. They are
// linted as the expressions that it turns them into.
const entryFunction = {
  preprocess: (text) => [`(${text.trimEnd()});`],
  postprocess: (messages) => messages.flat(),
};

const missingFromQuickJs = [
  "Promise",
  "Proxy",
  "BigInt",
  "ArrayBuffer",
  "Uint8Array",
  "Int32Array",
];

export default [
  { ignores: [".venv/", "build/", "dist/", "**/static/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", curly: "error" } },
  {
    files: ["couchapp/**/*.js", "views/**/*.js", "validate_doc_update/**/*.js"],
    languageOptions: { ecmaVersion: 2017, sourceType: "commonjs", globals: { emit: "readonly" } },
    rules: { "no-restricted-globals": ["error", ...missingFromQuickJs] },
  },
  {
    files: ["couchapp/*/*/{updates,filters}/*.js", "views/**/map.js", "**/validate_doc_update.js"],
    processor: entryFunction,
  },
  {
    files: ["harness/**/*.js"],
    languageOptions: {
      globals: { ...globals.browser, L: "readonly", uPlot: "readonly", protomapsL: "readonly" },
    },
  },
  { files: ["harness/vendor.mjs"], languageOptions: { globals: globals.nodeBuiltin } },
];
