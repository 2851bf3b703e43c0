import js from "@eslint/js";

// tsc knows Node's names, and checks that each is defined.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
