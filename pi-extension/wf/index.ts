/** Pi lists an extension by the name of its folder. */

export { default } from "../src/index.ts";
