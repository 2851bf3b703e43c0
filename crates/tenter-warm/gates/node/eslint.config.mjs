import js from "@eslint/js";

// tsc knows Node's names, and checks `no-undef`.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error" } }];
