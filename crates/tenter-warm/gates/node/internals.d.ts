// Node publishes no types for these.
declare module "internal/*";
