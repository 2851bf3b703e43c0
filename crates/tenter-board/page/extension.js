// The screens and tabs that the program hosting the board adds to the page. By default there are
// none. `Server::extend_page` replaces this file and `extension.css`, as `tenter-tasks` does.

/** @import { Screen, Tab } from "./types.js" */

/** @type {Record<string, Screen>} By the first part of the address. */
export const screens = {};

/** @type {Tab[]} */
export const tabs = [];
