import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["**/dist", "**/generated", "python", "rust"] },
  js.configs.recommended,
  typescript.configs.strict,
  // Games' viewer modules. `lint:games` runs from the top of the checkout, since ESLint never looks above its folder.
  { files: ["games/*/assets/*.js"], languageOptions: { globals: globals.browser } },
  {
    rules: {
      // Hot loops index typed arrays within bounds that they have checked.
      "@typescript-eslint/no-non-null-assertion": "off",
      // Players' text must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
);
